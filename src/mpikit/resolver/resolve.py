"""The resolver's steps, in their order."""

from collections.abc import Iterator, Mapping, Sequence

from mpikit.model.admission import refusals
from mpikit.model.edit import Set
from mpikit.model.fields import with_value
from mpikit.model.finding import Finding
from mpikit.model.job import Job, Role, RoleName
from mpikit.model.sizing import Allocation, allocate
from mpikit.model.terms import Terms
from mpikit.resolver import clamps
from mpikit.resolver.bounds import judge_container, judge_pod
from mpikit.resolver.defaults import fill_defaults
from mpikit.resolver.job_bounds import judge_job
from mpikit.resolver.overrides import (
    Override,
    annotated,
    annotation_update,
    apply_override,
    obstacle,
)
from mpikit.resolver.resolution import Resolution
from mpikit.resolver.sheet import Sheet
from mpikit.resolver.sizing import size
from mpikit.resolver.write_back import write_back


def resolve(
    job: Job,
    terms: Mapping[RoleName, Terms],
    overrides: Sequence[Override] = (),
    placeholders: bool = False,
) -> Resolution:
    """Work out what each container gets. The Worker's terms also speak for the whole job."""
    whole = terms[RoleName.WORKER]
    sized = size(job, whole.get("processing", "unitsPerNode"))
    sheets = {
        role.name: [Sheet(sized, role, at, container) for at, container in role.containers()]
        for role in sized.job.roles
    }
    mains = {role: sheet for role in sheets for sheet in sheets[role] if sheet.is_main}
    stored, unusable = annotated(job, placeholders)
    findings = [*sized.findings, *unusable, *_override(job, mains, [*stored, *overrides])]

    resolved = sized.job
    for role in sized.job.roles:
        for sheet in sheets[role.name]:
            findings += _resolve_container(sheet, terms[role.name])
        role = _with_changes(role, sheets[role.name])
        findings += judge_pod(role, sheets[role.name], terms[role.name])
        findings += _refusals(role, sheets[role.name])
        resolved = resolved.with_role(role)
    findings += judge_job(resolved, sheets, whole)

    allocation = sized.allocation and allocate(resolved)
    edits, unwritable = write_back(resolved, sheets)
    decisions = (each for role in sheets.values() for sheet in role for each in sheet.decisions)
    return Resolution(
        resolved,
        allocation,
        (*sized.decisions, *decisions),
        tuple(dict.fromkeys(findings)),
        (
            *sized.edits,
            *edits,
            *_kept_slots(job, allocation),
            *annotation_update(stored, mains),
        ),
        tuple(unwritable),
    )


def _override(
    job: Job, mains: Mapping[RoleName, Sheet], overrides: list[Override]
) -> Iterator[Finding]:
    for override in overrides:
        main = mains.get(override.role)
        if finding := obstacle(override, job, main):
            yield finding
        elif main:
            apply_override(override, main)


def _resolve_container(sheet: Sheet, terms: Terms) -> list[Finding]:
    # Bounds come before defaults so that a limit which copies a request is not clamped as well.
    if terms.clamps:
        clamps.clamp_to_bounds(sheet, terms)
    fill_defaults(sheet, terms)
    if terms.clamps:
        clamps.clamp_requests_to_limits(sheet)
        clamps.clamp_ratios(sheet, terms)
    return [*sheet.findings, *judge_container(sheet, terms)]


def _with_changes(role: Role, sheets: list[Sheet]) -> Role:
    template = role.template
    for sheet in sheets:
        for path, amount in sheet.changes().items():
            template = with_value(template, path[len(role.at) :], str(amount))
    return role if template is role.template else role._replace(template=template)


def _refusals(role: Role, sheets: list[Sheet]) -> Iterator[Finding]:
    """Where the refused value is not the one in the file, say where it came from."""
    reasons = {each.path: each for sheet in sheets for each in sheet.decisions}
    for finding in refusals(role):
        for path in (finding.path, *finding.because):
            if decision := reasons.get(path):
                note = f" (the {decision.field[:-1]}: {decision.reason})"
                finding = finding._replace(message=finding.message + note)
        yield finding


def _kept_slots(job: Job, allocation: Allocation | None) -> Iterator[Set]:
    """Slots that follow a worker's units would move on the next run, if the units were changed."""
    if allocation is None or job.slots_per_worker is not None:
        return
    if allocation.slots_per_worker != max(allocation.units_per_worker, 1):
        yield Set(job.path_of("slots_per_worker"), allocation.slots_per_worker)
