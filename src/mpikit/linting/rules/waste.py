"""Devices that are held and not used, and what GPU jobs need beside them."""

from collections.abc import Iterator

from mpikit.linting.launch.devices import accelerators, accelerators_in
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Delete, Fix, Set
from mpikit.model.fields import Object
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Provenance, Role
from mpikit.model.resources import stated
from mpikit.model.shape import Shape

_SHARED_MEMORY = "/dev/shm"


@rule("launcher-holds-gpu", Severity.WARNING, about=["limits"])
def launcher_holds_gpu(job: Job) -> Iterator[Problem]:
    """The launcher reserves GPUs and runs no ranks.

    It only starts processes on the workers, and the operator hides its NVIDIA devices from
    it. In v2beta1, `runLauncherAsWorker` puts them to use.
    """
    launcher = job.launcher
    held = accelerators(launcher)
    if not held or job.launcher_is_worker or not job.worker:
        return
    edits = tuple(
        Delete((*launcher.main_at, "resources", section, held.resource))
        for section in ("requests", "limits")
        if held.resource in stated(launcher.main, section)
    )
    yield Problem(
        held.at,
        f"the launcher holds {held.amount} {held.resource} and runs no ranks",
        "remove it, or set runLauncherAsWorker: true" if job.uses_ssh else "remove it",
        on_key=True,
        fix=Fix(edits, safe=False),
        because=(job.path_of("launcher_is_worker"),) if job.uses_ssh else (),
    )


@rule("launcher-lacks-gpu", Severity.WARNING, about=["limits"])
def launcher_lacks_gpu(job: Job) -> Iterator[Problem]:
    """The launcher runs ranks, with fewer GPUs than a worker has.

    It is first in the hostfile, with as many slots as a worker. v2beta1 puts it there under
    `runLauncherAsWorker`, and v1 for any GPU limit, even one of 0.
    """
    if job.launcher_is_worker is not True or not job.worker:
        return
    needed, held = accelerators(job.worker), accelerators(job.launcher)
    has = held.amount if held else 0
    if not needed or has >= min(needed.amount, job.known_slots or 1):
        return
    if "resourceClaims" in job.launcher.pod:
        return
    limit_at = (*job.launcher.main_at, "resources", "limits", needed.resource)
    if job.uses_ssh:
        at, way_out = job.path_of("launcher_is_worker"), "remove runLauncherAsWorker"
    else:
        at, way_out = limit_at, "remove its GPU limit"
    yield Problem(
        at,
        f"the launcher runs ranks with {has} {needed.resource}, and a worker has {needed.amount}",
        f"give it the resources of a worker, or {way_out}",
        because=(limit_at, needed.at),
    )


@rule("workers-never-cleaned-up", Severity.WARNING)
def workers_never_cleaned_up(job: Job) -> Iterator[Problem]:
    """Workers keep running, and keep their GPUs, after the job has finished.

    `cleanPodPolicy` is `None` unless set, so they stay until the MPIJob is deleted. In
    v2beta1, `ttlSecondsAfterFinished` does not help: it removes the launcher only.

    This is a hint for workers without devices, and where `None` is written out.
    """
    policy, origin = job.run_policy, job.origins.get("clean_pod_policy")
    if not job.worker or not origin or policy.clean_pod_policy != "None" or job.known_workers == 0:
        return
    if any(ignored.path[-1] == "cleanPodPolicy" for ignored in job.ignored):
        return  # It is set, in the wrong place, and ignored-field says so.
    expires = policy.ttl_seconds_after_finished is not None
    if expires and job.shape is Shape.V1:  # training-operator deletes the whole job.
        return
    is_written = origin.provenance is Provenance.WRITTEN
    fix = None if is_written else Fix((Set(origin.path, "Running"),), safe=False)
    hint = f"set {'.'.join(map(str, origin.path[1:]))} to Running"
    if expires:
        message = "this removes only the launcher; the workers run on after the job has finished"
        at = job.path_of("ttl_seconds_after_finished")
        yield Problem(at, message, hint, on_key=True, fix=fix, because=(origin.path,))
        return
    held = next(filter(None, (accelerators_in(c, at) for at, c in job.worker.containers())), None)
    yield Problem(
        origin.path,
        f"the workers keep {f'their {held.resource}' if held else 'running'} "
        "after the job has finished",
        hint,
        fix=fix,
        severity=None if held and not is_written else Severity.HINT,
    )


@rule("shm-not-mounted", Severity.WARNING, about=["limits"])
def shm_not_mounted(job: Job) -> Iterator[Problem]:
    """A worker with several GPUs has only the default 64 MiB of shared memory.

    NCCL and data loaders pass data between processes through `/dev/shm`, and fail when it is
    full. Whether NCCL needs it depends on how the node's GPUs are connected.

    This is a hint where the mounted volume is on disk.
    """
    worker = job.worker
    held = accelerators(worker) if worker else None
    if not worker or not held or not held.is_gpu or held.amount < 2 or worker.pod.get("hostIPC"):
        return
    mounts = worker.main.get("volumeMounts") or ()
    for mount in mounts:
        if mount.get("mountPath", "").rstrip("/") in (_SHARED_MEMORY, "/dev"):
            yield from _on_disk(worker, mount)
            return
    launcher = startup_of(job).launcher
    if launcher.mentions("NCCL_SHM_DISABLE=1") or launcher.variables.get("NCCL_SHM_DISABLE") == "1":
        return
    yield Problem(
        job.path_of("total") if "total" in job.origins else held.at,
        f"{held.amount} GPUs in one worker share the default 64 MiB of {_SHARED_MEMORY}",
        f"mount an emptyDir with `medium: Memory` at {_SHARED_MEMORY} in the worker",
        on_key=True,
        because=(
            *((*worker.main_at, "volumeMounts", i, "mountPath") for i in range(len(mounts) + 1)),
            (*worker.at, "spec", "hostIPC"),
        ),
    )


def _on_disk(worker: Role, mount: Object) -> Iterator[Problem]:
    for index, volume in enumerate(worker.pod.get("volumes") or ()):
        folder = volume.get("emptyDir")
        if (
            volume.get("name") == mount.get("name")
            and folder is not None
            and not folder.get("medium")
        ):
            yield Problem(
                (*worker.at, "spec", "volumes", index, "emptyDir", "medium"),
                f"{_SHARED_MEMORY} is on the node's disk",
                "set medium: Memory",
                severity=Severity.HINT,
            )
