"""Pods: the job's own, and those that are in the cluster already."""

from collections.abc import Iterable, Iterator

from msgspec import field

from mpikit.fitting.objects.meta import (
    Condition,
    Labels,
    LabelSelector,
    NodeSelector,
    Quantities,
    Record,
    Stored,
    compares,
)

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_ANY_ADDRESS = ("", "0.0.0.0")


class Taint(Record):
    key: str
    effect: str
    value: str = ""

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return f"{self.key}{'=' if self.value else ''}{self.value}:{self.effect}"


class Toleration(Record):
    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""

    def tolerates(self, taint: Taint) -> bool:
        if self.effect not in ("", taint.effect) or self.key not in ("", taint.key):
            return False
        if self.operator in ("", "Equal"):
            return self.value == taint.value
        return self.operator == "Exists" or compares(taint.value, self.operator, self.value)


def untolerated(taints: Iterable[Taint], tolerations: tuple[Toleration, ...]) -> list[Taint]:
    return [
        taint
        for taint in taints
        if taint.effect != "PreferNoSchedule"
        and not any(each.tolerates(taint) for each in tolerations)
    ]


class Port(Record):
    container_port: int = 0
    host_port: int = 0
    host_ip: str = field(name="hostIP", default="")
    protocol: str = "TCP"

    def clashes(self, other: "Port") -> bool:
        addresses = {self.host_ip, other.host_ip}
        return (self.host_port, self.protocol) == (other.host_port, other.protocol) and (
            len(addresses) == 1 or not addresses.isdisjoint(_ANY_ADDRESS)
        )


class Resources(Record):
    requests: Quantities = {}
    limits: Quantities = {}


class Container(Record):
    name: str = ""
    resources: Resources = field(default_factory=Resources)
    ports: tuple[Port, ...] = ()
    restart_policy: str = ""

    @property
    def is_sidecar(self) -> bool:
        return self.restart_policy == "Always"


class PodTerm(Record):
    topology_key: str = ""
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()


class WeightedPodTerm(Record):
    pod_affinity_term: PodTerm = field(default_factory=PodTerm)


class PodAffinity(Record):
    required: tuple[PodTerm, ...] = field(name=_REQUIRED, default=())
    preferred: tuple[WeightedPodTerm, ...] = field(
        name="preferredDuringSchedulingIgnoredDuringExecution", default=()
    )


class NodeAffinity(Record):
    required: NodeSelector | None = field(name=_REQUIRED, default=None)


class Affinity(Record):
    node_affinity: NodeAffinity = field(default_factory=NodeAffinity)
    pod_affinity: PodAffinity = field(default_factory=PodAffinity)
    pod_anti_affinity: PodAffinity = field(default_factory=PodAffinity)


class SpreadConstraint(Record):
    topology_key: str = ""
    max_skew: int = 1
    when_unsatisfiable: str = ""
    label_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    min_domains: int = 1
    node_affinity_policy: str = "Honor"
    node_taints_policy: str = "Ignore"


class ClaimReference(Record):
    resource_claim_name: str = ""
    resource_claim_template_name: str = ""


class Occupancy(Record):
    """As much of a pod's spec as can matter to other pods."""

    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Resources | None = None
    overhead: Quantities = {}
    node_name: str = ""
    host_network: bool = False
    affinity: Affinity | None = None
    priority: int = 0
    priority_class_name: str = ""
    active_deadline_seconds: int | None = None

    @property
    def all_containers(self) -> tuple[Container, ...]:
        return self.containers + self.init_containers

    def host_ports(self) -> Iterator[Port]:
        for container in (*self.containers, *(c for c in self.init_containers if c.is_sidecar)):
            for port in container.ports:
                if number := port.host_port or (port.container_port if self.host_network else 0):
                    yield Port(port.container_port, number, port.host_ip, port.protocol)


class PodSpec(Occupancy):
    """The spec of a pod that has yet to be created and placed."""

    node_selector: Labels = {}
    tolerations: tuple[Toleration, ...] = ()
    topology_spread_constraints: tuple[SpreadConstraint, ...] = ()
    resource_claims: tuple[ClaimReference, ...] = ()
    runtime_class_name: str = ""
    scheduler_name: str = ""
    service_account_name: str = ""

    @property
    def required_nodes(self) -> NodeSelector | None:
        return self.affinity.node_affinity.required if self.affinity else None


class ContainerStatus(Record):
    name: str = ""
    resources: Resources | None = None
    allocated_resources: Quantities = {}


class PodStatus(Record):
    phase: str = ""
    nominated_node_name: str = ""
    conditions: tuple[Condition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()

    def __post_init__(self) -> None:
        """Only a resize that cannot happen matters, and the rest would double a snapshot."""
        self.conditions = tuple(each for each in self.conditions if each.reason == "Infeasible")


class Pod(Stored):
    spec: Occupancy
    status: PodStatus = field(default_factory=PodStatus)

    @property
    def has_ended(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def is_permanent(self) -> bool:
        """A DaemonSet's pods and static pods stay for as long as their node."""
        return any(each.kind in ("DaemonSet", "Node") for each in self.metadata.owner_references)
