"""v1: bare pods. mpi-operator and training-operator both served it, and read it differently."""

from collections.abc import Iterator

from mpikit.conversion.shapes import exec_operators, replica_specs, status
from mpikit.conversion.shapes.checks import check_not_negative, check_old_minimum
from mpikit.conversion.shapes.spec import SpecReader, present, unless_default
from mpikit.model.fields import Json, Object, leaves, value_at
from mpikit.model.finding import Finding
from mpikit.model.job import Implementation, Job, Role, RoleName, RunPolicy
from mpikit.model.settings import Settings, V1Operator
from mpikit.model.shape import Shape

MANAGER = "kubeflow.org/training-operator"


def operator(settings: Settings) -> V1Operator:
    """Unless told otherwise, assume the one operator that still serves v1."""
    return settings.v1_operator or V1Operator.TRAINING_OPERATOR


def check(manifest: Object, settings: Settings) -> Iterator[Finding]:
    yield from exec_operators.check(manifest)
    if operator(settings) is V1Operator.MPI_OPERATOR:
        yield from replica_specs.check_workers_stated(manifest, "mpi-operator crashes")
        yield from check_old_minimum(manifest, replica_specs.WORKERS)
    else:
        yield from check_not_negative(manifest, replica_specs.WORKERS)


def read(manifest: Object, settings: Settings) -> Job:
    reader = SpecReader(manifest)
    policies = [replica_specs.read_restart_policy(reader, role, "Never") for role in RoleName]
    launcher, worker = exec_operators.read_roles(
        reader, *("Never" if policy == "ExitCode" else policy for policy in policies)
    )
    implementation = Implementation.OPEN_MPI
    if operator(settings) is V1Operator.MPI_OPERATOR:
        exec_operators.ignore_service_account(reader, launcher)
        run_policy = _as_mpi_operator(reader, launcher)
    else:
        run_policy = _as_training_operator(reader, launcher, worker)
        if _launches_intel_mpi(launcher):
            implementation = Implementation.INTEL
    if worker and reader.get(replica_specs.WORKERS) is None:
        reader.ignore(worker.at, "without replicas there are no workers")
    return Job(
        Shape.V1,
        reader.metadata,
        launcher,
        worker,
        replica_specs.read_sizing(reader),
        slots_per_worker=reader.take("slots_per_worker", replica_specs.SLOTS, 1),
        origins=reader.origins,
        run_policy=run_policy,
        implementation=implementation,
        waits_for_workers=True,
        launcher_is_worker=_has_gpu_limit(launcher),
        main_container=reader.take("main_container", exec_operators.MAIN_CONTAINER),
        v1_operator=operator(settings),
        ignored=tuple(reader.ignored),
        status=status.status_of(manifest),
    )


def _as_mpi_operator(reader: SpecReader, launcher: Role) -> RunPolicy:
    clean = reader.take("clean_pod_policy", exec_operators.CLEAN_POD_POLICY, "None")
    written = reader.get(replica_specs.RUN_POLICY)
    for key, value in written.items() if isinstance(written, dict) else ():
        if (key, value) != ("cleanPodPolicy", clean):
            reason = "mpi-operator never reads the runPolicy of a v1 job"
            reader.ignore((*replica_specs.RUN_POLICY, key), reason)
    return RunPolicy(clean, backoff_limit=0 if launcher.restart_policy == "Never" else None)


def _as_training_operator(reader: SpecReader, launcher: Role, worker: Role | None) -> RunPolicy:
    places = (replica_specs.CLEAN_POD_POLICY, exec_operators.CLEAN_POD_POLICY)
    workers_restart = worker is not None and worker.restart_policy != "Never"
    retries = 0
    if launcher.restart_policy != "Never":
        retries = reader.take("backoff_limit", replica_specs.BACKOFF_LIMIT)
    elif reader.get(replica_specs.BACKOFF_LIMIT) and not workers_restart:
        reason = "it counts restarts, and under restartPolicy Never nothing restarts"
        reader.ignore(replica_specs.BACKOFF_LIMIT, reason)
    return RunPolicy(
        reader.take_first("clean_pod_policy", *places, "None"),
        retries,
        reader.take("active_deadline_seconds", replica_specs.DEADLINE),
        reader.take("ttl_seconds_after_finished", replica_specs.TTL),
        reader.take("scheduling_policy", replica_specs.SCHEDULING_POLICY),
        reader.take("suspend", replica_specs.SUSPEND, False),
        reader.take("managed_by", replica_specs.MANAGED_BY),
    )


def _has_gpu_limit(launcher: Role) -> bool:
    """Apply the operators' own test for a launcher that runs ranks. Even a limit of 0 passes."""
    containers = launcher.pod.get("containers") or ()
    limits = (value_at(container, ("resources", "limits")) for container in containers)
    return any("gpu" in name for names in limits if isinstance(names, dict) for name in names)


def _launches_intel_mpi(launcher: Role) -> bool:
    """training-operator served Intel MPI with no field to say so; its variables give it away."""
    parts: Json = [launcher.main.get(key) for key in ("command", "args", "env")]
    text = " ".join(str(value) for _, value in leaves(parts))
    return "I_MPI_" in text and not any(
        mark in text for mark in ("-allow-run-as-root", "-mca ", "OMPI_")
    )


def write(job: Job, settings: Settings) -> Object:
    policy = job.run_policy
    clean = unless_default(job, "clean_pod_policy", policy.clean_pod_policy, "None")
    runs_once = job.launcher.restart_policy == "Never" and policy.backoff_limit == 0
    run_policy = present(
        backoffLimit=None if runs_once else policy.backoff_limit,
        activeDeadlineSeconds=policy.active_deadline_seconds,
        ttlSecondsAfterFinished=policy.ttl_seconds_after_finished,
        schedulingPolicy=policy.scheduling_policy,
    )
    if operator(settings) is V1Operator.TRAINING_OPERATOR:
        run_policy |= present(
            suspend=unless_default(job, "suspend", policy.suspend, False),
            managedBy=policy.managed_by,
        )
    spec = replica_specs.write_slots(job) | present(
        mainContainer=job.main_container,
        cleanPodPolicy=clean,  # The one place where both operators look.
        runPolicy=run_policy or None,
        mpiReplicaSpecs=replica_specs.write_roles(job, "Never", "Never"),
    )
    return present(spec=spec, status=job.status)
