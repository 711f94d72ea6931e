"""What can be said of every way to finish a board, without trying any.

Workers are alike. So once the launcher has its node and the first worker has picked a domain,
the number that get a node does not depend on the order, and can be worked out.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from mpikit.fitting.scheduling.board import LAUNCHER, WORKER, Board
from mpikit.fitting.scheduling.rules import Apart, Spread, Together, domain


class Range(NamedTuple):
    least: int
    most: int


class Bounds:
    """Both `must` methods may answer False for what is true, and never the reverse."""

    def __init__(self, board: Board) -> None:
        self._board, self._sites = board, board.layout.sites
        self._rules = board.binding[WORKER]
        self._spreads = [r for r in self._rules if isinstance(r, Spread) and r.watches_itself]
        repelling = {r.keys[0] for r in self._rules if isinstance(r, Apart) and r.watches_itself}
        self._one_per_domain = repelling & board.layout.shared_keys
        self._one_per_node = repelling - board.layout.shared_keys
        self.effort = len(self._sites)

    def must_succeed(self) -> bool:
        board, needed = self._board, self._board.left[WORKER]
        if self._is_unsettled or (board.left[LAUNCHER] and not self._is_launcher_safe()):
            return False
        if not board.left[LAUNCHER] or board.layout.waits:
            return self._count(self._room).least >= needed
        return all(each.least >= needed for each in self._counts_by_launcher())

    def must_fail(self) -> bool:
        board, needed = self._board, self._board.left[WORKER]
        if not board.left[LAUNCHER]:
            return self._count(self._room).most < needed
        watching = [r for r in self._rules if isinstance(r, Spread) and LAUNCHER in r.watched]
        if self._is_unsettled or any(not rule.watches_itself for rule in watching):
            return sum(map(board.room, range(len(self._sites)))) < needed
        return all(each.most < needed for each in self._counts_by_launcher())

    @property
    def _is_unsettled(self) -> bool:
        return self._board.left[WORKER] > 0 and any(
            isinstance(rule, Together) and rule.is_open for rule in self._rules
        )

    @cached_property
    def _room(self) -> dict[int, int]:
        """The workers that each site can still take, if the spread lets them."""
        board, room = self._board, {}
        fixed = [r for r in self._rules if not (isinstance(r, Spread) and r.watches_itself)]
        for index, (node, _, _) in enumerate(self._sites):
            most = board.room(index)
            if most > 0 and all(rule.allows(node) for rule in fixed):
                labels = node.metadata.labels
                if all(rule.keys[0] in labels for rule in self._spreads):
                    room[index] = most if self._one_per_node.isdisjoint(labels) else 1
        return room

    def _count(self, room: dict[int, int], slack: int = 0) -> Range:
        """Return how many more workers go into this room, give or take `slack` for the spread."""
        self.effort += len(room) // 10
        if not (self._spreads or self._one_per_domain):
            return Range(total := sum(room.values()), total)
        self.effort += len(room)
        is_exact = len(self._spreads) <= 1 and len(self._one_per_domain) <= 1
        if self._one_per_domain:
            room, is_nested = self._one_each(room, min(self._one_per_domain))
            is_exact &= is_nested
        total, spread = sum(room.values()), []
        for rule in self._spreads if is_exact or not self._one_per_domain else ():
            by_domain: Counter[str | None] = Counter()
            for index, most in room.items():
                by_domain[domain(self._sites[index].node, rule.keys[0])] += most
            spread.append(rule.most(by_domain))
        least = min([total, *spread]) if is_exact else 0
        return Range(least, min([total, *(each + slack for each in spread)]))

    def _one_each(self, room: dict[int, int], key: str) -> tuple[dict[int, int], bool]:
        """Keep room for one in each domain, and tell whether each lies within one of a spread."""
        kept, firsts, is_nested = {}, dict[str, list[str | None]](), True
        for index, most in room.items():
            node = self._sites[index].node
            value, within = domain(node, key), [domain(node, r.keys[0]) for r in self._spreads]
            if value is None:
                kept[index] = most
            elif most and value not in firsts:
                kept[index], firsts[value] = 1, within
            elif most:
                is_nested &= firsts[value] == within
        return kept, is_nested

    def _counts_by_launcher(self) -> Iterator[Range]:
        """Yield the count for each kind of site that the launcher could end up on."""
        board = self._board
        watching = [rule for rule in self._rules if LAUNCHER in rule.watched]
        # A worker that came before the launcher may stand where the spread would not put it now.
        slack = int(any(isinstance(rule, Spread) for rule in watching))
        for index in board.distinct(self._launcher_reach()):
            if watching:
                after = Bounds(board.after(LAUNCHER, index))
                yield after._count(after._room, slack)
                self.effort += after.effort
            else:
                left = min(self._room.get(index, 0), board.spare(index))
                yield self._count(
                    {**self._room, index: left} if index in self._room else self._room
                )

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
        shared = keys & board.layout.shared_keys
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
