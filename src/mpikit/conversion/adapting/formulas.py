"""Spelling out a job's size where placeholders stand for its numbers.

Each formula gives what `model.sizing` works out, for every value that the old operator accepted.
"""

from mpikit.conversion.crossing import Crossing
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, exists, value_at, with_value
from mpikit.model.finding import Finding, Severity
from mpikit.model.formulas import Formula, calculate, part_of
from mpikit.model.job import Job, Replicas, Role, Units
from mpikit.model.placeholder import Placeholder, has_hole, has_placeholder
from mpikit.model.quantity import Quantity
from mpikit.model.sizing import UNKNOWN_VALUE, units_per_node_unknown, written_limit

_WORKERS = Formula(
    "max 1 (div {0} {1})", "[1, {0} // {1}] | max", "{0} > {1} ? {0} / {1} : 1", "max(1, {0} / {1})"
)
_UNITS = Formula("min {0} {1}", "[{0}, {1}] | min", "{0} < {1} ? {0} : {1}", "min({0}, {1})")
_SLOTS = Formula(
    "max 1 (min {0} {1})",
    "[1, [{0}, {1}] | min] | max",
    "{0} < 1 ? 1 : {0} < {1} ? {0} : {1}",
    "max(1, min({0}, {1}))",
)
_AT_LEAST_ONE = Formula("max 1 {0}", "[1, {0}] | max", "{0} < 1 ? 1 : {0}", "max(1, {0})")


def lower_placeholders(job: Job, crossing: Crossing) -> Job | None:
    """Return None if the size rests on no placeholder. Raises `InvalidJobError`."""
    worker, sizing = job.worker, job.sizing
    if worker is None or sizing.resource is None:
        return None
    limit = written_limit(worker, sizing.resource)
    if isinstance(sizing, Units):
        is_open = any(map(has_placeholder, (sizing.total, limit or sizing.per_node)))
        return _with_workers(job, worker, sizing, crossing) if is_open else None
    if job.slots_per_worker is None and has_placeholder(limit):
        return _with_slots(job, worker, sizing.resource, crossing)
    if job.slots_per_worker is None and limit is None:
        _note_unknown_limits(worker, sizing.resource, crossing)
    return None


def _with_slots(job: Job, worker: Role, resource: str, crossing: Crossing) -> Job:
    keys, limit = ("resources", "limits", resource), written_limit(worker, resource)
    known = max(end for end in range(len(keys) + 1) if exists(worker.main, keys[:end]))
    term = part_of(limit, keys[known:]) if keys[known:] else limit
    slots = term and calculate(_AT_LEAST_ONE, term)
    if not slots:
        subject = f"the limit for {resource} in {limit}" if keys[known:] else limit
        edit = f"slotsPerWorker: {_AT_LEAST_ONE.for_people.format(subject)}"
        raise _refusal(limit, (*worker.main_at, *keys[:known]), edit)
    message = "slotsPerWorker is spelled out, since it no longer follows the worker's limit"
    crossing.exact("sizing", job.path_of("workers"), message)
    return job._replace(slots_per_worker=slots)


def _with_workers(job: Job, worker: Role, sizing: Units, crossing: Crossing) -> Job:
    at, total, resource = job.path_of("total"), sizing.total, sizing.resource
    limit_at = (*worker.main_path, "resources", "limits", resource)
    limit = written_limit(worker, resource)
    if limit and not exists(worker.template, limit_at):
        raise _refusal(limit, at, f"the workers' replicas, and their limit for {resource}")
    amount = Quantity.parse_or_none(limit)
    per_node = (amount.whole if amount is not None else limit) or sizing.per_node
    if not per_node:
        raise units_per_node_unknown(job, sizing)
    formulas = (_WORKERS, _UNITS, _SLOTS)
    workers, units, slots = (calculate(each, total, per_node) for each in formulas)
    if not (workers and units and slots):
        workers, units, slots = (each.for_people.format(total, per_node) for each in formulas)
        edit = f"the workers' replicas: {workers}, their limit {resource}: {units}"
        unknown = total if isinstance(total, str) else str(per_node)
        raise _refusal(unknown, at, f"{edit}, and slotsPerWorker: {slots}")
    crossing.exact("sizing", at, f"the total of {total} {resource} is now {workers} x {units}")
    if not limit:
        worker = worker._replace(template=with_value(worker.template, limit_at, units))
    return job._replace(
        sizing=Replicas(workers, resource),
        slots_per_worker=slots if job.slots_per_worker is None else job.slots_per_worker,
        worker=worker,
        origins={**job.origins, "workers": job.origins["total"]},
    )


def _note_unknown_limits(worker: Role, resource: str, crossing: Crossing) -> None:
    for key in filter(has_hole, value_at(worker.main, ("resources", "limits")) or ()):
        crossing.review(
            "sizing",
            (*worker.main_at, "resources", "limits", key),
            f"the slots followed the limit for {resource}, and this line may give that limit",
            "if it does, set slotsPerWorker to the same value",
        )


def _refusal(unknown: Placeholder, at: FieldPath, edit: str) -> InvalidJobError:
    message = f"the size of the job depends on {unknown}, which is not filled in yet"
    hint = f"substitute it first, as with envsubst; or work out and write {edit}"
    return InvalidJobError(Finding(UNKNOWN_VALUE, Severity.ERROR, message, hint, at))
