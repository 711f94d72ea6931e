"""v2beta1: the launcher is a Job, workers are bare pods, and ssh connects them."""

from collections.abc import Iterator

from mpikit.conversion.shapes import replica_specs, status
from mpikit.conversion.shapes.checks import (
    check_not_negative,
    error,
)
from mpikit.conversion.shapes.replica_specs import INVALID_REPLICAS
from mpikit.conversion.shapes.spec import SPEC, SpecReader, present, unless_default
from mpikit.model.fields import Object, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Implementation, Job, RoleName, RunPolicy
from mpikit.model.manual import declare
from mpikit.model.placeholder import Placeholder, has_placeholder
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape

UNKNOWN_MANAGER = declare(
    "unknown-manager",
    Severity.ERROR,
    """managedBy names a controller that runs no v2beta1 job.

    The operator leaves every job alone that another controller claims, and says nothing. A value
    carried over from v1, kubeflow.org/training-operator, is the usual cause.
    """,
)


MANAGER = "kubeflow.org/mpi-operator"
MPIKIT_MANAGER = "mpikit/controller"
SSH_FOLDER = "/root/.ssh"

_MANAGERS = (MANAGER, "kueue.x-k8s.io/multikueue", MPIKIT_MANAGER)
_IMPLEMENTATIONS = {implementation.value: implementation for implementation in Implementation}
_CREATION_POLICY = (*SPEC, "launcherCreationPolicy")


def check(manifest: Object, settings: Settings) -> Iterator[Finding]:
    yield from replica_specs.check_roles(manifest)
    yield from replica_specs.check_workers_stated(manifest, "the operator never starts the job")
    workers = value_at(manifest, replica_specs.WORKERS)
    if isinstance(workers, int) and workers < 1:
        message = f"the operator never starts a job with {workers} workers"
        hint = "use 1 or more, or remove Worker to run the launcher alone"
        yield error(INVALID_REPLICAS, replica_specs.WORKERS, message, hint)
    yield from check_not_negative(
        manifest,
        replica_specs.SLOTS,
        replica_specs.TTL,
        replica_specs.DEADLINE,
        replica_specs.BACKOFF_LIMIT,
    )
    manager = value_at(manifest, replica_specs.MANAGED_BY, MANAGER)
    if manager not in _MANAGERS:
        message = f"the operator leaves this job to {manager!r}, which runs no v2beta1 job"
        hint = f"remove managedBy, or write one of {', '.join(_MANAGERS)}"
        yield error(UNKNOWN_MANAGER, replica_specs.MANAGED_BY, message, hint)


def read(manifest: Object, settings: Settings) -> Job:
    reader = SpecReader(manifest)
    launcher, worker = replica_specs.read_roles(
        reader,
        replica_specs.read_restart_policy(reader, RoleName.LAUNCHER, "OnFailure"),
        replica_specs.read_restart_policy(reader, RoleName.WORKER, "Never"),
    )
    implementation: str = reader.take("implementation", (*SPEC, "mpiImplementation"), "OpenMPI")
    return Job(
        Shape.V2BETA1,
        reader.metadata,
        launcher,
        worker,
        replica_specs.read_sizing(reader),
        slots_per_worker=reader.take("slots_per_worker", replica_specs.SLOTS, 1),
        origins=reader.origins,
        run_policy=RunPolicy(
            reader.take("clean_pod_policy", replica_specs.CLEAN_POD_POLICY, "None"),
            reader.take("backoff_limit", replica_specs.BACKOFF_LIMIT, 6),
            reader.take("active_deadline_seconds", replica_specs.DEADLINE),
            reader.take("ttl_seconds_after_finished", replica_specs.TTL),
            reader.take("scheduling_policy", replica_specs.SCHEDULING_POLICY),
            reader.take("suspend", replica_specs.SUSPEND, False),
            reader.take("managed_by", replica_specs.MANAGED_BY),
        ),
        implementation=_IMPLEMENTATIONS.get(implementation, implementation),
        ssh_auth_mount_path=reader.take(
            "ssh_auth_mount_path", (*SPEC, "sshAuthMountPath"), SSH_FOLDER
        ),
        waits_for_workers=_read_waiting(reader),
        launcher_is_worker=reader.take("launcher_is_worker", (*SPEC, "runLauncherAsWorker"), False),
        ignored=tuple(reader.ignored),
        status=status.status_of(manifest),
    )


def _read_waiting(reader: SpecReader) -> bool | Placeholder:
    policy: str = reader.take("waits_for_workers", _CREATION_POLICY, "AtStartup")
    return policy if has_placeholder(policy) else policy != "AtStartup"


def write(job: Job, settings: Settings) -> Object:
    policy = job.run_policy
    run_policy = present(
        cleanPodPolicy=unless_default(job, "clean_pod_policy", policy.clean_pod_policy, "None"),
        backoffLimit=unless_default(job, "backoff_limit", policy.backoff_limit, 6),
        activeDeadlineSeconds=policy.active_deadline_seconds,
        ttlSecondsAfterFinished=policy.ttl_seconds_after_finished,
        schedulingPolicy=policy.scheduling_policy,
        suspend=unless_default(job, "suspend", policy.suspend, False),
        managedBy=policy.managed_by,
    )
    spec = replica_specs.write_slots(job) | present(
        runLauncherAsWorker=job.launcher_is_worker or None,
        mpiImplementation=unless_default(job, "implementation", str(job.implementation), "OpenMPI"),
        launcherCreationPolicy="WaitForWorkersReady" if job.waits_for_workers else None,
        runPolicy=run_policy or None,
        mpiReplicaSpecs=replica_specs.write_roles(job, "OnFailure", "Never"),
    )
    return present(spec=spec, status=job.status and status.without_repeats(job.status))
