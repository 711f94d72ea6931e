"""Jobs whose pods wait for each other for ever, or not long enough."""

from collections.abc import Iterator

from mpikit.linting.launch.dialects import INTEL_MPI, LAUNCHERS
from mpikit.linting.launch.startup import dialect_of, startup_of
from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Fix, Set
from mpikit.model.fields import value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job

_INSTANT = frozenset({"set", "cd", "echo", "date", "ulimit", "mkdir", "cat"})
_GANG_SCHEDULERS = ("volcano", "scheduler-plugins", "coscheduling", "kube-batch")
_VOLCANO_QUEUE = ("annotations", "scheduling.volcano.sh/queue-name")
_KUEUE_QUEUE = ("labels", "kueue.x-k8s.io/queue-name")


@rule("gang-never-complete", Severity.WARNING)
def gang_never_complete(job: Job) -> Iterator[Problem]:
    """The gang needs more pods than will exist, so none of them is ever scheduled.

    A gang is the workers and the launcher, unless `minAvailable` says otherwise. Under
    `WaitForWorkersReady` the launcher is created only after the workers have started, so it
    cannot be counted. The operator must run with gang scheduling for this to matter.
    """
    workers, policy = job.known_workers, job.run_policy.scheduling_policy
    if not workers or (policy is None and not _names_a_gang_scheduler(job)):
        return
    at = (*job.path_of("scheduling_policy"), "minAvailable")
    members = value_at(policy, ("minAvailable",))
    if isinstance(members, str):
        return
    because = (job.path_of("workers"), at)
    waits = job.uses_ssh and job.waits_for_workers is True and not _starts_suspended(job)
    if waits and (members is None or members > workers):
        yield Problem(
            job.path_of("waits_for_workers") if members is None else at,
            f"the gang waits for {members or workers + 1} pods, "
            f"but the launcher is created only once the {workers} workers are ready",
            f"set runPolicy.schedulingPolicy.minAvailable to {workers}",
            fix=Fix((Set(at, workers),), safe=False),
            because=(*because, job.path_of("waits_for_workers")),
        )
    elif members is not None and members > workers + 1:
        yield Problem(
            at,
            f"the gang waits for {members} pods, but the job has only {workers + 1}",
            "remove minAvailable, so that it follows the number of workers",
            because=because,
        )


def _names_a_gang_scheduler(job: Job) -> bool:
    names = " ".join(role.pod.get("schedulerName", "") for role in job.roles)
    is_named = any(scheduler in names for scheduler in _GANG_SCHEDULERS)
    return is_named or value_at(job.metadata, _VOLCANO_QUEUE) is not None


def _starts_suspended(job: Job) -> bool:
    """A suspended job gets its launcher at once, whatever `launcherCreationPolicy` says."""
    return job.run_policy.suspend is True or value_at(job.metadata, _KUEUE_QUEUE) is not None


@rule("launcher-starts-early", Severity.WARNING)
def launcher_starts_early(job: Job) -> Iterator[Problem]:
    """mpirun starts before the workers are up, and is not tried again.

    In v2beta1 the launcher is created with the workers, and fails while their names do not
    resolve. Most jobs get by on retries, but `backoffLimit: 0` allows none, and Intel MPI
    can hang instead of failing. A launcher that does anything slow before mpirun may be
    waiting, and is not reported.

    `WaitForWorkersReady` has no effect on a job that starts suspended, as Kueue's do; that is
    a hint.
    """
    if not job.uses_ssh or not job.worker:
        return
    is_intel = dialect_of(job) is INTEL_MPI
    has_no_retry = job.run_policy.backoff_limit == 0
    if not (is_intel or has_no_retry or job.waits_for_workers) or not _launches_at_once(job):
        return
    policy_at = job.path_of("waits_for_workers")
    if job.waits_for_workers:
        if job.waits_for_workers is True and _starts_suspended(job):
            yield Problem(
                policy_at,
                "this has no effect on a job that starts suspended",
                "wait for the workers in the launcher's script",
                severity=Severity.HINT,
            )
        return
    cause = "is not tried again" if has_no_retry else "Intel MPI does not wait for them"
    yield Problem(
        job.path_of("backoff_limit" if has_no_retry else "implementation"),
        f"mpirun starts before the workers are up, and {cause}",
        "wait for the workers in the launcher's script"
        if _starts_suspended(job)
        else "set launcherCreationPolicy: WaitForWorkersReady",
        because=(policy_at, (*job.launcher.at, "spec", "initContainers")),
    )


def _launches_at_once(job: Job) -> bool:
    commands = startup_of(job).launcher.commands
    first = next((command for command in commands if command.name not in _INSTANT), None)
    is_direct = first is not None and first.name in LAUNCHERS and not first.doubtful
    return is_direct and not job.launcher.pod.get("initContainers")


@rule("deadline-is-zero", Severity.WARNING)
def deadline_is_zero(job: Job) -> Iterator[Problem]:
    """`activeDeadlineSeconds` is 0, so the job fails as soon as it starts.

    Zero does not mean that there is no deadline. Leaving the field out does.
    """
    if job.run_policy.active_deadline_seconds == 0:
        at = job.path_of("active_deadline_seconds")
        yield Problem(at, "the job has no time to run", "remove the field to have no deadline")
