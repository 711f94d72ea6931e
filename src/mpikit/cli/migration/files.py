"""Migrating one file. Whatever goes wrong with it is an outcome, so the others go on."""

from collections import defaultdict
from typing import NamedTuple

from mpikit.cli.inputs import Input
from mpikit.cli.migration.jobs import changes_to, convert_job, errors_in, notes_of
from mpikit.cli.migration.kustomize import stale_references
from mpikit.cli.migration.outcome import FileOutcome, JobOutcome, Kind, Remark, State, remark_on
from mpikit.cli.migration.pods import pod_faults
from mpikit.cli.migration.skips import can_edit, left_alone, skipped_parts
from mpikit.cli.options import Context
from mpikit.conversion import Conversion, validate
from mpikit.manifests import Manifest, ManifestFile, is_kustomization
from mpikit.manifests.editing import Boundary, EditError, rewrite, unified_diff, write_source
from mpikit.model.errors import InvalidJobError
from mpikit.model.finding import Finding
from mpikit.model.shape import Shape, display_name, shape_of


class Order(NamedTuple):
    """What the user asked for."""

    target: Shape
    context: Context
    boundary: Boundary
    write: bool
    diff: bool
    report: bool
    allow_loss: bool
    reformat: bool


def migrate_file(order: Order, given: Input) -> FileOutcome:
    file = given.read()
    patches = stale_references(given.name, order.target) if is_kustomization(given.name) else []
    # Where some of the text is broken, a job may be longer than what was read of it.
    if errors := errors_in(file.findings):
        remarks = [remark_on(error, Kind.REFUSED, given.name) for error in errors]
        return FileOutcome(given.name, [JobOutcome(State.REFUSED, remarks)], patches=patches)
    results = [_migrate_job(order, job, given.name) for job in file.manifests]
    jobs = _with_warnings([outcome for outcome, _ in results], file)
    jobs += skipped_parts(file, order.target)
    converted = [(job, new) for job, (_, new) in zip(file.manifests, results, strict=True) if new]
    try:
        diff = _apply(order, file, converted) if converted else ""
    except EditError as error:
        diff, jobs = "", [_not_written(job, error) for job in jobs]
    return FileOutcome(given.name, jobs, diff, patches)


def _migrate_job(order: Order, job: Manifest, file: str) -> tuple[JobOutcome, Conversion | None]:
    if not can_edit(job):
        return left_alone(job, order.target), None
    name, shape = display_name(job.data), shape_of(job.data)
    try:
        if shape is order.target:
            _check_layout(job, order.context)
            return JobOutcome(State.CURRENT, (), name, shape), None
        conversion = convert_job(job, order.target, order.context, leftovers=False)
        _check_pods(job, conversion, order.context, file)
    except InvalidJobError as error:
        remarks = (remark_on(job.located(f), Kind.REFUSED, file) for f in error.findings)
        return JobOutcome(State.REFUSED, list(dict.fromkeys(remarks)), name, shape), None
    notes = notes_of(job, conversion, exact=order.report)
    losses = [_unwanted(note) for note in notes if note.kind is Kind.LOSSY]
    if losses and not order.allow_loss:
        return JobOutcome(State.REFUSED, losses, name, shape), None
    return JobOutcome(State.MIGRATED, notes, name, shape), conversion


def _check_layout(job: Manifest, context: Context) -> None:
    """A job of which only the header was changed is not current. Deeper faults are lint's."""
    findings = errors_in(validate(job.data, context.settings_for(job.data)).findings)
    if faults := [finding for finding in findings if _is_about_layout(finding)]:
        raise InvalidJobError(*faults)


def _check_pods(job: Manifest, conversion: Conversion, context: Context, file: str) -> None:
    ignored = context.configuration.rules_ignored_in(file).union(context.configuration.ignore)
    if faults := pod_faults(job.data, conversion, context.settings_for(job.data), ignored):
        raise InvalidJobError(*faults)


def _is_about_layout(finding: Finding) -> bool:
    return finding.path[:-1] == ("spec",) or finding.path == ("apiVersion",)


def _unwanted(loss: Remark) -> Remark:
    advice = "--allow-loss migrates it all the same"
    return loss._replace(kind=Kind.REFUSED, hint=f"{loss.hint}; {advice}" if loss.hint else advice)


def _with_warnings(jobs: list[JobOutcome], file: ManifestFile) -> list[JobOutcome]:
    """Add what the reader doubts, such as a key that is given twice, to its migrated job."""
    warnings = defaultdict(list)
    for finding in file.findings:
        warnings[finding.job].append(remark_on(finding, Kind.REVIEW, file.source.name))
    return [
        job._replace(remarks=[*job.remarks, *warnings.pop(job.name, ())])
        if job.state is State.MIGRATED
        else job
        for job in jobs
    ]


def _apply(order: Order, file: ManifestFile, converted: list[tuple[Manifest, Conversion]]) -> str:
    source = file.source
    order.boundary.check(source.name)
    text = rewrite(source, changes_to(file, converted), order.reformat, file.documents)
    if order.write:
        write_source(source, text)
    return unified_diff(source, text) if order.diff else ""


def _not_written(job: JobOutcome, error: EditError) -> JobOutcome:
    if job.state is not State.MIGRATED:
        return job
    remark = Remark(
        Kind.REFUSED, "not-written", error.reason, error.hint, error.file, error.line, job.name
    )
    return job._replace(state=State.REFUSED, remarks=[remark])
