"""Which state an MPIJob is in, judged from its launcher and its workers."""

from datetime import datetime, timedelta

from mpikit.controller import pod_states
from mpikit.controller.observed import Observed
from mpikit.controller.pod_states import Wait
from mpikit.controller.status import Condition, Counts, State, holds
from mpikit.model.fields import Json, Object, value_at
from mpikit.model.job import RoleName
from mpikit.pods.blueprint import Blueprint

SUSPENDED = Condition(State.SUSPENDED, "MPIJobSuspended", "MPIJob suspended")
_DEADLINE_EXCEEDED = "DeadlineExceeded"
_CENTURY = 100 * 365 * 86_400


def failure(reason: str, message: str) -> Condition:
    return Condition(State.FAILED, reason, message, alarming=True)


def assess(
    blueprint: Blueprint, observed: Observed, hold: Condition | None, now: datetime
) -> Condition:
    title = f"MPIJob {blueprint.names.namespace}/{blueprint.names.job}"
    if observed.launcher_success:
        return Condition(State.SUCCEEDED, "MPIJobSucceeded", f"{title} successfully completed.")
    if failed := _failure(blueprint, observed, now):
        return failed
    if blueprint.job.run_policy.suspend:
        return SUSPENDED

    waits = [wait for wait in _waits(blueprint, observed, hold) if wait]
    if _is_between_attempts(observed) and not observed.refusal:
        message = f"the launcher will run again{_last_words(observed)}"
        return Condition(State.RESTARTING, "MPIJobRestarting", message, alarming=True)
    if waits:
        return pod_states.pending(waits, blueprint.workers + 1)
    if ended := _ended_workers(blueprint, observed):  # The launcher's exit decides the outcome.
        message = _workers_lost(blueprint, ended)
        return Condition(State.RUNNING, "WorkerStopped", message, holds=False, alarming=True)
    return Condition(State.RUNNING, "MPIJobRunning", f"{title} is running.")


def replica_counts(observed: Observed) -> dict[str, Counts]:
    counts: dict[str, Counts] = {RoleName.WORKER: pod_states.count(observed.workers.values())}
    if observed.launcher:
        counts[RoleName.LAUNCHER] = Counts(
            active=0
            if observed.launcher_success
            else pod_states.count(observed.launcher_pods).active,
            succeeded=1 if observed.launcher_success else 0,
            failed=observed.earlier_failures + observed.launcher_status.get("failed", 0),
        )
    elif (last := observed.reported_launcher) is not None:  # Kueue waits until none is active.
        counts[RoleName.LAUNCHER] = Counts(0, last.get("succeeded", 0), last.get("failed", 0))
    return counts


def deadline_of(blueprint: Blueprint, status: Object) -> datetime | None:
    """The deadline counts from the job's start or its last resumption, waiting included."""
    if blueprint.job.run_policy.suspend or holds(status, State.SUSPENDED):
        return None
    return later_by(status.get("startTime"), blueprint.job.run_policy.active_deadline_seconds)


def later_by(start: str | None, seconds: Json) -> datetime | None:
    if start is None or not isinstance(seconds, int):
        return None
    return datetime.fromisoformat(start) + timedelta(seconds=min(seconds, _CENTURY))


def _failure(blueprint: Blueprint, observed: Observed, now: datetime) -> Condition | None:
    launcher = observed.launcher_failure or {}
    failed_at = later_by(launcher.get("lastTransitionTime"), 0) or now
    deadline = deadline_of(blueprint, observed.status)
    if deadline and deadline <= failed_at:
        return failure(_DEADLINE_EXCEEDED, "Job was active longer than specified deadline")
    if launcher:
        reason = launcher.get("reason") or "MPIJobFailed"
        detail = "" if reason == _DEADLINE_EXCEEDED else _last_words(observed)
        return failure(reason, (launcher.get("message") or "the launcher failed") + detail)
    if blueprint.job.run_policy.suspend:
        return None

    ended = _ended_workers(blueprint, observed)
    if evicted := [pod for pod in ended if value_at(pod, ("status", "reason")) == "Evicted"]:
        message = f"{len(evicted)}/{blueprint.workers} workers are evicted"
        return failure("MPIJobEvicted", f"{message}: {pod_states.ending_of(evicted[0])}")
    if not observed.launcher_is_released:
        if ended and blueprint.job.waits_for_workers:  # The launcher would wait for ever.
            return failure("WorkerStopped", _workers_lost(blueprint, ended))
        if observed.refusal and observed.refusal.is_final:
            return failure(observed.refusal.reason, observed.refusal.message)
    return None


def _waits(blueprint: Blueprint, observed: Observed, hold: Condition | None) -> list[Wait | None]:
    absent = Wait(hold.reason, hold.message) if hold else pod_states.NOT_CREATED
    if observed.refusal:
        absent = Wait(observed.refusal.reason, observed.refusal.message, alarming=True)
    workers = [observed.workers.get(name) for name in blueprint.worker_names]
    waits = [pod_states.wait_of(pod) if pod else absent for pod in workers]
    if observed.launcher_pod:
        return [*waits, pod_states.wait_of(observed.launcher_pod)]
    awaits_workers = blueprint.job.waits_for_workers and not observed.launcher_is_released
    if awaits_workers and not all(pod and pod_states.is_ready(pod) for pod in workers):
        return [*waits, Wait("WaitingForWorkers")]
    if observed.launcher_is_released and observed.launcher_pods and not observed.refusal:
        return waits  # An attempt has just ended, and its Job is about to say what that means.
    return [*waits, absent]


def _is_between_attempts(observed: Observed) -> bool:
    """Under `OnFailure` the kubelet retries in the same pod; under `Never` a new pod does."""
    if not observed.launcher_is_released:
        return False
    if observed.launcher_pod:
        return pod_states.is_crash_looping(observed.launcher_pod)
    has_only_failed = all(pod_states.phase(pod) == "Failed" for pod in observed.launcher_pods)
    return has_only_failed and bool(observed.launcher_status.get("failed"))


def _ended_workers(blueprint: Blueprint, observed: Observed) -> list[Object]:
    """A pod that ends because it is being deleted will be replaced, and does not count."""
    found = filter(None, map(observed.workers.get, blueprint.worker_names))
    return [
        pod for pod in found if pod_states.has_ended(pod) and not pod_states.is_terminating(pod)
    ]


def _workers_lost(blueprint: Blueprint, ended: list[Object]) -> str:
    return f"{len(ended)} of {blueprint.workers} workers stopped: {pod_states.ending_of(ended[0])}"


def _last_words(observed: Observed) -> str:
    failed = [pod for pod in observed.launcher_pods if pod_states.has_failed_once(pod)]
    return f": {pod_states.ending_of(failed[-1])}" if failed else ""
