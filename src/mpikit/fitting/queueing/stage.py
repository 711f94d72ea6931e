"""Taking a job through Kueue: its queue, its turn, its quota, and its admission checks."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from mpikit.fitting.amounts import ONE, add, requests_of
from mpikit.fitting.applicant import Applicant, Member
from mpikit.fitting.creation.limit_ranges import breaches, with_defaults
from mpikit.fitting.objects.core import LimitRange, RuntimeClass
from mpikit.fitting.objects.kueue import (
    ClusterQueue,
    Cohort,
    LocalQueue,
    ResourceFlavor,
    Workload,
    WorkloadPriorityClass,
)
from mpikit.fitting.objects.meta import condition
from mpikit.fitting.queueing.cohorts import Ledger, usage_without
from mpikit.fitting.queueing.flavors import Assigner, FlavorAssignment, NoFlavor, PodSet
from mpikit.fitting.queueing.queues import QUEUE_AT, open_queue, queue_name
from mpikit.fitting.queueing.rivals import PRIORITY_LABEL, Rivals, own_workload
from mpikit.fitting.queueing.topology import with_topology
from mpikit.fitting.scene import Scene
from mpikit.fitting.trial import Answer, AskForLess, Trial, holders
from mpikit.model.wording import counted, some_of


class Admitted(NamedTuple):
    job: Applicant
    by_topology: bool = False
    """Whether Kueue picks the nodes too, and so lets no pod start unless all have room."""


def admit(job: Applicant, scene: Scene, trial: Trial) -> Admitted | None:
    """Return the job as Kueue lets it go, or None if Kueue holds it."""
    snapshot, name = scene.snapshot, queue_name(job, scene)
    if not name:
        return Admitted(job)
    if not (snapshot.knows(LocalQueue, job.namespace) or snapshot.knows(ClusterQueue)):
        trial.not_checked.append(f"Kueue: {scene.unseen(ClusterQueue)}")
        return Admitted(job)
    own = own_workload(job, scene)
    was_let_go = not job.is_suspended and bool(scene.unseen(Workload))
    if job.is_stored and (condition(own.status.conditions, "Admitted") if own else was_let_go):
        trial.notes.append("Kueue has admitted it")  # And has written the flavors into the job.
        return Admitted(job)
    if own and not own.spec.active:
        trial.refuse(f"its Workload {own.name} is deactivated", QUEUE_AT)
        return None
    queue = open_queue(name, scene, trial)
    admitted = queue and _Admission(job, queue, scene, trial).run()
    if trial.answer is Answer.NO:
        return None
    return admitted or Admitted(job)


class _Admission:
    def __init__(self, job: Applicant, queue: ClusterQueue, scene: Scene, trial: Trial) -> None:
        self.job, self.queue, self.scene, self.trial = job, queue, scene, trial
        self.snapshot = scene.snapshot
        self.rivals = Rivals(job, queue, scene)
        self.own = own_workload(job, scene)
        self.name = f"ClusterQueue {queue.name}"

    def run(self) -> Admitted | None:
        self._check_priority_class()
        pod_sets = list(map(self._pod_set, self.job.members))
        self._wait_in_line()
        result = self._assign(pod_sets)
        victims = self.rivals.outranked() if isinstance(result, NoFlavor) else []
        if isinstance(result, NoFlavor):
            after = self._assign(pod_sets, victims) if victims else result
            if isinstance(after, NoFlavor) or not self._is_within_nominal(after):
                self._refuse(result, may_evict=isinstance(after, FlavorAssignment))
                return None
            result = after
            self.trial.notes.append("Kueue makes room by evicting work of lower priority")
            self.trial.hope("it rests on what the evicted work leaves free", QUEUE_AT)
        if self.trial.answer is Answer.NO:
            return None
        job = self.job
        for member in job.members:
            job = job.with_member(self._confined(member, result.flavors[member.role]))
        flavors = [flavor for each in result.flavors.values() for flavor in each]
        self._await_checks({flavor.name for flavor in flavors})
        groups = self.queue.spec.resource_groups
        self.trial.has_other_flavors = any(len(group.flavors) > 1 for group in groups)
        by_topology = any(flavor.spec.topology_name for flavor in flavors)
        if by_topology and self.trial.has_other_flavors:
            self.trial.hope("Kueue may try the nodes of another flavor", QUEUE_AT)
        return Admitted(job, by_topology)

    def _check_priority_class(self) -> None:
        name = self.job.labels.get(PRIORITY_LABEL)
        if name and self.rivals.priority is None:
            if why := self.scene.unseen(WorkloadPriorityClass, name):
                self.trial.not_checked.append(f"WorkloadPriorityClass {name}: {why}")
            else:
                at = ("metadata", "labels", PRIORITY_LABEL)
                self.trial.refuse(f"there is no WorkloadPriorityClass {name}", at)

    def _pod_set(self, member: Member) -> PodSet:
        ranges = self.snapshot.within(LimitRange, self.scene.namespace)
        spec = with_defaults(member.spec, ranges, limit_is_request=False)
        for breach in breaches(member._replace(spec=spec), ranges, stated_only=True):
            self.trial.add(breach._replace(message=f"Kueue holds the job: {breach.message}"))
        for index, container in enumerate(spec.all_containers):
            for name, limit in container.resources.limits.items():
                if (request := container.resources.requests[name]) > limit:
                    message = f"with LimitRange defaults, Kueue finds a {name} request of {request}"
                    at = member.resource_path(name, index)
                    self.trial.refuse(f"{message} above a limit of {limit}", at)
        if runtime := self.snapshot.get(RuntimeClass, spec.runtime_class_name):
            spec = replace(spec, overhead=runtime.overhead.pod_fixed)
        if spec.resource_claims:
            message = "how Kueue charges for claimed devices is a matter of its configuration"
            self.trial.doubt(message, member.path("resourceClaims"))
        covered = {n for group in self.queue.spec.resource_groups for n in group.covered_resources}
        each = requests_of(spec) | ({"pods": ONE} if "pods" in covered else {})
        requests = add({}, each, member.pods)
        for name in sorted(name for name in requests.keys() - covered if requests[name]):
            message = f"the {member} asks for {name}, which {self.name} does not cover"
            advice = "add it to coveredResources, or to excludeResourcePrefixes in Kueue's settings"
            self.trial.refuse(message, member.resource_path(name), [advice])
        return PodSet(member, requests)

    def _wait_in_line(self) -> None:
        if self.queue.spec.queueing_strategy != "StrictFIFO" or self.scene.is_emptied:
            return
        if self.own and self.own.status.admission:
            return
        if not self.rivals.are_known and self.queue.status.pending_workloads:
            message = f"{self.name} is StrictFIFO, and the snapshot does not show who is ahead"
            self.trial.doubt(message, QUEUE_AT)
        elif ahead := self.rivals.ahead():
            names = some_of([f"{each.metadata.namespace}/{each.name}" for each in ahead])
            self.trial.refuse(f"{self.name} is StrictFIFO, and it waits behind {names}", QUEUE_AT)

    def _assign(
        self, pod_sets: list[PodSet], victims: Iterable[Workload] = ()
    ) -> FlavorAssignment | NoFlavor:
        leaving = [*victims, *filter(None, [self.own])]
        usage = {} if self.scene.is_emptied else usage_without(self.snapshot, leaving)
        listed = (self.snapshot.get(ResourceFlavor, name) for name in self.queue.flavor_names)
        flavors = {flavor.name: flavor for flavor in listed if flavor}
        ledger = Ledger(self.snapshot, self.queue, usage)
        return Assigner(self.queue, flavors, ledger).assign(pod_sets)

    def _is_within_nominal(self, assignment: FlavorAssignment) -> bool:
        ledger = Ledger(self.snapshot, self.queue, {})
        return all(amount <= ledger[stock].nominal for stock, amount in assignment.taken.items())

    def _refuse(self, refusal: NoFlavor, *, may_evict: bool) -> None:
        member, objections = refusal
        short = [each.short for each in objections if each.short]
        preempts = self.queue.spec.preemption.within_cluster_queue != "Never"
        may_evict |= preempts and not self.rivals.are_known
        may_evict |= any(map(self.rivals.could_reclaim, short))
        if short and may_evict and not self.scene.is_emptied:
            self.trial.blur(
                f"{self.name} may evict other work for it, which is not modelled", QUEUE_AT
            )
        if self.queue.cohort and (why := self.scene.hidden(Cohort)):
            self.trial.blur(f"{self.name} may borrow, and {why}", QUEUE_AT)
        held = [
            line for each in short for line in holders(each.resource, self.rivals.holding(each))
        ]
        nearest = sorted(objections, key=lambda each: not isinstance(each.remedy, AskForLess))
        pods = counted(member.pods, str(member)) if member.pods > 1 else member
        self.trial.refuse(
            f"Kueue holds the job: {self.name} has no flavor for the {pods}",
            next((each.path for each in nearest), QUEUE_AT),
            [each.text for each in objections] + held,
            [each.remedy for each in objections if each.remedy],
        )

    def _confined(self, member: Member, flavors: list[ResourceFlavor]) -> Member:
        for flavor in flavors:
            member = member.confined(flavor.spec.node_labels, flavor.spec.tolerations)
            self.trial.flavors.append(flavor.name)
            self.trial.notes.append(f"{self.name} gives the {member} flavor {flavor.name}")
        return with_topology(member, flavors, self.scene, self.trial)

    def _await_checks(self, flavors: set[str]) -> None:
        for check in self.queue.checks:
            if not check.on_flavors or flavors.intersection(check.on_flavors):
                message = f"admission check {check.name} decides, and may even add nodes"
                self.trial.blur(f"{self.name} has the quota, but {message}", QUEUE_AT)
