"""The status of the two early shapes, to and from Kubeflow's common form."""

from collections import Counter

from mpikit.conversion.shapes.spec import present
from mpikit.model.fields import Object, value_at
from mpikit.model.job import RoleName

PHASES = ("Active", "Succeeded", "Failed")

_CONDITIONS = {"Succeeded": "Succeeded", "Failed": "Failed", "Active": "Running"}
_TIMES = ("startTime", "completionTime")


def status_of(manifest: Object) -> Object | None:
    status = manifest.get("status")
    return status if isinstance(status, dict) else None


def without_repeats(common: Object) -> Object:
    """Keep the last condition of each type, which is the key of v2beta1's list."""
    conditions = common.get("conditions")
    if not isinstance(conditions, list):
        return common
    last = {str(value_at(each, ("type",))): index for index, each in enumerate(conditions)}
    return common | {"conditions": [conditions[index] for index in sorted(last.values())]}


def to_common(status: Object, workers: Counter[str]) -> Object:
    """`workers` counts the workers in each phase."""
    phase = status.get("launcherStatus")
    launcher = Counter([phase] if phase in PHASES else [])
    counts = {
        role.value: {name.lower(): phases[name] for name in PHASES if phases[name] > 0}
        for role, phases in ((RoleName.LAUNCHER, launcher), (RoleName.WORKER, workers))
    }
    conditions = [_condition(name, status) for name in launcher]
    return present(
        conditions=conditions or None,
        replicaStatuses={role: count for role, count in counts.items() if count} or None,
        **times(status),
    )


def times(status: Object) -> Object:
    return {key: status[key] for key in _TIMES if key in status}


def launcher_phase(common: Object) -> str | None:
    """Conditions speak first: the counts also show a launcher that failed and is retried."""
    holding = [
        value_at(condition, ("type",))
        for condition in common.get("conditions") or ()
        if value_at(condition, ("status",)) == "True"
    ]
    by_condition = (phase for phase, condition in _CONDITIONS.items() if condition in holding)
    by_count = (phase for phase in PHASES if count(common, RoleName.LAUNCHER, phase))
    return next(by_condition, None) or next(by_count, None)


def count(common: Object, role: RoleName, phase: str) -> int:
    pods = value_at(common, ("replicaStatuses", role.value, phase.lower()))
    return max(pods, 0) if isinstance(pods, int) else 0


def _condition(phase: str, status: Object) -> Object:
    since = status.get("startTime" if phase == "Active" else "completionTime")
    return present(type=_CONDITIONS[phase], status="True", lastTransitionTime=since)
