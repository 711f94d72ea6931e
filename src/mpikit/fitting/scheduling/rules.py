"""The rules that make one pod's place depend on another's: apart, together, and spread out.

Each binds one role, starts from the cluster's pods, and notes the job's own as they are placed.
"""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TypeAlias

from mpikit.fitting.objects.core import Node
from mpikit.fitting.scheduling.filters import Obstacle
from mpikit.model.job import RoleName

NODE_ITSELF = "the node's name"
"""A key that every node has, with a value of its own."""


def domain(node: Node, key: str) -> str | None:
    return node.metadata.name if key == NODE_ITSELF else node.metadata.labels.get(key)


@dataclass
class _Rule:
    role: RoleName
    watched: frozenset[RoleName]
    """The roles whose pods it counts."""
    keys: tuple[str, ...]
    obstacle: Obstacle

    @property
    def watches_itself(self) -> bool:
        return self.role in self.watched


@dataclass
class Apart(_Rule):
    taken: set[str | None]

    def allows(self, node: Node) -> bool:
        value = domain(node, self.keys[0])
        return value is None or value not in self.taken

    def note(self, node: Node) -> None:
        self.taken.add(domain(node, self.keys[0]))

    def standing(self, node: Node) -> Hashable:
        return self.allows(node)

    def copy(self) -> "Apart":
        return replace(self, taken=set(self.taken))


@dataclass
class Together(_Rule):
    joined: set[tuple[str, str | None]]

    @property
    def is_open(self) -> bool:
        """While no pod matches, one that matches itself may go anywhere."""
        return self.watches_itself and not self.joined

    def allows(self, node: Node) -> bool:
        pairs = self._pairs(node)
        return len(pairs) == len(self.keys) and (self.is_open or self.joined.issuperset(pairs))

    def note(self, node: Node) -> None:
        self.joined.update(self._pairs(node))

    def standing(self, node: Node) -> Hashable:
        return tuple((key, domain(node, key)) in self.joined for key in self.keys)

    def copy(self) -> "Together":
        return replace(self, joined=set(self.joined))

    def _pairs(self, node: Node) -> list[tuple[str, str | None]]:
        return [(key, value) for key in self.keys if (value := domain(node, key)) is not None]


@dataclass
class Spread(_Rule):
    max_skew: int
    min_domains: int
    eligible: frozenset[str]
    """The nodes whose pods count, and whose domains do."""
    counts: Counter[str | None]
    """With an entry for every domain."""
    _least: int | None = None

    def allows(self, node: Node) -> bool:
        if self._least is None:
            self._least = self.least_of(self.counts)
        value = domain(node, self.keys[0])
        skew = self.counts[value] + self.watches_itself - self._least
        return value is not None and skew <= self.max_skew

    def note(self, node: Node) -> None:
        if node.name in self.eligible:
            self.counts[domain(node, self.keys[0])] += 1
            self._least = None

    def standing(self, node: Node) -> Hashable:
        return node.name in self.eligible, self.counts[domain(node, self.keys[0])]

    def copy(self) -> "Spread":
        return replace(self, counts=self.counts.copy())

    def least_of(self, counts: Counter[str | None]) -> int:
        return min(counts.values(), default=0) if len(counts) >= self.min_domains else 0

    def most(self, room: Counter[str | None]) -> int:
        """Return how many pods go into this room. The domain that is full first sets the limit."""
        when_full = Counter({value: count + room[value] for value, count in self.counts.items()})
        limit = self.least_of(when_full) + self.max_skew
        return sum(max(min(room[value], limit - count), 0) for value, count in self.counts.items())


Rule: TypeAlias = Apart | Together | Spread
