"""All that is known of a cluster at one moment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

from mpikit.fitting.amounts import Amounts, held_by, room_taken
from mpikit.fitting.objects.core import Node
from mpikit.fitting.objects.meta import Stored
from mpikit.fitting.objects.pods import Pod

S = TypeVar("S", bound=Stored)


class Tenant(NamedTuple):
    """A pod that has a node, or has been promised one."""

    pod: Pod
    node: Node
    room: Amounts


class Snapshot:
    """Of two objects with one kind, namespace and name, the later counts."""

    def __init__(
        self, objects: Iterable[Stored], listed: Iterable[str] = (), forbidden: Iterable[str] = ()
    ) -> None:
        self._objects: dict[type[Stored], dict[tuple[str, str], Stored]] = defaultdict(dict)
        for each in objects:
            self._objects[type(each)][each.metadata.namespace, each.name] = each
        self.listed = frozenset(listed)
        """The kinds that were listed whole, even if empty; as `Pod/team` for one namespace."""
        self.forbidden = frozenset(forbidden)
        """The kinds that the API server would not list across the cluster."""

    def __iter__(self) -> Iterator[Stored]:
        for objects in self._objects.values():
            yield from objects.values()

    def all(self, kind: type[S]) -> list[S]:
        return cast("list[S]", list(self._objects.get(kind, {}).values()))

    def get(self, kind: type[S], name: str, namespace: str = "") -> S | None:
        """An object that names no namespace, as in Git, is taken to be in the one asked for."""
        objects = self._objects.get(kind, {})
        return cast("S | None", objects.get((namespace, name)) or objects.get(("", name)))

    def within(self, kind: type[S], namespace: str) -> list[S]:
        return [each for each in self.all(kind) if each.metadata.namespace in (namespace, "")]

    def knows(self, kind: type[Stored], namespace: str = "") -> bool:
        listings = (kind.__name__, f"{kind.__name__}/{namespace}")
        return kind in self._objects or not self.listed.isdisjoint(listings)

    def hides(self, kind: type[Stored], namespace: str) -> bool:
        name = kind.__name__
        return name in self.forbidden and f"{name}/{namespace}" not in self.listed

    @cached_property
    def missing_nodes(self) -> list[str]:
        used = {pod.spec.node_name for pod in self.all(Pod) if not pod.has_ended}
        return sorted(used - {"", *(node.name for node in self.all(Node))})

    @cached_property
    def tenants(self) -> list[Tenant]:
        nodes = {node.name: node for node in self.all(Node)}
        return [
            Tenant(pod, node, room_taken(held_by(pod)))
            for pod in self.all(Pod)
            if not pod.has_ended
            and (node := nodes.get(pod.spec.node_name or pod.status.nominated_node_name))
        ]
