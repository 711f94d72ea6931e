"""Kueue's objects, in v1beta2 and in v1beta1."""

from msgspec import field

from mpikit.fitting.objects.meta import (
    Condition,
    Labels,
    LabelSelector,
    Metadata,
    Quantities,
    Record,
    Stored,
    condition,
)
from mpikit.fitting.objects.pods import Taint, Toleration
from mpikit.model.quantity import Quantity


class FlavorSpec(Record):
    node_labels: Labels = {}
    node_taints: tuple[Taint, ...] = ()
    tolerations: tuple[Toleration, ...] = ()
    topology_name: str = ""


class ResourceFlavor(Stored):
    spec: FlavorSpec = field(default_factory=FlavorSpec)


class Allowance(Record):
    name: str
    nominal_quota: Quantity
    borrowing_limit: Quantity | None = None
    lending_limit: Quantity | None = None


class FlavorAllowances(Record):
    name: str
    resources: tuple[Allowance, ...] = ()


class ResourceGroup(Record):
    covered_resources: tuple[str, ...] = ()
    flavors: tuple[FlavorAllowances, ...] = ()


class CohortSpec(Record):
    parent_name: str = ""
    resource_groups: tuple[ResourceGroup, ...] = ()


class Cohort(Stored):
    spec: CohortSpec = field(default_factory=CohortSpec)


class Fungibility(Record):
    when_can_borrow: str = "MayStopSearch"


class Preemption(Record):
    within_cluster_queue: str = "Never"
    reclaim_within_cohort: str = "Never"


class CheckRule(Record):
    name: str
    on_flavors: tuple[str, ...] = ()


class CheckStrategy(Record):
    admission_checks: tuple[CheckRule, ...] = ()


class QueueSpec(Record):
    cohort_name: str = ""
    cohort: str = ""
    resource_groups: tuple[ResourceGroup, ...] = ()
    namespace_selector: LabelSelector | None = None
    queueing_strategy: str = "BestEffortFIFO"
    stop_policy: str = "None"
    flavor_fungibility: Fungibility = field(default_factory=Fungibility)
    preemption: Preemption = field(default_factory=Preemption)
    admission_checks: tuple[str, ...] = ()
    admission_checks_strategy: CheckStrategy = field(default_factory=CheckStrategy)


class Reserved(Record):
    name: str
    total: Quantity | None = None


class FlavorReservation(Record):
    name: str
    resources: tuple[Reserved, ...] = ()


class QueueStatus(Record):
    conditions: tuple[Condition, ...] = ()
    flavors_reservation: tuple[FlavorReservation, ...] = ()
    pending_workloads: int = 0


class ClusterQueue(Stored):
    spec: QueueSpec = field(default_factory=QueueSpec)
    status: QueueStatus = field(default_factory=QueueStatus)

    @property
    def cohort(self) -> str:
        return self.spec.cohort_name or self.spec.cohort

    @property
    def is_active(self) -> bool | None:
        return condition(self.status.conditions, "Active")

    @property
    def flavor_names(self) -> list[str]:
        return [flavor.name for group in self.spec.resource_groups for flavor in group.flavors]

    @property
    def checks(self) -> tuple[CheckRule, ...]:
        spec = self.spec
        plain = map(CheckRule, spec.admission_checks)
        return (*plain, *spec.admission_checks_strategy.admission_checks)


class LocalQueueSpec(Record):
    cluster_queue: str = ""
    stop_policy: str = "None"


class LocalQueue(Stored):
    spec: LocalQueueSpec = field(default_factory=LocalQueueSpec)


class WorkloadPriorityClass(Stored):
    value: int = 0


class Level(Record):
    node_label: str


class TopologySpec(Record):
    levels: tuple[Level, ...] = ()


class Topology(Stored):
    spec: TopologySpec = field(default_factory=TopologySpec)


class PodSetAssignment(Record):
    flavors: Labels = {}
    resource_usage: Quantities = {}


class Admission(Record):
    cluster_queue: str
    pod_set_assignments: tuple[PodSetAssignment, ...] = ()


class WorkloadMetadata(Metadata):
    creation_timestamp: str = ""


class WorkloadSpec(Record):
    queue_name: str = ""
    priority: int = 0
    active: bool = True


class WorkloadStatus(Record):
    admission: Admission | None = None
    conditions: tuple[Condition, ...] = ()


class Workload(Stored):
    metadata: WorkloadMetadata
    spec: WorkloadSpec = field(default_factory=WorkloadSpec)
    status: WorkloadStatus = field(default_factory=WorkloadStatus)

    @property
    def has_ended(self) -> bool:
        return bool(condition(self.status.conditions, "Finished"))
