"""From a job and what exists of it, to the writes that come next and the status to report."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from mpikit.controller import pod_states
from mpikit.controller.actions import Action, Create, Delete, Patch
from mpikit.controller.assessment import (
    SUSPENDED,
    assess,
    deadline_of,
    failure,
    later_by,
    replica_counts,
)
from mpikit.controller.edits import asks_to_suspend
from mpikit.controller.intake import EDIT_REFUSED, HELD, Accepted, Rejected
from mpikit.controller.launcher import launcher_actions, pod_overdue_at, stop_launcher
from mpikit.controller.observed import Observed
from mpikit.controller.status import (
    Condition,
    State,
    holds,
    is_finished,
    with_condition,
    with_counts,
    with_state,
)
from mpikit.model.fields import Object, value_at
from mpikit.model.job import RoleName, RunPolicy
from mpikit.model.quantity import Quantity
from mpikit.model.shape import KIND, display_name
from mpikit.pods import objects
from mpikit.pods.blueprint import Blueprint
from mpikit.pods.gang import pod_group

WRITES_PER_TURN = 50
"""A job with thousands of workers takes turns with the others."""

_SPEC_APPLIED = Condition(EDIT_REFUSED, "SpecApplied", "the spec is in effect", holds=False)
_HOLD_LIFTED = Condition(HELD, "HoldLifted", "the job's pods may be created", holds=False)


class Plan(NamedTuple):
    actions: Sequence[Action]
    """In order. The first that is refused stops the rest."""
    status: Object
    alarms: Sequence[Condition] = ()
    """The conditions in `status` that someone should look into."""
    wake_at: datetime | None = None
    """When time alone will change the plan."""


def plan(job: Accepted | Rejected, observed: Observed, now: datetime) -> Plan:
    if is_finished(observed.status):
        return _after_the_end(job, observed, now)
    if isinstance(job, Rejected):
        return _reject(job, observed, now)

    state = assess(job.blueprint, observed, job.hold, now)
    status = _report(state, observed, now)
    alarms = [state] if state.alarming else []
    if is_finished(status):  # Nothing is cleaned up until the outcome is safely stored.
        return Plan((), status, alarms, wake_at=now)
    for remark, lifted in ((job.refused_edit, _SPEC_APPLIED), (job.hold, _HOLD_LIFTED)):
        if remark:
            status = with_condition(status, remark, now)
            alarms.append(remark)
        elif holds(status, lifted.type):
            status = with_condition(status, lifted, now)
    overdue = pod_overdue_at(observed)
    timers = [deadline_of(job.blueprint, status), overdue if overdue and overdue > now else None]
    wake_at = min(filter(None, timers), default=None)
    return Plan(_one_turn(_converge(job, observed, now)), status, alarms, wake_at)


def _reject(job: Rejected, observed: Observed, now: datetime) -> Plan:
    if asks_to_suspend(observed.manifest):  # It is judged again when it is resumed.
        warning = Condition(EDIT_REFUSED, *job, alarming=True)
        status = with_condition(_report(SUSPENDED, observed, now), warning, now)
        return Plan(_one_turn(_wind_down(observed)), status, [warning])
    state = failure(*job)
    return Plan((), _report(state, observed, now), [state], wake_at=now)


def _report(state: Condition, observed: Observed, now: datetime) -> Object:
    status = with_state(observed.status, state, KIND, display_name(observed.manifest), now)
    return with_counts(status, replica_counts(observed))


def _converge(job: Accepted, observed: Observed, now: datetime) -> Iterator[Action]:
    blueprint = job.blueprint
    suspended = bool(blueprint.job.run_policy.suspend)
    if suspended:  # First, so that no other write's refusal keeps the job running.
        yield from _wind_down(observed)
    if job.hold or job.record is None:
        return
    if observed.record or not suspended:  # A job that is created suspended has not started.
        yield from _ensure_data(job.record.as_config_map(blueprint.names), observed.record)
    wanted = set() if suspended else set(blueprint.worker_names)
    if not suspended:
        yield from _delete(pod for name, pod in observed.workers.items() if name not in wanted)

    yield from _ensure_service(blueprint, observed.service)
    running = [name for name in wanted if pod_states.is_running(observed.workers.get(name, {}))]
    yield from _ensure_data(objects.config_map(blueprint, running), observed.config_map)
    if observed.secret is None:
        yield Create(objects.secret(blueprint))
    if not suspended:
        yield from _ensure_pod_group(blueprint, observed.pod_group)
        for index, name in enumerate(blueprint.worker_names):
            if name not in observed.workers:
                yield Create(objects.worker_pod(blueprint, index))
    if not (suspended and observed.launcher):
        yield from launcher_actions(blueprint, observed, now)


def _wind_down(observed: Observed) -> Iterator[Action]:
    """mpirun goes first. If it saw its workers go, it would fail and use up a retry."""
    yield from stop_launcher(observed)
    if observed.launcher_pod is None or pod_states.is_terminating(observed.launcher_pod):
        yield from _delete([*observed.workers.values(), observed.pod_group])


def _after_the_end(job: Accepted | Rejected, observed: Observed, now: datetime) -> Plan:
    status = with_counts(observed.status, replica_counts(observed))
    policy = (
        job.blueprint.job.run_policy if isinstance(job, Accepted) else _cleanup_as_written(observed)
    )
    expiry = later_by(status.get("completionTime"), policy.ttl_seconds_after_finished)
    workers = observed.workers.values()
    if expiry and expiry <= now:
        return Plan(_one_turn(_delete([*workers, observed.pod_group, observed.launcher])), status)

    doomed: list[Object | None] = []
    never_launched = RoleName.LAUNCHER not in status["replicaStatuses"]
    if policy.clean_pod_policy == "All":
        doomed = [*workers, observed.pod_group]
    elif policy.clean_pod_policy == "Running" or never_launched:  # Idle workers hold their nodes.
        doomed = [*(pod for pod in workers if not pod_states.has_ended(pod)), observed.pod_group]
    stopping = stop_launcher(observed) if holds(status, State.FAILED) else ()
    return Plan(_one_turn(chain(stopping, _delete(doomed))), status, wake_at=expiry)


def _cleanup_as_written(observed: Observed) -> RunPolicy:
    """A rejected job has pods if it was taken over, or lost its record, while it ran."""
    written = value_at(observed.manifest, ("spec", "runPolicy"))
    return RunPolicy(
        clean_pod_policy=value_at(written, ("cleanPodPolicy",)) or "None",
        ttl_seconds_after_finished=value_at(written, ("ttlSecondsAfterFinished",)),
    )


def _ensure_data(wanted: Object, existing: Object | None) -> Iterator[Action]:
    if existing is None:
        yield Create(wanted)
    elif not wanted["data"].items() <= (existing.get("data") or {}).items():
        yield Patch(existing, {"data": wanted["data"]})


def _ensure_service(blueprint: Blueprint, existing: Object | None) -> Iterator[Action]:
    wanted = objects.service(blueprint)
    if existing is None:
        yield Create(wanted)
        return
    spec = {key: wanted["spec"].get(key) for key in ("selector", "publishNotReadyAddresses")}
    if changes := _difference(existing["spec"], spec):
        yield Patch(existing, {"spec": changes})


def _ensure_pod_group(blueprint: Blueprint, existing: Object | None) -> Iterator[Action]:
    """Only the size is kept up: a gang scheduler fills in other fields, and respells amounts."""
    wanted = pod_group(blueprint)
    if wanted is None:
        return
    if existing is None:
        yield Create(wanted)
    elif _size(existing) != _size(wanted):
        size = {key: wanted["spec"].get(key) for key in ("minMember", "minResources")}
        yield Patch(existing, {"spec": _difference(existing.get("spec") or {}, size)})


def _size(group: Object) -> tuple[int, dict[str, Quantity | None]]:
    spec = group.get("spec") or {}
    resources = spec.get("minResources") or {}
    amounts = {name: Quantity.parse_or_none(amount) for name, amount in resources.items()}
    return spec.get("minMember") or 0, amounts


def _difference(old: Object, new: Object) -> Object:
    """Return the merge patch that gives the keys of `new` exactly their values."""
    changes = {}
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            if value != old[key]:
                changes[key] = {**dict.fromkeys(old[key]), **value}
        elif value != old.get(key):
            changes[key] = value
    return changes


def _delete(objects: Iterable[Object | None]) -> Iterator[Action]:
    return (Delete(obj) for obj in objects if obj and not pod_states.is_terminating(obj))


def _one_turn(actions: Iterator[Action]) -> list[Action]:
    return list(islice(actions, WRITES_PER_TURN))
