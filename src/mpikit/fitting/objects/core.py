"""The objects that the API server and the scheduler consult, other than pods and devices."""

from msgspec import field

from mpikit.fitting.objects.meta import (
    Labels,
    NodeSelector,
    Quantities,
    Record,
    Stored,
)
from mpikit.fitting.objects.pods import Taint, Toleration


class NodeSpec(Record):
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()


class NodeStatus(Record):
    allocatable: Quantities = {}
    capacity: Quantities = {}

    def __post_init__(self) -> None:
        """The API server lets the capacity stand in, and it has no other use."""
        self.allocatable, self.capacity = self.allocatable or self.capacity, {}


class Node(Stored):
    spec: NodeSpec = field(default_factory=NodeSpec)
    status: NodeStatus = field(default_factory=NodeStatus)


class Namespace(Stored):
    pass


class ServiceAccount(Stored):
    pass


class QuotaScope(Record):
    scope_name: str
    operator: str = "Exists"
    values: tuple[str, ...] = ()


class ScopeSelector(Record):
    match_expressions: tuple[QuotaScope, ...] = ()


class QuotaSpec(Record):
    hard: Quantities = {}
    scopes: tuple[str, ...] = ()
    scope_selector: ScopeSelector = field(default_factory=ScopeSelector)


class QuotaStatus(Record):
    used: Quantities = {}


class ResourceQuota(Stored):
    spec: QuotaSpec = field(default_factory=QuotaSpec)
    status: QuotaStatus = field(default_factory=QuotaStatus)

    @property
    def scopes(self) -> tuple[QuotaScope, ...]:
        return (*map(QuotaScope, self.spec.scopes), *self.spec.scope_selector.match_expressions)


class Limit(Record):
    type: str
    min: Quantities = {}
    max: Quantities = {}
    default: Quantities = {}
    default_request: Quantities = {}
    max_limit_request_ratio: Quantities = {}

    def __post_init__(self) -> None:
        """Fill in what the API server does on storing it, for one that comes from Git."""
        if self.type == "Container":
            self.default = {**self.max, **self.default}
            self.default_request = {**self.min, **self.default, **self.default_request}


class LimitRangeSpec(Record):
    limits: tuple[Limit, ...] = ()


class LimitRange(Stored):
    spec: LimitRangeSpec = field(default_factory=LimitRangeSpec)


class PriorityClass(Stored):
    value: int = 0
    global_default: bool = False
    preemption_policy: str = "PreemptLowerPriority"


class Overhead(Record):
    pod_fixed: Quantities = {}


class RuntimeScheduling(Record):
    node_selector: Labels = {}
    tolerations: tuple[Toleration, ...] = ()


class RuntimeClass(Stored):
    overhead: Overhead = field(default_factory=Overhead)
    scheduling: RuntimeScheduling = field(default_factory=RuntimeScheduling)


class VolumeClaimSpec(Record):
    volume_name: str = ""
    access_modes: tuple[str, ...] = ()


class VolumeClaimStatus(Record):
    phase: str = ""


class PersistentVolumeClaim(Stored):
    spec: VolumeClaimSpec = field(default_factory=VolumeClaimSpec)
    status: VolumeClaimStatus | None = None


class VolumeAffinity(Record):
    required: NodeSelector | None = None


class VolumeSpec(Record):
    node_affinity: VolumeAffinity = field(default_factory=VolumeAffinity)


class PersistentVolume(Stored):
    spec: VolumeSpec = field(default_factory=VolumeSpec)
