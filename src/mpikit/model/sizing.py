"""From processing units to workers, units per worker and slots."""

from typing import NamedTuple

from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Json, format_path, value_at, with_value
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job, Replicas, Role, Units
from mpikit.model.manual import declare
from mpikit.model.placeholder import Placeholder, has_hole, has_placeholder
from mpikit.model.quantity import Quantity
from mpikit.model.resources import is_accelerator

INVALID_SIZING = declare(
    "invalid-sizing",
    Severity.ERROR,
    """A count of processing units is not a whole number of at least 1.

    The total is divided by what one worker holds, so neither can be zero, negative or a
    fraction.
    """,
)
UNITS_NOT_DIVISIBLE = declare(
    "units-not-divisible",
    Severity.ERROR,
    """The total of processing units does not fill whole nodes.

    A total above one node's worth is spread over equal workers, each a whole node. The
    operator stores a job that leaves a remainder, and never starts it.
    """,
)
UNITS_PER_NODE_UNKNOWN = declare(
    "units-per-node-unknown",
    Severity.HINT,
    """The number of workers depends on a flag of the operator, which mpikit was not told.

    A job that states only a total was divided by the operator's `--gpus-per-node`. mpikit
    never guesses it: pass `--units-per-node`, or set `processing.unitsPerNode` in the policy.

    Until then lint leaves out the checks on size. Under a policy that makes this a warning,
    and for `resolve`, `render` and conversions that need the number it is an error.
    """,
)
UNKNOWN_VALUE = declare(
    "unknown-value",
    Severity.HINT,
    """A placeholder such as `${WORKERS}` stands for a value, so the job was checked in part.

    No rule judges a value that it cannot know. To check the whole job, fill the values in
    first: `envsubst < job.yaml | mpikit lint -`.

    Where the job's size depends on a placeholder, this is a warning under a policy, and an
    error for `resolve` and `render`.
    """,
)


class Allocation(NamedTuple):
    workers: int
    units_per_worker: int
    slots_per_worker: int
    resource: str | None
    """What the units count; None for workers that hold no processing resource."""


def allocate(job: Job) -> Allocation:
    """Size a job, or raise `InvalidJobError` where the manifest does not settle its size."""
    resource = job.sizing.resource or _accelerator(job)
    if isinstance(job.sizing, Units):
        workers, units = _fill_nodes(job, job.sizing)
    else:
        workers = _known(job.sizing.workers, job.path_of("workers"))
        units = _whole_limit(job, resource, needed=job.slots_per_worker is None)
    if job.slots_per_worker is None:
        return Allocation(workers, units, max(units, 1), resource)
    slots = _known(job.slots_per_worker, job.path_of("slots_per_worker"))
    return Allocation(workers, units, slots, resource)


def lower(job: Job) -> Job:
    """Return the same job with its workers, its slots and each worker's units spelled out."""
    if isinstance(job.sizing, Replicas) and job.slots_per_worker is not None:
        return job
    if isinstance(job.sizing, Replicas):  # The number of workers may stay a placeholder.
        units = _whole_limit(job, job.sizing.resource, needed=True)
        return job._replace(slots_per_worker=max(units, 1))

    workers, units = _fill_nodes(job, job.sizing)
    resource, worker = job.sizing.resource, job.worker
    if units and worker and worker.main and not _limit(job, resource, needed=True):
        limit = (*worker.main_path, "resources", "limits", resource)
        worker = worker._replace(template=with_value(worker.template, limit, units))
    origins = dict(job.origins)
    if "total" in origins:
        origins["workers"] = origins["total"]
    return job._replace(
        sizing=Replicas(workers, resource),
        slots_per_worker=max(units, 1) if job.slots_per_worker is None else job.slots_per_worker,
        worker=worker,
        origins=origins,
    )


