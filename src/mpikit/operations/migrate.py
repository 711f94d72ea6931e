"""Migrate: rewrite files to another shape. What goes wrong with one does not stop the others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mpikit.conversion import Conversion
from mpikit.model.edit import Change
from mpikit.model.errors import InvalidJobError
from mpikit.model.finding import Finding, errors_in
from mpikit.model.shape import Shape
from mpikit.operations.analysis import Analysis
from mpikit.operations.checking import analyse
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import Input, Mapper
from mpikit.operations.migration.jobs import migrate_job, notes_of
from mpikit.operations.migration.kustomize import stale_references
from mpikit.operations.migration.results import (
    MigratedFile,
    MigratedJob,
    Remark,
    RemarkKind,
    State,
    remark_on,
)
from mpikit.operations.migration.skips import can_edit, left_alone, skipped_parts
from mpikit.sources import Source, SourceFile, is_kustomization, rewrite_sources
from mpikit.text.errors import EditError
from mpikit.text.writing import Destination, FileEdit


class Order(NamedTuple):
    """What the user asked for."""

    target: Shape
    allow_loss: bool = False
    reformat: bool = False
    exact_notes: bool = True
    """Whether to locate the notes that need no attention, which only a report shows."""


def migrate(
    inputs: Sequence[Input],
    configuration: Configuration,
    order: Order,
    destination: Destination,
    mapper: Mapper = map,
) -> Iterator[MigratedFile]:
    """Yield each file once it is done. Only this process writes, so it knows what was written."""
    for file, edit in mapper(partial(_migrate_input, configuration, order), inputs):
        try:
            if edit:
                destination.put(edit)
        except EditError as error:
            file = _not_written(file, error)
        yield file


def migrate_file(
    file: SourceFile, configuration: Configuration, order: Order
) -> tuple[MigratedFile, FileEdit | None]:
    name = file.content.name
    # Where some of the text is broken, a job may be longer than what was read of it.
    if errors := errors_in(file.findings):
        remarks = [remark_on(error, RemarkKind.REFUSED, name) for error in errors]
        return MigratedFile(name, [MigratedJob(State.REFUSED, remarks)]), None
    results = [_migrate_source(source, configuration, order, name) for source in file.sources]
    jobs = _with_warnings([job for job, _ in results], file)
    migrated = MigratedFile(name, [*jobs, *skipped_parts(file, order.target)])
    converted = [(old, new) for old, (_, new) in zip(file.sources, results, strict=True) if new]
    if not converted:
        return migrated, None
    try:
        changes = [(old, Change(new.manifest, new.moves)) for old, new in converted]
        text = rewrite_sources(file, changes, order.reformat)
    except EditError as error:
        return _not_written(migrated, error), None
    return migrated, FileEdit(file.content, text)


def _migrate_input(
    configuration: Configuration, order: Order, given: Input
) -> tuple[MigratedFile, FileEdit | None]:
    migrated, edit = migrate_file(given.read(), configuration, order)
    if is_kustomization(given.name):
        migrated = migrated._replace(patches=stale_references(given.name, order.target))
    return migrated, edit


def _migrate_source(
    source: Source, configuration: Configuration, order: Order, file: str
) -> tuple[MigratedJob, Conversion | None]:
    if not can_edit(source):
        return left_alone(source, order.target), None
    analysis = analyse(source, configuration)
    name, shape = source.name, analysis.shape
    try:
        if shape is order.target:
            _require_its_own_shape(analysis)
            return MigratedJob(State.CURRENT, (), name, shape), None
        conversion = migrate_job(analysis, order.target, file, order.allow_loss)
    except InvalidJobError as error:
        remarks = (remark_on(source.located(f), RemarkKind.REFUSED, file) for f in error.findings)
        return MigratedJob(State.REFUSED, list(dict.fromkeys(remarks)), name, shape), None
    notes = notes_of(source, conversion, exact=order.exact_notes)
    return MigratedJob(State.MIGRATED, notes, name, shape), conversion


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


def _not_written(file: MigratedFile, error: EditError) -> MigratedFile:
    remark = Remark(
        RemarkKind.REFUSED, "not-written", error.reason, error.hint, error.file, error.line
    )
    jobs = [
        job._replace(state=State.REFUSED, remarks=[remark._replace(job=job.name)])
        if job.state is State.MIGRATED
        else job
        for job in file.jobs
    ]
    return file._replace(jobs=jobs)
