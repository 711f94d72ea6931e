"""Jobs whose pods wait for each other for ever, or not long enough."""

from collections.abc import Iterator

from mpikit.linting.launch.dialects import INTEL_MPI, LAUNCHERS
from mpikit.linting.launch.pointing import at_word
from mpikit.linting.launch.process import Process, read_process
from mpikit.linting.launch.startup import dialect_of, is_run_by_mpikit, startup_of
from mpikit.linting.launch.waits import endless_waits, has_loop
from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Fix, Set
from mpikit.model.fields import FieldPath, value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job

_INSTANT = frozenset({"set", "cd", "echo", "date", "ulimit", "mkdir", "cat"})
_GANG_SCHEDULERS = ("volcano", "scheduler-plugins", "coscheduling", "kube-batch")
_VOLCANO_QUEUE = ("annotations", "scheduling.volcano.sh/queue-name")
_KUEUE_QUEUE = ("labels", "kueue.x-k8s.io/queue-name")
_KUEUE_TIME_LIMIT = ("labels", "kueue.x-k8s.io/max-exec-time-seconds")


@rule("gang-never-complete", Severity.WARNING)
def gang_never_complete(job: Job) -> Iterator[Problem]:
    """The gang needs more pods than will exist, so none of them is ever scheduled.

    A gang is the workers and the launcher, unless `minAvailable` says otherwise. Under
    `WaitForWorkersReady` the launcher is created only after the workers have started, so it
    cannot be counted; mpikit's controller leaves it out by itself. The operator must run with
    gang scheduling for this to matter.
    """
    workers, policy = job.known_workers, job.run_policy.scheduling_policy
    if not workers or (policy is None and not _names_a_gang_scheduler(job)):
        return
    at = (*job.path_of("scheduling_policy"), "minAvailable")
    members = value_at(policy, ("minAvailable",))
    if isinstance(members, str):
        return
    because = (job.path_of("workers"), at)
    waits = job.uses_ssh and job.waits_for_workers is True and not _cannot_wait(job)
    if waits and is_run_by_mpikit(job):
        return
    if waits and (members is None or members > workers):
        yield Problem(
            job.path_of("waits_for_workers") if members is None else at,
            f"the gang waits for {members or workers + 1} pods, "
            f"but the launcher is created only once the {workers} workers are ready",
            f"set runPolicy.schedulingPolicy.minAvailable to {workers}",
            fix=Fix((Set(at, workers),), safe=False),
            because=(*because, job.path_of("waits_for_workers"), *_suspension(job)),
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


def _cannot_wait(job: Job) -> bool:
    """Upstream's operator gives a suspended job its launcher at once, whatever its policy."""
    is_queued = bool(value_at(job.metadata, _KUEUE_QUEUE))
    return (job.run_policy.suspend is True or is_queued) and not is_run_by_mpikit(job)


def _suspension(job: Job) -> tuple[FieldPath, ...]:
    return job.path_of("suspend"), job.path_of("managed_by")


@rule("launcher-starts-early", Severity.WARNING)
def launcher_starts_early(job: Job) -> Iterator[Problem]:
    """mpirun starts before the workers are up, and is not tried again.

    In v2beta1 the launcher is created with the workers, and fails while their names do not
    resolve. Most jobs get by on retries, but `backoffLimit: 0` allows none, and Intel MPI
    can hang instead of failing. A launcher that does anything slow before mpirun may be
    waiting, and is not reported.

    Under upstream's operator, `WaitForWorkersReady` has no effect on a job that starts
    suspended, as Kueue's do: with no workers yet, all of them count as ready.
    """
    if not job.uses_ssh or not job.worker:
        return
    is_intel = dialect_of(job) is INTEL_MPI
    has_no_retry = job.run_policy.backoff_limit == 0
    if not (is_intel or has_no_retry or job.waits_for_workers) or not _launches_at_once(job):
        return
    policy_at = job.path_of("waits_for_workers")
    if job.waits_for_workers:
        if job.waits_for_workers is True and _cannot_wait(job):
            yield Problem(
                policy_at,
                "the job starts suspended, so its launcher does not wait for the workers",
                "wait for the workers in the launcher's script",
                because=(job.path_of("managed_by"), (*job.launcher.at, "spec", "initContainers")),
            )
        return
    cause = "is not tried again" if has_no_retry else "Intel MPI does not wait for them"
    yield Problem(
        job.path_of("backoff_limit" if has_no_retry else "implementation"),
        f"mpirun starts before the workers are up, and {cause}",
        "wait for the workers in the launcher's script"
        if _cannot_wait(job)
        else "set launcherCreationPolicy: WaitForWorkersReady",
        because=(policy_at, (*job.launcher.at, "spec", "initContainers")),
    )


def _launches_at_once(job: Job) -> bool:
    commands = startup_of(job).launcher.commands
    first = next((command for command in commands if command.name not in _INSTANT), None)
    is_direct = first is not None and first.name in LAUNCHERS and not first.doubtful
    return is_direct and not job.launcher.pod.get("initContainers")


@rule("endless-wait", Severity.WARNING)
def endless_wait(job: Job) -> Iterator[Problem]:
    """The launcher waits in a loop with no limit, and the job has no deadline.

    If one worker never comes up, the loop never ends, and the other workers hold their nodes
    until someone notices. A loop that goes by a count or by the clock, or that runs under
    `timeout` or in the background, is not reported.
    """
    pod, policy = job.launcher.pod, job.run_policy
    if policy.active_deadline_seconds is not None or "activeDeadlineSeconds" in pod:
        return
    for process in _before_the_ranks(job) if job.worker else ():
        keyword = next((w for s in process.untimed_scripts for w in endless_waits(s)), None)
        if keyword and value_at(job.metadata, _KUEUE_TIME_LIMIT) is None:
            deadline_at = job.path_of("active_deadline_seconds")
            yield at_word(
                keyword,
                "this loop may wait for ever, while the workers hold their resources",
                f"set {'.'.join(map(str, deadline_at[1:]))}, or limit the number of tries",
            )._replace(because=(deadline_at,))
            return


def _before_the_ranks(job: Job) -> Iterator[Process]:
    for at, container in job.launcher.containers():
        holds_up = at[-2] == "initContainers" and "restartPolicy" not in container  # No sidecar.
        if holds_up and has_loop(str([container.get("command"), container.get("args")])):
            yield read_process(container, at)
    yield startup_of(job).launcher


@rule("deadline-is-zero", Severity.WARNING)
def deadline_is_zero(job: Job) -> Iterator[Problem]:
    """`activeDeadlineSeconds` is 0, so the job fails as soon as it starts.

    Zero does not mean that there is no deadline. Leaving the field out does.
    """
    if job.run_policy.active_deadline_seconds == 0:
        at = job.path_of("active_deadline_seconds")
        yield Problem(at, "the job has no time to run", "remove the field to have no deadline")
