"""Topology-aware scheduling, as far as a role that must stay within one domain."""

from collections.abc import Iterable, Sequence

from mpikit.fitting.applicant import Member
from mpikit.fitting.objects.core import Node
from mpikit.fitting.objects.kueue import ResourceFlavor, Topology
from mpikit.fitting.scene import Scene
from mpikit.fitting.trial import Trial

_PREFIX = "kueue.x-k8s.io/podset-"
_REQUIRED = f"{_PREFIX}required-topology"
_PREFERRED = f"{_PREFIX}preferred-topology"
_MODELLED = {_REQUIRED, _PREFERRED, f"{_PREFIX}unconstrained-topology"}


def topology_mismatch(
    member: Member, flavor: ResourceFlavor, of_queue: Iterable[ResourceFlavor]
) -> str:
    """In a queue whose flavors all have a topology, a pod set need not ask for one."""
    asks = bool(_requests(member))
    if flavor.spec.topology_name:
        is_implied = all(each.spec.topology_name for each in of_queue)
        return "" if asks or is_implied else "is only for pods that ask for a topology"
    return "has no topology, which the pods ask for" if asks else ""


def with_topology(
    member: Member, flavors: Sequence[ResourceFlavor], scene: Scene, trial: Trial
) -> Member:
    name = next(filter(None, (flavor.spec.topology_name for flavor in flavors)), None)
    if name is None:
        return member
    at = (*member.at, "metadata", "annotations")
    topology = scene.snapshot.get(Topology, name)
    levels = [level.node_label for level in topology.spec.levels] if topology else []
    level = member.annotations.get(_REQUIRED) or member.annotations.get(_PREFERRED)
    if not (topology and scene.nodes):
        trial.doubt(f"Kueue admits by Topology {name} and the nodes; the snapshot lacks one", at)
    elif level and level not in levels:
        trial.refuse(f"Topology {name} has no level {level}", at)
    elif unmodelled := sorted(_requests(member) - _MODELLED):
        trial.doubt(f"{unmodelled[0]} is not modelled", (*at, unmodelled[0]))
    elif not all(
        each in node.metadata.labels for node in _nodes(flavors, scene) for each in levels
    ):
        trial.doubt(f"some of the flavor's nodes lack a label of Topology {name}", at)
    return member._replace(together_by=member.annotations.get(_REQUIRED, ""))


def _requests(member: Member) -> set[str]:
    return {key for key in member.annotations if key.startswith(_PREFIX)}


def _nodes(flavors: Sequence[ResourceFlavor], scene: Scene) -> list[Node]:
    labels = {pair for flavor in flavors for pair in flavor.spec.node_labels.items()}
    return [node for node in scene.nodes if labels <= node.metadata.labels.items()]
