"""Kubeflow's common JobStatus, for a job of any kind: conditions, counts and times.

A job is in one state at a time. That state's condition comes last, where kubectl's columns
and Kubeflow's clients look for it.
"""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from mpikit.model.fields import Object
from mpikit.model.wording import shortened

CREATED = "Created"
LONGEST_MESSAGE = 1024


class State(StrEnum):
    PENDING = "Pending"
    RUNNING = "Running"
    RESTARTING = "Restarting"
    SUSPENDED = "Suspended"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"


_STATES = frozenset(State)
_FINAL = (State.SUCCEEDED, State.FAILED)


class Condition(NamedTuple):
    type: str
    reason: str
    message: str
    holds: bool = True
    alarming: bool = False
    """Whether someone should look into it."""


class Counts(NamedTuple):
    active: int = 0
    succeeded: int = 0
    failed: int = 0


def holds(status: Object, condition_type: str) -> bool:
    return find_condition(status, condition_type).get("status") == "True"


def find_condition(status: Object, condition_type: str) -> Object:
    conditions = status.get("conditions") or ()
    return next((entry for entry in conditions if entry.get("type") == condition_type), {})


def is_finished(status: Object) -> bool:
    return any(holds(status, state) for state in _FINAL)


def state_of(status: Object) -> State | None:
    return next((state for state in reversed(State) if holds(status, state)), None)


def with_state(status: Object, state: Condition, kind: str, job: str, now: datetime) -> Object:
    """Return `status` in a new state, unless it is finished: an outcome never changes."""
    if is_finished(status):
        return status
    if not holds(status, CREATED):
        created = Condition(CREATED, f"{kind}Created", f"{kind} {job} is created.")
        status = with_condition(status, created, now)
    if state.type != State.SUSPENDED and holds(status, State.SUSPENDED):
        resumed = Condition(State.SUSPENDED, f"{kind}Resumed", f"{kind} resumed", holds=False)
        status = {**with_condition(status, resumed, now), "startTime": timestamp(now)}

    ended = [other for other in State if holds(status, other)]
    if state.type in (State.SUSPENDED, *_FINAL) and not find_condition(status, State.RUNNING):
        ended.append(State.RUNNING)  # Queues wait for Running=False before they reuse the quota.
    for other in ended:
        if other != state.type:
            status = with_condition(status, state._replace(type=other, holds=False), now)

    status = with_condition(status, state, now)
    conditions = sorted(status["conditions"], key=lambda entry: entry["type"] == state.type)
    times = {}
    if state.type != State.SUSPENDED:
        times["startTime"] = status.get("startTime") or timestamp(now)
    if state.type in _FINAL:
        times["completionTime"] = timestamp(now)
    return {**status, "conditions": conditions, **times}


def with_condition(status: Object, condition: Condition, now: datetime) -> Object:
    """Update a condition in place, or add it. Times move only if something else does."""
    old = find_condition(status, condition.type)
    new = {
        "type": str(condition.type),
        "status": str(condition.holds),
        "reason": condition.reason,
        "message": shortened(condition.message, LONGEST_MESSAGE),
    }
    if new.items() <= old.items():
        return status
    since = old.get("lastTransitionTime") if old.get("status") == new["status"] else None
    new |= {"lastUpdateTime": timestamp(now), "lastTransitionTime": since or timestamp(now)}
    conditions = [new if entry is old else entry for entry in status.get("conditions") or ()]
    if not old:
        is_remark = condition.type not in _STATES and conditions
        conditions.insert(len(conditions) - 1 if is_remark else len(conditions), new)
    return {**status, "conditions": conditions}


def with_counts(status: Object, counts: Mapping[str, Counts]) -> Object:
    """Set the counts of the given roles. Other roles keep their last ones."""
    by_role = {
        str(role): {key: number for key, number in numbers._asdict().items() if number}
        for role, numbers in counts.items()
    }
    return {**status, "replicaStatuses": {**(status.get("replicaStatuses") or {}), **by_role}}


def timestamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
