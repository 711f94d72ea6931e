"""What the three shapes with `mpiReplicaSpecs` share."""

from collections.abc import Iterator

from mpikit.conversion.shapes.checks import (
    check_containers,
    error,
    require_launcher,
)
from mpikit.conversion.shapes.roles import read_role
from mpikit.conversion.shapes.spec import SPEC, SpecReader, is_written, present, unless_default
from mpikit.model.fields import Object, exists, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job, Replicas, Role, RoleName
from mpikit.model.manual import declare
from mpikit.model.placeholder import has_placeholder
from mpikit.model.sizing import unknown_value

INVALID_REPLICAS = declare(
    "invalid-replicas",
    Severity.ERROR,
    """A role has a number of replicas that its operator cannot run.

    There is always exactly one launcher. A Worker must state its replicas: v2beta1 reads a missing
    number as 0 and then refuses it, and mpi-operator crashes in v1alpha2 and v1. To run a launcher
    alone in v1 or v2beta1, leave Worker out.
    """,
)


LAUNCHER = (*SPEC, "mpiReplicaSpecs", "Launcher")
WORKER = (*SPEC, "mpiReplicaSpecs", "Worker")
WORKERS = (*WORKER, "replicas")
SLOTS = (*SPEC, "slotsPerWorker")
RUN_POLICY = (*SPEC, "runPolicy")
CLEAN_POD_POLICY = (*RUN_POLICY, "cleanPodPolicy")
BACKOFF_LIMIT = (*RUN_POLICY, "backoffLimit")
DEADLINE = (*RUN_POLICY, "activeDeadlineSeconds")
TTL = (*RUN_POLICY, "ttlSecondsAfterFinished")
SCHEDULING_POLICY = (*RUN_POLICY, "schedulingPolicy")
SUSPEND = (*RUN_POLICY, "suspend")
MANAGED_BY = (*RUN_POLICY, "managedBy")

_ROLES = {RoleName.LAUNCHER: LAUNCHER, RoleName.WORKER: WORKER}


def check_roles(manifest: Object) -> Iterator[Finding]:
    launchers = value_at(manifest, at := (*LAUNCHER, "replicas"), 1)
    if launchers != 1:
        message = f"a job has exactly one launcher, not {launchers}"
        yield error(INVALID_REPLICAS, at, message, "write 1; it is the workers that scale")
    for role in _ROLES.values():
        yield from check_containers(manifest, (*role, "template"))


def check_workers_stated(manifest: Object, consequence: str) -> Iterator[Finding]:
    if exists(manifest, WORKER) and not exists(manifest, WORKERS):
        message = f"Worker has no replicas, so {consequence}"
        yield error(INVALID_REPLICAS, WORKERS, message, "say how many workers the job needs")


def read_restart_policy(reader: SpecReader, role: RoleName, default: str) -> str:
    at = (*_ROLES[role], "restartPolicy")
    return str(reader.take(f"{role.lower()}_restart_policy", at, default))


def read_roles(
    reader: SpecReader, launcher_restart: str, worker_restart: str
) -> tuple[Role, Role | None]:
    require_launcher(reader.manifest, LAUNCHER)
    reader.take("launchers", (*LAUNCHER, "replicas"))
    launcher = _read_role(reader, RoleName.LAUNCHER, launcher_restart)
    worker = reader.get(WORKER)
    if isinstance(worker, str):
        raise unknown_value(worker, WORKER, "the worker's pod")
    if worker is None:
        return launcher, None
    return launcher, _read_role(reader, RoleName.WORKER, worker_restart)


def _read_role(reader: SpecReader, name: RoleName, restart_policy: str) -> Role:
    role = read_role(reader, name, (*_ROLES[name], "template"), restart_policy)
    own = role.pod.get("restartPolicy", restart_policy)
    if own != restart_policy and not has_placeholder(own) and not has_placeholder(restart_policy):
        reason = f"the operator overwrites it with the {name}'s own, which is {restart_policy}"
        reader.ignore((*role.at, "spec", "restartPolicy"), reason)
    return role


def read_sizing(reader: SpecReader) -> Replicas:
    return Replicas(reader.take("workers", WORKERS, 0))


def write_slots(job: Job) -> Object:
    return present(slotsPerWorker=unless_default(job, "slots_per_worker", job.slots_per_worker, 1))


def write_roles(job: Job, launcher_default: str, worker_default: str) -> Object:
    """Write `mpiReplicaSpecs`, given the restart policies that the shape assumes."""
    assert isinstance(job.sizing, Replicas), "only a lowered job fits these shapes"
    was_left_out = "launchers" in job.origins and not is_written(job, "launchers")
    launchers = None if was_left_out else 1  # A new Launcher is written as people write it.
    roles = {"Launcher": _write_role(job, job.launcher, launchers, launcher_default)}
    if job.worker:
        roles["Worker"] = _write_role(job, job.worker, job.sizing.workers, worker_default)
    return roles


def _write_role(job: Job, role: Role, replicas: int | str | None, default: str) -> Object:
    field = f"{role.name.lower()}_restart_policy"
    return present(
        replicas=replicas,
        restartPolicy=unless_default(job, field, role.restart_policy, default),
        template=role.template,
    )
