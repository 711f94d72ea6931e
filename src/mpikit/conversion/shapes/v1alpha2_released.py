"""v1alpha2 as upstream released it: `mpiReplicaSpecs`, a Job and a StatefulSet."""

from collections.abc import Iterator

from mpikit.conversion.shapes import exec_operators, replica_specs, status
from mpikit.conversion.shapes.checks import check_not_negative, check_old_minimum, missing_role
from mpikit.conversion.shapes.roles import job_restart_policy
from mpikit.conversion.shapes.spec import SPEC, SpecReader, present, unless_default
from mpikit.model.fields import Object, exists
from mpikit.model.finding import Finding
from mpikit.model.job import Implementation, Job, RoleName, RunPolicy
from mpikit.model.placeholder import Placeholder, has_placeholder
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape

_BACKOFF_LIMIT = (*SPEC, "backoffLimit")
_DEADLINE = (*SPEC, "activeDeadlineSeconds")
_DISTRIBUTION = (*SPEC, "mpiDistribution")
_IMPLEMENTATIONS = {
    "OpenMPI": Implementation.OPEN_MPI,
    "IntelMPI": Implementation.INTEL,
    "MPICH": Implementation.MPICH,
}


def check(manifest: Object, settings: Settings) -> Iterator[Finding]:
    yield from exec_operators.check(manifest)
    if not exists(manifest, replica_specs.WORKER):
        hint = "add Worker: the operator of this version crashes without one"
        yield missing_role(RoleName.WORKER, replica_specs.WORKER, hint)
    yield from replica_specs.check_workers_stated(manifest, "the operator crashes")
    yield from check_old_minimum(manifest, replica_specs.WORKERS)
    yield from check_not_negative(manifest, _BACKOFF_LIMIT, _DEADLINE)


def read(manifest: Object, settings: Settings) -> Job:
    reader = SpecReader(manifest)
    launcher, worker = exec_operators.read_roles(reader, *_read_restart_policies(reader))
    exec_operators.ignore_service_account(reader, launcher)
    reader.ignore((*SPEC, "launcherOnMaster"), "no release of this version's operator reads it")
    return Job(
        Shape.V1ALPHA2_RELEASED,
        reader.metadata,
        launcher,
        worker,
        replica_specs.read_sizing(reader),
        slots_per_worker=reader.take("slots_per_worker", replica_specs.SLOTS, 1),
        origins=reader.origins,
        run_policy=_read_run_policy(reader),
        implementation=_read_implementation(reader),
        waits_for_workers=True,
        main_container=reader.take("main_container", exec_operators.MAIN_CONTAINER),
        ignored=tuple(reader.ignored),
        status=status.status_of(manifest),
    )


def _read_restart_policies(reader: SpecReader) -> tuple[str, str]:
    launcher = replica_specs.read_restart_policy(reader, RoleName.LAUNCHER, "OnFailure")
    if replica_specs.read_restart_policy(reader, RoleName.WORKER, "Always") != "Always":
        reason = "workers run in a StatefulSet, which always restarts them"
        reader.ignore((*replica_specs.WORKER, "restartPolicy"), reason)
    return job_restart_policy(reader, "launcher_restart_policy", launcher), "Always"


def _read_run_policy(reader: SpecReader) -> RunPolicy:
    clean = reader.take("clean_pod_policy", exec_operators.CLEAN_POD_POLICY, "None")
    if reader.get(replica_specs.CLEAN_POD_POLICY) != clean:
        reason = "the v1alpha2 operator reads only spec.cleanPodPolicy"
        reader.ignore(replica_specs.CLEAN_POD_POLICY, reason)
    for inert in (replica_specs.TTL, replica_specs.SCHEDULING_POLICY):
        reader.ignore(inert, "the v1alpha2 operator never reads it")
    return RunPolicy(
        clean,
        reader.take_first("backoff_limit", replica_specs.BACKOFF_LIMIT, _BACKOFF_LIMIT, 6),
        reader.take_first("active_deadline_seconds", replica_specs.DEADLINE, _DEADLINE),
    )


def _read_implementation(reader: SpecReader) -> Implementation | Placeholder:
    written: str = reader.take("implementation", _DISTRIBUTION, "OpenMPI")
    if has_placeholder(written):
        return written
    return _IMPLEMENTATIONS.get(written, Implementation.OPEN_MPI)


def write(job: Job, settings: Settings) -> Object:
    policy = job.run_policy
    names = (name for name, meant in _IMPLEMENTATIONS.items() if meant == job.implementation)
    distribution = next(names, job.implementation)
    spec = replica_specs.write_slots(job) | present(
        mpiDistribution=unless_default(job, "implementation", distribution, "OpenMPI"),
        mainContainer=job.main_container,
        cleanPodPolicy=unless_default(job, "clean_pod_policy", policy.clean_pod_policy, "None"),
        backoffLimit=unless_default(job, "backoff_limit", policy.backoff_limit, 6),
        activeDeadlineSeconds=policy.active_deadline_seconds,
        mpiReplicaSpecs=replica_specs.write_roles(job, "OnFailure", "Always"),
    )
    return present(spec=spec, status=job.status)
