"""What pods say about themselves, for a job of any kind: are they running, and if not, why."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mpikit.controller.status import Condition, Counts, State, find_condition, holds
from mpikit.model.fields import Object, value_at


class Wait(NamedTuple):
    """Why one pod is not running yet."""

    reason: str
    detail: str = ""
    alarming: bool = False


NOT_CREATED = Wait("NotCreated")
_ROUTINE = ("ContainerCreating", "PodInitializing")


def phase(pod: Object) -> str:
    return value_at(pod, ("status", "phase")) or "Pending"


def is_terminating(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def has_ended(pod: Object) -> bool:
    return phase(pod) in ("Succeeded", "Failed")


def is_running(pod: Object) -> bool:
    return phase(pod) == "Running" and not is_terminating(pod)


def is_ready(pod: Object) -> bool:
    return is_running(pod) and holds(pod["status"], "Ready")


def is_crash_looping(pod: Object) -> bool:
    wait = wait_of(pod)
    return wait is not None and wait.reason == "CrashLoopBackOff"


def has_failed_once(pod: Object) -> bool:
    """Tell whether a pod has failed, or has had a container fail and restart."""
    earlier = (value_at(each, ("lastState", "terminated", "exitCode")) for each in _containers(pod))
    return phase(pod) == "Failed" or any(earlier)


def count(pods: Iterable[Object]) -> Counts:
    phases = Counter(phase(pod) for pod in pods if not is_terminating(pod))
    return Counts(phases["Running"], phases["Succeeded"], phases["Failed"])


def wait_of(pod: Object) -> Wait | None:
    """Return what a pod waits for; None once it runs or has ended."""
    if is_terminating(pod):
        return Wait("Terminating")
    if has_ended(pod):
        return None
    scheduled = find_condition(pod.get("status") or {}, "PodScheduled")
    if scheduled.get("status") == "False":
        reason = scheduled.get("reason") or "Unschedulable"
        return Wait(reason, scheduled.get("message") or "", reason != "SchedulingGated")
    waits = [
        Wait(reason, container["state"]["waiting"].get("message") or "", reason not in _ROUTINE)
        for container in _containers(pod)
        if (reason := value_at(container, ("state", "waiting", "reason")))
    ]
    if waits:
        return max(waits, key=lambda wait: wait.alarming)
    if phase(pod) == "Running":
        return None
    return Wait("Starting" if scheduled else "NotScheduled")


def pending(waits: Sequence[Wait], total: int) -> Condition:
    """Say how many pods wait and why. The first alarming reason, or the commonest, leads."""
    numbers = Counter(wait.reason for wait in waits)
    examples = {wait.reason: wait for wait in reversed(waits)}.values()
    ranked = sorted(examples, key=lambda w: (not w.alarming, -numbers[w.reason], w.reason))
    causes = "; ".join(
        f"{numbers[reason]} {reason}" + (f" ({detail})" if detail else "")
        for reason, detail, _ in ranked
    )
    message = f"{len(waits)} of {total} pods {'is' if len(waits) == 1 else 'are'} waiting: {causes}"
    return Condition(State.PENDING, ranked[0].reason, message, alarming=ranked[0].alarming)


def ending_of(pod: Object) -> str:
    """Tell how a pod ended, as in `pod pi-worker-0 exited with code 137 (OOMKilled)`."""
    name, status = pod["metadata"]["name"], pod.get("status") or {}
    if status.get("reason"):
        return f"pod {name} ended as {status['reason']}: {status.get('message', '')}".rstrip(": ")
    exits = list(filter(None, map(_latest_exit, _containers(pod))))
    if not exits:
        return f"pod {name} {phase(pod).lower()}"
    worst = max(exits, key=lambda ended: ended.get("exitCode") != 0)
    reason = worst.get("reason")
    cause = "" if reason in (None, "Error", "Completed") else f" ({reason})"
    return f"pod {name} exited with code {worst.get('exitCode')}{cause}"


def _latest_exit(container: Object) -> Object | None:
    exits = (value_at(container, (key, "terminated")) for key in ("state", "lastState"))
    return next(filter(None, exits), None)


def _containers(pod: Object) -> list[Object]:
    return [
        container
        for key in ("initContainerStatuses", "containerStatuses")
        for container in value_at(pod, ("status", key)) or ()
    ]
