"""A job as a cluster meets it: one pod of each role, and how many there are."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from mpikit.fitting.objects.meta import Labels, Metadata
from mpikit.fitting.objects.pods import PodSpec, Toleration
from mpikit.model.fields import FieldPath, Object, exists
from mpikit.model.job import RoleName

_JOB_NAME_LABELS = ("training.kubeflow.org/job-name", "mpi-job-name", "mpi_job_name")


class Member(NamedTuple):
    """The pods of one role. Each stage hands them on as it has changed them."""

    role: RoleName
    pods: int
    spec: PodSpec
    template: Object
    """The whole pod, as the controller would send it."""
    at: FieldPath
    """The template's path in the manifest."""
    together_by: str = ""
    """A node label whose value all these pods have to share."""

    def __str__(self) -> str:
        return self.role.lower()

    @property
    def labels(self) -> Labels:
        return self.template["metadata"].get("labels") or {}

    @property
    def annotations(self) -> Labels:
        return self.template["metadata"].get("annotations") or {}

    def path(self, *steps: str | int) -> FieldPath:
        return (*self.at, "spec", *steps)

    def container_path(self, index: int) -> FieldPath:
        """`index` counts the containers, and then the init containers."""
        first_init = len(self.spec.containers)
        is_init = index >= first_init
        return ("initContainers", index - first_init) if is_init else ("containers", index)

    def largest_user(self, resource: str) -> int:
        """Return the index of the container that asks for the most of a resource."""
        asked = [
            {**each.resources.limits, **each.resources.requests}.get(resource)
            for each in self.spec.all_containers
        ]
        return max(range(len(asked)), key=lambda i: getattr(asked[i], "nanos", 0), default=0)

    def resource_path(self, resource: str, container: int | None = None) -> FieldPath:
        """Return where the manifest asks for a resource, or else where it could."""
        index = self.largest_user(resource) if container is None else container
        owners = [*([()] if container is None else []), self.container_path(index)]
        places = [(*at, "resources", s, resource) for at in owners for s in ("requests", "limits")]
        written = (place for place in places if exists(self.template["spec"], place))
        return self.path(*next(written, (*owners[-1], "resources")))

    def confined(self, selector: Labels, tolerations: tuple[Toleration, ...]) -> "Member":
        spec = replace(
            self.spec,
            node_selector={**self.spec.node_selector, **selector},
            tolerations=self.spec.tolerations + tolerations,
        )
        return self._replace(spec=spec)


class Applicant(NamedTuple):
    name: str
    namespace: str
    labels: Labels
    launcher: Member
    worker: Member | None
    workers_at: FieldPath
    """Where the manifest states its size."""
    waits_for_workers: bool = False
    priority_class: str = ""
    """That of `runPolicy.schedulingPolicy`."""
    volcano_queue: str = ""
    is_suspended: bool = False
    is_stored: bool = False
    """Whether the manifest came out of a cluster."""
    companions: Collection[tuple[str, str]] = ()
    """The kind and name of each object that is created along with the job."""

    @property
    def members(self) -> tuple[Member, ...]:
        return (self.launcher, self.worker) if self.worker else (self.launcher,)

    @property
    def workers(self) -> int:
        return self.worker.pods if self.worker else 0

    def member(self, role: RoleName) -> Member:
        return next(each for each in self.members if each.role is role)

    def with_member(self, member: Member) -> "Applicant":
        if member.role is RoleName.LAUNCHER:
            return self._replace(launcher=member)
        return self._replace(worker=member)

    def owns(self, other: Metadata) -> bool:
        """Tell the pods and the Workload that some operator has made for this very job."""
        if other.namespace != self.namespace:
            return False
        if not other.owner_references:
            return any(other.labels.get(key) == self.name for key in _JOB_NAME_LABELS)
        ours = {
            ("MPIJob", self.name),
            ("Job", f"{self.name}-launcher"),
            ("StatefulSet", f"{self.name}-worker"),
        }
        return any((owner.kind, owner.name) in ours for owner in other.owner_references)
