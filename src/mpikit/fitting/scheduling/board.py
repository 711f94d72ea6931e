"""A job's pods part-way through being placed."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from mpikit.fitting.objects.core import Node
from mpikit.fitting.scheduling.rules import Rule, domain
from mpikit.model.job import RoleName

LAUNCHER, WORKER = RoleName.LAUNCHER, RoleName.WORKER


class Site(NamedTuple):
    node: Node
    workers: int
    """How many it has room for."""
    beside_launcher: int
    """How many it has room for next to the launcher; -1 if it cannot take the launcher."""


class Terrain:
    """What does not change while pods are placed. A site is known by its index."""

    def __init__(
        self, sites: Sequence[Site], rules: Sequence[Rule], nodes: Sequence[Node], *, waits: bool
    ) -> None:
        self.sites = sites
        self.waits = waits
        """Whether the launcher is made only once all workers run."""
        self._rules = rules
        self._nodes = nodes

    @cached_property
    def shared_keys(self) -> set[str]:
        """The keys with a domain of several nodes, as a zone has and a hostname has not."""

        def is_shared(key: str) -> bool:
            values = [value for node in self._nodes if (value := domain(node, key)) is not None]
            return len(set(values)) < len(values)

        return set(filter(is_shared, {key for rule in self._rules for key in rule.keys}))

    @cached_property
    def likeness(self) -> list[int]:
        """Sites with the same number can be swapped without any rule noticing."""
        keys = [(key, key in self.shared_keys) for rule in self._rules for key in rule.keys]
        numbers: dict[Hashable, int] = {}

        def number(site: Site) -> int:
            values = ((domain(site.node, key), is_shared) for key, is_shared in keys)
            place = tuple(value if is_shared else value is None for value, is_shared in values)
            standing = tuple(rule.standing(site.node) for rule in self._rules)
            traits = (site.workers, site.beside_launcher, place, standing)
            return numbers.setdefault(traits, len(numbers))

        return list(map(number, self.sites))


class Board:
    def __init__(
        self, terrain: Terrain, rules: Iterable[Rule], left: Mapping[RoleName, int]
    ) -> None:
        self.terrain = terrain
        self.rules = [rule.copy() for rule in rules]
        self.left = dict(left)
        """How many pods of each role have no node yet."""
        self.workers: Counter[int] = Counter()
        self.launcher: int | None = None
        self.binding = {role: [r for r in self.rules if r.role is role] for role in RoleName}

    def copy(self) -> "Board":
        board = Board(self.terrain, self.rules, self.left)
        board.workers, board.launcher = self.workers.copy(), self.launcher
        return board

    def after(self, role: RoleName, index: int) -> "Board":
        board = self.copy()
        board.place(role, index)
        return board

    @property
    def is_complete(self) -> bool:
        return not any(self.left.values())

    @property
    def position(self) -> Hashable:
        """The same for all boards that differ only by sites that are alike."""
        used = {*self.workers, *([] if self.launcher is None else [self.launcher])}
        return tuple(sorted(map(self._traits, used)))

    def room(self, index: int) -> int:
        """Return how many more workers a site has room for."""
        site = self.terrain.sites[index]
        most = site.beside_launcher if index == self.launcher else site.workers
        return most - self.workers.get(index, 0)

    def spare(self, index: int) -> int:
        """Return how many more workers would leave room for the launcher; -1 if none is left."""
        return max(self.terrain.sites[index].beside_launcher - self.workers.get(index, 0), -1)

    def allows(self, role: RoleName, index: int) -> bool:
        has_room = self.room(index) > 0 if role is WORKER else self.spare(index) >= 0
        node = self.terrain.sites[index].node
        return has_room and all(rule.allows(node) for rule in self.binding[role])

    def is_due(self, role: RoleName) -> bool:
        return self.left[role] > 0 and not (
            role is LAUNCHER and self.terrain.waits and self.left[WORKER]
        )

    def open_sites(self, role: RoleName) -> list[int]:
        return [index for index in range(len(self.terrain.sites)) if self.allows(role, index)]

    def distinct(self, indexes: Iterable[int]) -> list[int]:
        """Keep one of each kind of site."""
        return list({self._traits(index): index for index in indexes}.values())

    def place(self, role: RoleName, index: int) -> None:
        self.left[role] -= 1
        if role is WORKER:
            self.workers[index] += 1
        else:
            self.launcher = index
        for rule in self.rules:
            if role in rule.watched:
                rule.note(self.terrain.sites[index].node)

    def _traits(self, index: int) -> tuple[int, int, bool]:
        return self.terrain.likeness[index], self.workers.get(index, 0), index == self.launcher
