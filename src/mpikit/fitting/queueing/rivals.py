"""The other workloads: those ahead in the queue, and those that the job could evict."""

from functools import cached_property

from msgspec.structs import replace

from mpikit.fitting.applicant import Applicant
from mpikit.fitting.objects.kueue import ClusterQueue, LocalQueue, Workload, WorkloadPriorityClass
from mpikit.fitting.objects.meta import Metadata
from mpikit.fitting.queueing.cohorts import Stock, ancestors, reservations, usage_without
from mpikit.fitting.scene import Scene

PRIORITY_LABEL = "kueue.x-k8s.io/priority-class"


def own_workload(job: Applicant, scene: Scene) -> Workload | None:
    workloads = scene.snapshot.all(Workload)
    return next(
        (each for each in workloads if job.owns(each.metadata) and not each.has_ended), None
    )


class Rivals:
    def __init__(self, job: Applicant, queue: ClusterQueue, scene: Scene) -> None:
        self._job, self._queue, self._scene, self._snapshot = job, queue, scene, scene.snapshot
        self._own = own_workload(job, scene)
        everyone = [] if scene.is_emptied else scene.snapshot.all(Workload)
        self._others = [each for each in everyone if each is not self._own and not each.has_ended]

    @cached_property
    def priority(self) -> int | None:
        """The job's own; None if it names a class that is not to be seen."""
        job = self._job
        if self._own:
            return self._own.spec.priority
        if name := job.labels.get(PRIORITY_LABEL):
            stated = self._snapshot.get(WorkloadPriorityClass, name)
            return stated.value if stated else None
        names = (job.priority_class, *(each.spec.priority_class_name for each in job.members))
        spec = replace(job.launcher.spec, priority_class_name=next(filter(None, names), ""))
        inherited = self._scene.priority_class(spec)
        return inherited.value if inherited else None

    @property
    def are_known(self) -> bool:
        is_whole = self._snapshot.knows(Workload) and "Workload" not in self._snapshot.forbidden
        return is_whole and self.priority is not None

    def ahead(self) -> list[Workload]:
        def is_ahead(other: Workload) -> bool:
            if other.spec.priority != self.priority:
                return other.spec.priority > (self.priority or 0)
            created = self._own.metadata.creation_timestamp if self._own else None
            return created is None or other.metadata.creation_timestamp < created

        return [each for each in self._others if self._waits_here(each) and is_ahead(each)]

    def outranked(self) -> list[Workload]:
        """Return those in the job's own queue that it is allowed to evict."""
        if self._queue.spec.preemption.within_cluster_queue == "Never":
            return []
        return [
            each
            for each in self._others
            if each.status.admission
            and each.status.admission.cluster_queue == self._queue.name
            and each.spec.priority < (self.priority or 0)
        ]

    def holding(self, stock: Stock) -> list[tuple[Metadata, int]]:
        """Return the workloads that hold a stock; or, if none is to be seen, the queues."""
        names = {queue.name for queue in self._relatives()}
        held: list[tuple[Metadata, int]] = [
            (each.metadata, amount)
            for each in self._others
            for queue, reserved, amount in reservations(each)
            if reserved == stock and queue in names
        ]
        usage = {} if self._scene.is_emptied else usage_without(self._snapshot)
        return held or [(Metadata(f"queue {n}"), usage[n][stock]) for n in sorted(names & {*usage})]

    def could_reclaim(self, stock: Stock) -> bool:
        """Tell whether another queue uses a stock that this one might take back."""
        usage = usage_without(self._snapshot)
        return self._queue.spec.preemption.reclaim_within_cohort != "Never" and any(
            usage[each.name][stock] for each in self._relatives() if each is not self._queue
        )

    def _relatives(self) -> list[ClusterQueue]:
        snapshot = self._snapshot
        root = ancestors(snapshot, self._queue)[-1:]
        queues = snapshot.all(ClusterQueue) if root else [self._queue]
        return [each for each in queues if ancestors(snapshot, each)[-1:] == root]

    def _waits_here(self, other: Workload) -> bool:
        local = self._snapshot.get(LocalQueue, other.spec.queue_name, other.metadata.namespace)
        return (
            local is not None
            and (local.spec.cluster_queue, local.spec.stop_policy) == (self._queue.name, "None")
            and other.spec.active
            and not other.status.admission
        )
