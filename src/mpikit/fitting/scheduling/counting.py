"""How many more workers get a node, if the launcher stays as it is.

Workers are alike. So once the first has picked a domain, their number seldom depends on the order,
and can be worked out. Where it does, the result is a range that holds for every order.
"""

from collections import Counter, defaultdict
from functools import cached_property
from typing import NamedTuple, TypeAlias

from mpikit.fitting.scheduling.board import WORKER, Board
from mpikit.fitting.scheduling.rules import Apart, Spread, Together, domain

Room: TypeAlias = dict[int, int]
"""The workers that each site can still take."""


class Range(NamedTuple):
    least: int
    most: int


class Count:
    def __init__(self, board: Board) -> None:
        self._board, self._sites = board, board.terrain.sites
        self._shared = board.terrain.shared_keys
        own = [rule for rule in board.binding[WORKER] if rule.watches_itself]
        self._spreads = [rule for rule in own if isinstance(rule, Spread)]
        self._repelling = {rule.keys[0] for rule in own if isinstance(rule, Apart)}
        self._undecided = [k for r in own if isinstance(r, Together) and r.is_open for k in r.keys]
        self.effort = len(self._sites)

    @cached_property
    def room(self) -> Room:
        """What there is, as far as the spread and the first worker's choice let them use it."""
        board, room = self._board, {}
        fixed = [r for r in board.binding[WORKER] if not any(r is each for each in self._spreads)]
        one_per_node = self._repelling - self._shared
        for index, (node, _, _) in enumerate(self._sites):
            most = board.room(index)
            if most > 0 and all(rule.allows(node) for rule in fixed):
                labels = node.metadata.labels
                if all(rule.keys[0] in labels for rule in self._spreads):
                    room[index] = most if one_per_node.isdisjoint(labels) else 1
        return room

    def into(self, room: Room, slack: int = 0) -> Range:
        """`slack` is how many more than the spread allows there may be."""
        if not self._undecided:
            return self._within(room, slack)
        choices: dict[tuple[str | None, ...], Room] = defaultdict(dict)
        for index, most in room.items():
            choices[tuple(self._domain(index, key) for key in self._undecided)][index] = most
        self.effort += len(room)
        counts = [self._within(each, slack) for each in choices.values()] or [Range(0, 0)]
        return Range(min(each.least for each in counts), max(each.most for each in counts))

    def _within(self, room: Room, slack: int) -> Range:
        self.effort += len(room) // 10
        if keys := sorted(self._repelling & self._shared):
            room, is_nested = self._one_to_a_domain(room, keys[0])
            if len(keys) > 1 or len(self._spreads) > 1 or not is_nested:
                return Range(0, sum(room.values()))
        most = min([sum(room.values()), *(self._spread(r, room) + slack for r in self._spreads)])
        return Range(self._least(room), most)

    def _least(self, room: Room) -> int:
        """Go by one spread. Another over single nodes will allow no less than it does now."""
        if not self._spreads:
            return sum(room.values())
        widest, *others = sorted(self._spreads, key=lambda rule: rule.keys[0] not in self._shared)
        for rule in others:
            key, limit = rule.keys[0], rule.least_of(rule.counts) + rule.max_skew
            if key in self._shared:
                return 0
            allowed = {index: limit - rule.counts[self._domain(index, key)] for index in room}
            room = {index: max(min(most, allowed[index]), 0) for index, most in room.items()}
        return self._spread(widest, room)

    def _spread(self, rule: Spread, room: Room) -> int:
        by_domain: Counter[str | None] = Counter()
        for index, most in room.items():
            by_domain[self._domain(index, rule.keys[0])] += most
        self.effort += len(room) + len(rule.counts)
        return rule.most(by_domain)

    def _one_to_a_domain(self, room: Room, key: str) -> tuple[Room, bool]:
        """Also tell whether each domain lies within one of the spread's, so any site will do."""
        kept, is_nested = {}, True
        firsts: dict[str, list[str | None]] = {}
        for index, most in room.items():
            value = self._domain(index, key)
            within = [self._domain(index, rule.keys[0]) for rule in self._spreads]
            if value is None:
                kept[index] = most
            elif value not in firsts:
                kept[index], firsts[value] = 1, within
            else:
                is_nested &= firsts[value] == within
        self.effort += len(room)
        return kept, is_nested

    def _domain(self, index: int, key: str) -> str | None:
        return domain(self._sites[index].node, key)
