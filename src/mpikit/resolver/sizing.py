"""The first step: workers, units per worker and slots, each with its reason."""

from collections.abc import Iterator

from mpikit.model.edit import Set
from mpikit.model.errors import InvalidJobError
from mpikit.model.job import Job, Provenance, RoleName, Units
from mpikit.model.resources import amount
from mpikit.model.sizing import Allocation, allocate, lower
from mpikit.model.terms import Term
from mpikit.resolver.resolution import Decision, Resolution, Step


def size(job: Job, units_per_node: Term | None = None) -> Resolution:
    """Lower a job. `units_per_node` is the policy's, and only serves to name the source."""
    lowered = job
    try:
        lowered = lower(job)
        allocation = allocate(lowered)
    except InvalidJobError as error:
        return Resolution(lowered, None, findings=error.findings)
    if lowered is job:
        return Resolution(job, allocation)
    decisions = tuple(_decisions(job, allocation, units_per_node))
    return Resolution(lowered, allocation, decisions, edits=tuple(_settings_spelled_out(job)))


def _decisions(job: Job, allocation: Allocation, term: Term | None) -> Iterator[Decision]:
    workers, units, slots, resource = allocation
    if isinstance(job.sizing, Units) and job.worker:
        total_at = job.path_of("total")
        reason = f"{units} a worker, for the total of {job.sizing.total} {resource}"
        yield Decision(
            Step.SIZING,
            RoleName.WORKER,
            "workers",
            str(workers),
            reason,
            total_at,
            because=total_at,
        )
        if not amount(job.worker.main, "limits", job.sizing.resource):
            at = (*job.worker.main_at, "resources", "limits", job.sizing.resource)
            decision = Decision(Step.SIZING, RoleName.WORKER, "limits", str(units), "", at)
            decision = decision._replace(container=job.worker.main.get("name"), resource=resource)
            yield _with_source_of_units(decision, job, job.sizing, term)
    if job.slots_per_worker is None:
        reason = f"one for each {resource} of a worker" if units else "a worker has no units"
        at = job.path_of("slots_per_worker")
        yield Decision(Step.SIZING, RoleName.WORKER, "slotsPerWorker", str(slots), reason, at)


def _with_source_of_units(
    decision: Decision, job: Job, sizing: Units, term: Term | None
) -> Decision:
    if decision.value != str(sizing.per_node):
        reason = "one node holds the whole total"
        return decision._replace(reason=reason, because=job.path_of("total"))
    if not _is_setting(job, "per_node"):
        return decision._replace(reason="the units per node", because=job.path_of("per_node"))
    if term and term.value == sizing.per_node:
        return decision._replace(reason=term.cite("unitsPerNode"))
    return decision._replace(reason="the units per node of --units-per-node or .mpikit.yaml")


def _settings_spelled_out(job: Job) -> Iterator[Set]:
    """A resolved manifest must not depend on the flags of whoever runs it."""
    if isinstance(job.sizing, Units):
        for field, value in (("per_node", job.sizing.per_node), ("resource", job.sizing.resource)):
            if value is not None and _is_setting(job, field):
                yield Set(job.path_of(field), value)


def _is_setting(job: Job, field: str) -> bool:
    return field in job.origins and job.origins[field].provenance is Provenance.SETTING
