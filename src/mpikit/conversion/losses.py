"""What did not arrive: found by reading the written job back, so no writer can hide a loss."""

from collections.abc import Iterator

from mpikit.conversion.adapting.launcher import SERVICE_ACCOUNT_KEYS
from mpikit.conversion.crossing import Crossing
from mpikit.conversion.shapes.replica_specs import RUN_POLICY
from mpikit.conversion.shapes.units import RESTART_POLICY
from mpikit.model.fields import FieldPath, Json, Object, format_path, is_within, without
from mpikit.model.job import Implementation, Job, Role, RoleName
from mpikit.model.shape import Shape

_RUN_POLICY = {
    "backoff_limit": ("backoffLimit", "use restartPolicy OnFailure under training-operator"),
    "active_deadline_seconds": ("activeDeadlineSeconds", "set it in the launcher's pod template"),
    "ttl_seconds_after_finished": ("ttlSecondsAfterFinished", "remove finished jobs yourself"),
    "scheduling_policy": ("schedulingPolicy", "check how the job is queued and scheduled"),
    "suspend": ("suspend", "apply the job only when it should start"),
    "managed_by": ("managedBy", "check that the operator itself should run the job"),
}

POD_TEMPLATE = "pod-template"


def note_losses(wanted: Job, got: Job, crossing: Crossing) -> None:
    for field, (key, hint) in _RUN_POLICY.items():
        if getattr(wanted.run_policy, field) != getattr(got.run_policy, field):
            message = f"this job's {key} has no effect in {crossing.destination}"
            crossing.changed("run-policy", field, message, hint)
    _note_implementation(wanted, got, crossing)
    _note_launcher_as_worker(wanted, got, crossing)
    _note_template(wanted.launcher, got.launcher, crossing)
    if wanted.worker and got.worker and wanted.known_workers != 0:
        _note_template(wanted.worker, got.worker, crossing)


def note_dead_fields(crossing: Crossing) -> None:
    """Account for the fields that are left out because they never had an effect."""
    job = crossing.source
    for at, reason in job.ignored:
        if _stays_in_template(job, at, crossing.target):
            continue
        message = f"{format_path(at[-1:])} is left out, as it had no effect: {reason}"
        if is_within(at, RUN_POLICY) or at[-1] == "launcherOnMaster":
            crossing.review("no-effect", at, message, "write it again if it should take effect now")
        else:
            crossing.exact("no-effect", at, message)


def _stays_in_template(job: Job, at: FieldPath, target: Shape) -> bool:
    keys = ("restartPolicy", *(() if target is Shape.V1ALPHA1 else SERVICE_ACCOUNT_KEYS))
    return any(
        at == (*role.at, "spec", key) for role in job.roles for key in keys if key in role.pod
    )


def _note_implementation(wanted: Job, got: Job, crossing: Crossing) -> None:
    at = wanted.path_of("implementation")
    if wanted.implementation is Implementation.INTEL and crossing.to_training_operator:
        message = "v1 cannot name Intel MPI; training-operator serves it with a `slots=` hostfile"
        crossing.review("implementation", at, message, "check how mpirun finds its hosts")
    elif wanted.implementation not in (got.implementation, Implementation.OPEN_MPI):
        message = f"{crossing.destination} sets up Open MPI only, not {wanted.implementation}"
        crossing.lossy("implementation", at, message, "convert straight to v2beta1, which has it")


def _note_launcher_as_worker(wanted: Job, got: Job, crossing: Crossing) -> None:
    if wanted.launcher_is_worker and not got.launcher_is_worker:
        condition = " without a GPU limit" if crossing.target is Shape.V1 else ""
        at = wanted.origins.get("launcher_is_worker")
        crossing.lossy(
            "launcher-as-worker",
            at.path if at else wanted.launcher.main_at,
            f"in {crossing.target} a launcher{condition} runs no ranks, so the job has a host less",
            "add a worker",
        )
    elif got.launcher_is_worker and not wanted.launcher_is_worker:
        crossing.review(
            "launcher-as-worker",
            wanted.launcher.main_at,
            "in v1 a launcher with a GPU limit joins the hostfile and runs ranks",
            "remove that limit unless it should",
        )


def _note_template(wanted: Role, got: Role, crossing: Crossing) -> None:
    paths = list(_differences(_comparable(wanted), _comparable(got), ()))
    if not paths:
        return
    role, fields = wanted.name.lower(), ", ".join(map(format_path, paths))
    if crossing.target is not Shape.V1ALPHA1:
        message = f"{crossing.destination} overwrites the {role}'s {fields}"
        hint = "give the container a command of its own"
    elif wanted.name is RoleName.LAUNCHER:
        message = f"v1alpha1 makes the launcher from the workers' template; this changes {fields}"
        hint = "check that the launcher can run that way"
    else:
        message = f"v1alpha1 overwrites the worker's {fields}"
        hint = "move what that did into the image or an init container"
    crossing.lossy(POD_TEMPLATE, wanted.at + paths[0], message, hint)


def _comparable(role: Role) -> Object:
    """Return a template less the fields that have notes of their own."""
    template: Object = without(role.template, RESTART_POLICY)
    for key in SERVICE_ACCOUNT_KEYS if role.name is RoleName.LAUNCHER else ():
        template = without(template, ("spec", key))
    return template


def _differences(left: Json, right: Json, path: FieldPath) -> Iterator[FieldPath]:
    """Name the fields of the pod, or of a container, in which two templates differ."""
    if left == right or (_is_empty(left) and _is_empty(right)):
        return
    is_outline = path in ((), ("metadata",), ("spec",)) or path[-2:-1] == ("containers",)
    if is_outline and isinstance(left or {}, dict) and isinstance(right or {}, dict):
        left, right = left or {}, right or {}
        for key in left | right:
            yield from _differences(left.get(key), right.get(key), (*path, key))
    elif path[-1] == "containers" and len(left or ()) == len(right or ()):
        for index, pair in enumerate(zip(left, right, strict=True)):
            yield from _differences(pair[0], pair[1], (*path, index))
    else:
        yield path


def _is_empty(value: Json) -> bool:
    if isinstance(value, dict):
        return all(item == {} for item in value.values())
    return value in (None, [], "")
