"""Migrating the jobs of one file."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from mpikit.conversion import Grade
from mpikit.model.context import Part
from mpikit.model.edit import Change
from mpikit.model.errors import InvalidJobError
from mpikit.model.finding import Finding, errors_in
from mpikit.model.shape import Shape, shape_of
from mpikit.operations.analysis import Analysis
from mpikit.operations.checking import analyse, as_shown
from mpikit.operations.configuration import Configuration
from mpikit.operations.job_migration.jobs import MovedJob, migrate_job
from mpikit.operations.migration.in_place import migrate_in_place
from mpikit.operations.migration.notes import remarks_on
from mpikit.operations.migration.results import (
    MigratedFile,
    MigratedJob,
    RemarkKind,
    State,
    remark_on,
)
from mpikit.operations.migration.skips import can_edit, left_alone, skipped_parts
from mpikit.operations.migration.surroundings import stale_mentions
from mpikit.sources import ChartValues, Source, SourceFile, rewrite_sources
from mpikit.text.errors import EditError
from mpikit.text.writing import FileEdit

JobResult: TypeAlias = tuple[MigratedJob, Change | None]
FileResult: TypeAlias = tuple[MigratedFile, FileEdit | None]


class Order(NamedTuple):
    """What the user asked for."""

    target: Shape
    allow_loss: bool = False
    reformat: bool = False
    exact_notes: bool = True
    """Whether to locate the notes that need no attention, which only a report shows."""
    finish: bool = True
    """Whether to edit commands and selectors, or only to say what they need."""
    helm: ChartValues | None = None
    """Given if Helm is to prove each edit to a chart, with these values on top of the chart's."""


def migrate_file(file: SourceFile, configuration: Configuration, order: Order) -> FileResult:
    """Migrate a file on its own, which a kustomization's base cannot be."""
    name = file.content.name
    results = [migrate_source(source, configuration, order, name) for source in file.sources]
    migrated, edit = with_results(file, results, order)
    if edit and order.helm and any(source.variants for source in file.sources):
        from mpikit.operations.migration.helm_proof import prove_with_helm

        move = partial(_moved, configuration, order, name)
        try:
            prove_with_helm(edit, configuration.charts, order.helm, move)
        except EditError as error:
            return migrated.not_written(error), None
    return migrated, edit


def migrate_source(
    source: Source, configuration: Configuration, order: Order, file: str
) -> JobResult:
    if not can_edit(source):
        return left_alone(source, order.target), None
    move = partial(_moved, configuration, order, file)
    try:
        if all(shape_of(job.manifest) is order.target for job in source.each_variant()):
            _require_its_own_shape(analyse(source, configuration))
            return MigratedJob.of(source, State.CURRENT), None
        change, notes = migrate_in_place(source, configuration, move, finish=order.finish)
    except InvalidJobError as error:
        return refused(source, error.findings, file), None
    except EditError as error:
        job = MigratedJob.of(source, State.MIGRATED)
        return MigratedFile(file, [job]).not_written(error).jobs[0], None
    shown = (pair for pair in notes if order.exact_notes or pair[1].grade is not Grade.EXACT)
    remarks = [remark for job, note in shown for remark in remarks_on(job, [note])]
    return MigratedJob.of(source, State.MIGRATED, remarks), change


def _moved(
    configuration: Configuration, order: Order, file: str, source: Source, finish: bool
) -> MovedJob | None:
    """Return None for a job that is current. Raises `InvalidJobError`."""
    analysis = analyse(source, configuration)
    if analysis.shape is order.target:
        return None
    return migrate_job(analysis, order.target, file, order.allow_loss, finish=finish)


def refused(source: Source, findings: Sequence[Finding], file: str) -> MigratedJob:
    """An example on a page or in a test may be wrong on purpose, so it is only skipped."""
    is_example = source.context.example
    state = State.SKIPPED if is_example else State.REFUSED
    kind = RemarkKind.SKIPPED if is_example else RemarkKind.REFUSED
    if source.context.part is Part.NAMED_LIKE_A_PATCH:
        advice = "if this is a patch, migrate it together with the kustomization that names it"
        findings = [each._replace(hint=f"{each.hint}; {advice}") for each in findings]
    remarks = (remark_on(as_shown(finding, source), kind, file) for finding in findings)
    return MigratedJob.of(source, state, list(dict.fromkeys(remarks)))


def with_results(file: SourceFile, results: Sequence[JobResult], order: Order) -> FileResult:
    """`results` has one for each of the file's sources."""
    name = file.content.name
    # Where some of the text is broken, a job may be longer than what was read of it.
    if errors := errors_in(file.findings):
        remarks = [remark_on(error, RemarkKind.REFUSED, name) for error in errors]
        return MigratedFile(name, [MigratedJob(State.REFUSED, remarks)]), None
    jobs = _with_warnings([job for job, _ in results], file)
    migrated = MigratedFile(name, [*jobs, *skipped_parts(file, order.target)])
    changes = [(old, new) for old, (_, new) in zip(file.sources, results, strict=True) if new]
    if not changes:
        return migrated, None
    try:
        edit = FileEdit(file.content, rewrite_sources(file, changes, order.reformat))
    except EditError as error:
        return migrated.not_written(error), None
    if order.target is Shape.V2BETA1 and (
        stale := list(stale_mentions(edit, [c for _, c in changes]))
    ):
        migrated = migrated.with_remarks(stale)
    return migrated, edit


def _require_its_own_shape(analysis: Analysis) -> None:
    """A job of which only the header was changed is not current. Deeper faults are lint's."""
    if faults := list(filter(_is_about_shape, errors_in(analysis.checked.findings))):
        raise InvalidJobError(*faults)


def _is_about_shape(finding: Finding) -> bool:
    return finding.path[:-1] == ("spec",) or finding.path == ("apiVersion",)


def _with_warnings(jobs: list[MigratedJob], file: SourceFile) -> list[MigratedJob]:
    """Add what the reader doubts, such as a key that is given twice, to its migrated job."""
    warnings = defaultdict(list)
    for finding in file.findings:
        warnings[finding.job].append(remark_on(finding, RemarkKind.REVIEW, file.content.name))
    return [
        job._replace(remarks=[*job.remarks, *warnings.pop(job.name, ())])
        if job.state is State.MIGRATED
        else job
        for job in jobs
    ]
