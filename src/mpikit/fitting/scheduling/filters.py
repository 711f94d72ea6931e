"""What keeps a pod off a node, whichever pods are its neighbours on other nodes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mpikit.fitting.amounts import Amounts, add, requests_of, room_taken
from mpikit.fitting.applicant import Member
from mpikit.fitting.objects.core import Node
from mpikit.fitting.objects.meta import NodeSelector
from mpikit.fitting.objects.pods import Port, Taint, untolerated
from mpikit.fitting.trial import Remedy, Tolerate, Unselect
from mpikit.model.fields import FieldPath

_CORDON = Taint("node.kubernetes.io/unschedulable", "NoSchedule")
_OF_CONDITIONS = "node.kubernetes.io/"


class Obstacle(NamedTuple):
    text: str
    """It completes "3 nodes: ", and is the same for all nodes that it applies to."""
    path: FieldPath
    remedy: Remedy | None = None


class Pin(NamedTuple):
    """Something that the pod uses, and that only some nodes can reach."""

    nodes: NodeSelector
    obstacle: Obstacle


class Needs:
    """What one pod of a role needs of a node."""

    def __init__(self, member: Member, pins: Sequence[Pin]) -> None:
        self.member = member
        self.room = room_taken(requests_of(member.spec))
        self.ports = list(member.spec.host_ports())
        self._pins = pins

    def obstacles(self, node: Node) -> Iterator[Obstacle]:
        yield from self.mismatches(node)
        member = self.member
        cordon = [_CORDON] if node.spec.unschedulable else []
        taints = [*cordon, *(t for t in node.spec.taints if not (cordon and t.key == _CORDON.key))]
        for taint in untolerated(taints, member.spec.tolerations):
            text = "cordoned" if taint is _CORDON else f"the taint {taint} is not tolerated"
            is_sick = taint.key.startswith(_OF_CONDITIONS)  # To tolerate that helps nobody.
            remedy = None if is_sick else Tolerate(member.role, taint)
            yield Obstacle(text, member.path("tolerations"), remedy)
        yield from (pin.obstacle for pin in self._pins if not pin.nodes.matches(node.metadata))

    def mismatches(self, node: Node) -> Iterator[Obstacle]:
        member, required = self.member, self.member.spec.required_nodes
        for key, value in member.spec.node_selector.items():
            if node.metadata.labels.get(key) != value:
                at = member.path("nodeSelector", key)
                yield Obstacle(f"no label {key}={value}", at, Unselect(member.role, key))
        if required and not required.matches(node.metadata):
            yield Obstacle("outside the node affinity", member.path("affinity", "nodeAffinity"))

    def clash(self, taken: Sequence[Port]) -> Port | None:
        return next((port for port in self.ports if any(map(port.clashes, taken))), None)

    def copies_on(self, node: Node, free: Amounts, ports: Sequence[Port]) -> int:
        most = self.copies(free, ports)
        return 0 if not most or any(self.obstacles(node)) else most

    def copies(self, free: Amounts, ports: Sequence[Port]) -> int:
        """Return how many such pods there is room for."""
        if self.ports and self.clash(ports):
            return 0
        most = min(free.get(name, 0) // amount for name, amount in self.room.items())
        return max(min(most, 1) if self.ports else most, 0)

    def after(self, free: Amounts, pods: int = 1) -> Amounts:
        return add(dict(free), self.room, -pods)