def _fill_nodes(job: Job, sizing: Units) -> tuple[int, int]:
    """Return the number of workers and the units that each one gets."""
    total_at = job.path_of("total")
    total = _known(sizing.total, total_at)
    if total < 0:
        raise _invalid(INVALID_SIZING, total_at, f"a job cannot run on {total} units", _POSITIVE)
    per_node, per_node_at = _units_per_node(job, sizing, total)
    if total <= per_node:
        return 1, total
    if total % per_node:
        below = total - total % per_node
        raise _invalid(
            UNITS_NOT_DIVISIBLE,
            total_at,
            f"{total} units of {sizing.resource} do not fill whole nodes of {per_node}",
            f"use {below} or {below + per_node}",
            because=(per_node_at,),
        )
    return total // per_node, per_node


_POSITIVE = "use a whole number of at least 1"


def _units_per_node(job: Job, sizing: Units, total: int) -> tuple[int, FieldPath]:
    if limit := _limit(job, sizing.resource, needed=True):
        at = _limit_path(job, sizing.resource)
        if limit.whole is None or limit.whole < 1:
            message = f"a limit of {limit} cannot count the processing units of a worker"
            raise _invalid(INVALID_SIZING, at, message, _POSITIVE)
        return limit.whole, at
    at = job.path_of("per_node")
    if sizing.per_node is None:
        if total <= 1:  # One worker, however large a node is.
            return 1, at
        raise units_per_node_unknown(job, sizing)
    per_node = _known(sizing.per_node, at)
    if per_node < 1:
        raise _invalid(INVALID_SIZING, at, f"a node cannot hold {per_node} units", _POSITIVE)
    return per_node, at


def units_per_node_unknown(job: Job, sizing: Units) -> InvalidJobError:
    at = job.path_of("per_node")
    return _invalid(
        UNITS_PER_NODE_UNKNOWN,
        job.path_of("total"),
        f"the number of workers depends on how many {sizing.resource} a node has, "
        "which was a flag of the operator",
        f"pass --units-per-node, or set {format_path(at)}",
        because=(at,),
    )


def written_limit(role: Role, resource: str) -> Json:
    """Return the main container's limit as written, or the placeholder that hides it."""
    value: Json = role.main
    for key in ("resources", "limits", resource):
        value = value.get(key) if isinstance(value, dict) else value
    return value


def _accelerator(job: Job) -> str | None:
    limits = value_at(job.worker.main, ("resources", "limits")) if job.worker else None
    return next(filter(is_accelerator, limits), None) if isinstance(limits, dict) else None


def _whole_limit(job: Job, resource: str | None, *, needed: bool) -> int:
    limit = _limit(job, resource, needed=needed) if resource else None
    return max(limit.whole or 0, 0) if limit else 0


def _limit(job: Job, resource: str, *, needed: bool) -> Quantity | None:
    written = written_limit(job.worker, resource) if job.worker else None
    if needed and has_placeholder(written):
        raise unknown_value(str(written), _limit_path(job, resource))
    return Quantity.parse_or_none(written)


def _limit_path(job: Job, resource: str) -> FieldPath:
    return (*job.worker.main_at, "resources", "limits", resource) if job.worker else ("spec",)


def _known(value: int | Placeholder, at: FieldPath) -> int:
    if isinstance(value, str):
        raise unknown_value(value, at)
    return value


def unknown_value(
    placeholder: Placeholder, at: FieldPath, subject: str = "the size of the job"
) -> InvalidJobError:
    message = f"{subject} depends on {placeholder}, which is not filled in yet"
    way_out = (
        "write the value out" if has_hole(placeholder) else "substitute it first, as with envsubst"
    )
    return _invalid(UNKNOWN_VALUE, at, message, way_out)


def _invalid(
    rule: str, at: FieldPath, message: str, hint: str, because: tuple[FieldPath, ...] = ()
) -> InvalidJobError:
    return InvalidJobError(Finding(rule, Severity.ERROR, message, hint, at, because=because))
