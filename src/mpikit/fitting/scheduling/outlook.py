"""What can be said of every way to finish a board, without trying any."""

from collections.abc import Iterator

from mpikit.fitting.scheduling.board import LAUNCHER, WORKER, Board
from mpikit.fitting.scheduling.counting import Count, Range
from mpikit.fitting.scheduling.rules import Apart, Spread, Together, domain


class Outlook:
    """Both `must` methods may answer False for what is true, and never the reverse."""

    def __init__(self, board: Board) -> None:
        self._board, self._sites = board, board.terrain.sites
        self._needed = board.left[WORKER]
        self._counts = [Count(board)]
        self._room = self._counts[0].room
        rules = board.binding[WORKER] if board.left[LAUNCHER] and self._needed else []
        self._swayed = [rule for rule in rules if LAUNCHER in rule.watched]
        """The workers' rules that the launcher has yet to change."""

    @property
    def effort(self) -> int:
        return sum(count.effort for count in self._counts)

    def must_succeed(self) -> bool:
        board = self._board
        if board.left[LAUNCHER] and not self._is_launcher_safe():
            return False
        if not board.left[LAUNCHER] or board.terrain.waits:
            return self._counts[0].into(self._room).least >= self._needed
        counts = self._counts_by_launcher()
        return not self._is_a_race and all(each.least >= self._needed for each in counts)

    def must_fail(self) -> bool:
        board = self._board
        if not self._swayed and self._counts[0].into(self._room).most < self._needed:
            return True
        spreads = (rule for rule in self._swayed if isinstance(rule, Spread))
        if self._is_a_race or not all(rule.watches_itself for rule in spreads):
            return sum(map(board.room, range(len(self._sites)))) < self._needed
        counts = self._counts_by_launcher()
        return bool(board.left[LAUNCHER]) and all(each.most < self._needed for each in counts)

    @property
    def _is_a_race(self) -> bool:
        """Whether the launcher or a worker picks the workers' domain, whichever comes first."""
        return any(isinstance(rule, Together) and rule.is_open for rule in self._swayed)

    def _counts_by_launcher(self) -> Iterator[Range]:
        """Yield the count for each kind of site that the launcher could end up on."""
        board = self._board
        # A worker that came before the launcher may stand where the spread would not put it now.
        slack = int(any(isinstance(rule, Spread) for rule in self._swayed))
        for index in board.distinct(self._launcher_reach()):
            if self._swayed:
                self._counts.append(after := Count(board.after(LAUNCHER, index)))
                yield after.into(after.room, slack)
                continue
            room = dict(self._room)
            if left := min(room.pop(index, 0), board.spare(index)):
                room[index] = left
            yield self._counts[0].into(room)

    def _launcher_reach(self) -> Iterator[int]:
        rules = []
        for rule in self._board.binding[LAUNCHER]:
            if isinstance(rule, Together) and WORKER in rule.watched and not rule.is_open:
                rule = rule.copy()
                for index in self._room:
                    rule.note(self._sites[index].node)
            if not (isinstance(rule, Spread) and WORKER in rule.watched):
                rules.append(rule)
        for index, site in enumerate(self._sites):
            if self._board.spare(index) >= 0 and all(rule.allows(site.node) for rule in rules):
                yield index

    def _is_launcher_safe(self) -> bool:
        """Tell whether the remaining workers are too few to shut it out of all its sites."""
        board, needed = self._board, self._board.left[WORKER]
        watching = [r for r in board.binding[LAUNCHER] if WORKER in r.watched and needed]
        if any(isinstance(r, Together) and r.is_open for r in watching):
            return False
        if spreads := [rule for rule in watching if isinstance(rule, Spread)]:
            return self._is_safe_in_every_domain(spreads[0]) and len(watching) == 1
        keys = {rule.keys[0] for rule in watching if isinstance(rule, Apart)}
        shared = keys & board.terrain.shared_keys
        reached = {(k, domain(self._sites[i].node, k)) for k in shared for i in self._room}
        cost = 0
        for index in board.open_sites(LAUNCHER):
            labels = self._sites[index].node.metadata.labels
            if not any((key, labels[key]) in reached for key in shared if key in labels):
                takes = board.spare(index) + 1 if (keys - shared).isdisjoint(labels) else 1
                cost += takes if takes <= self._room.get(index, 0) else needed + 1
        return cost > needed

    def _is_safe_in_every_domain(self, spread: Spread) -> bool:
        """A spread always allows its emptiest domain, whichever that turns out to be."""
        board = self._board
        others = [rule for rule in board.binding[LAUNCHER] if rule is not spread]
        havens = {
            domain(site.node, spread.keys[0])
            for index, site in enumerate(self._sites)
            if board.spare(index) >= min(self._room.get(index, 0), board.left[WORKER])
            and all(rule.allows(site.node) for rule in others)
        }
        return len(spread.counts) >= spread.min_domains and havens.issuperset(spread.counts)
