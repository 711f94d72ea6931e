"""The version-neutral job. Every shape is read into it and written from it.

It holds what the job's own operator would do, not what the manifest says: defaults are
filled in, and values that the operator ignores or overwrites are left out.
"""

from collections.abc import Mapping, Sequence
from enum import Enum, StrEnum
from functools import cached_property
from typing import NamedTuple

from mpikit.model.fields import FieldPath, Object
from mpikit.model.placeholder import Placeholder
from mpikit.model.settings import V1Operator
from mpikit.model.shape import Shape


class RoleName(StrEnum):
    LAUNCHER = "Launcher"
    WORKER = "Worker"


class Implementation(StrEnum):
    OPEN_MPI = "OpenMPI"
    INTEL = "Intel"
    MPICH = "MPICH"


class Provenance(Enum):
    WRITTEN = "written"
    DEFAULT = "default"
    SETTING = "setting"


class Origin(NamedTuple):
    """Where a value came from. Unless it was written, `path` is where it would be."""

    path: FieldPath
    provenance: Provenance = Provenance.WRITTEN


class Units(NamedTuple):
    """Sizing by a total of processing units, which fill whole nodes."""

    total: int | Placeholder
    per_node: int | Placeholder | None
    """A limit for `resource` on the worker's main container beats this."""
    resource: str


class Replicas(NamedTuple):
    """Sizing by a number of workers, whose template says what each one gets."""

    workers: int | Placeholder
    resource: str | None = None
    """The processing resource, in the shapes that name one."""


class _RoleFields(NamedTuple):
    name: RoleName
    template: Object
    """The pod template as this role really gets it, before the operator's additions."""
    at: FieldPath
    """The template's path in the source. What remains of it keeps its place below this path."""
    restart_policy: str = "Never"
    main_index: int = 0
    """Which container runs MPI: the first, unless `mainContainer` names another."""


class Role(_RoleFields):
    """A launcher or a worker. Unlike a bare named tuple, it can keep what it has looked up."""

    @cached_property
    def pod(self) -> Object:
        return self.template.get("spec") or {}

    @cached_property
    def main(self) -> Object:
        containers = self.pod.get("containers") or ()
        return containers[self.main_index] if self.main_index < len(containers) else {}

    @property
    def main_path(self) -> FieldPath:
        """The main container's path within the template."""
        return ("spec", "containers", self.main_index)

    @cached_property
    def main_at(self) -> FieldPath:
        """The main container's path in the source."""
        return self.at + self.main_path

    def containers(self) -> Sequence[tuple[FieldPath, Object]]:
        """Return each container, then each init container, with its path in the source."""
        return self._containers

    @cached_property
    def _containers(self) -> Sequence[tuple[FieldPath, Object]]:
        return [
            ((*self.at, "spec", key, index), container)
            for key in ("containers", "initContainers")
            for index, container in enumerate(self.pod.get(key) or ())
            if isinstance(container, dict)  # Not a placeholder, nor a letter of one.
        ]


class RunPolicy(NamedTuple):
    clean_pod_policy: str = "None"
    backoff_limit: int | Placeholder | None = 6
    """How often a failed launcher runs again. None is without end."""
    active_deadline_seconds: int | Placeholder | None = None
    ttl_seconds_after_finished: int | Placeholder | None = None
    scheduling_policy: Object | None = None
    suspend: bool | Placeholder = False
    managed_by: str | None = None


class Ignored(NamedTuple):
    """A field that the source states and its operator never acts on."""

    path: FieldPath
    reason: str
    """A clause that completes "it has no effect: "."""


class _JobFields(NamedTuple):
    shape: Shape
    """The shape that the job was read from."""
    metadata: Object
    launcher: Role
    worker: Role | None
    sizing: Units | Replicas
    slots_per_worker: int | Placeholder | None
    """None is one slot for each of a worker's processing units."""
    origins: Mapping[str, Origin]
    """By the name of a field of `Job`, `RunPolicy`, `Units` or `Replicas`; and under
    `launchers`, `launcher_restart_policy` and `worker_restart_policy`."""
    run_policy: RunPolicy = RunPolicy()
    implementation: Implementation | Placeholder = Implementation.OPEN_MPI
    ssh_auth_mount_path: str = "/root/.ssh"
    waits_for_workers: bool | Placeholder = False
    launcher_is_worker: bool | Placeholder = False
    launcher_on_master: bool | Placeholder = False
    main_container: str | None = None
    v1_operator: V1Operator | None = None
    """The reading that was applied, for a v1 job."""
    ignored: tuple[Ignored, ...] = ()
    status: Object | None = None
    """In Kubeflow's common form: conditions and counts for each role."""


class Job(_JobFields):
    @property
    def name(self) -> str:
        return self.metadata.get("name") or ""

    @property
    def namespace(self) -> str | None:
        return self.metadata.get("namespace") or None

    @cached_property
    def roles(self) -> tuple[Role, ...]:
        return (self.launcher, self.worker) if self.worker else (self.launcher,)

    @cached_property
    def uses_ssh(self) -> bool:
        """Tell whether the launcher reaches workers by ssh, as opposed to `kubectl exec`."""
        return self.shape is Shape.V2BETA1

    @property
    def known_workers(self) -> int | None:
        """The number of workers, unless a placeholder or unlowered sizing hides it."""
        workers = self.sizing.workers if isinstance(self.sizing, Replicas) else None
        return workers if isinstance(workers, int) else None

    @property
    def known_slots(self) -> int | None:
        """The slots on each worker, unless a placeholder or unlowered sizing hides them."""
        return self.slots_per_worker if isinstance(self.slots_per_worker, int) else None

    def path_of(self, field: str) -> FieldPath:
        """Return where the source states `field`, or would. See `origins` for the names."""
        origin = self.origins.get(field)
        return origin.path if origin else ("spec",)

    def with_role(self, role: Role) -> "Job":
        if role.name is RoleName.LAUNCHER:
            return self._replace(launcher=role)
        return self._replace(worker=role)
