"""Transform: lint what a tool has built, then migrate and resolve it on its way to the cluster."""

from collections.abc import Sequence
from typing import NamedTuple

from mpikit.linting.served import UNSERVED_VERSION
from mpikit.model.edit import Change, apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, is_within
from mpikit.model.finding import Finding, Severity, errors_in
from mpikit.model.shape import Shape
from mpikit.operations.analysis import Analysis
from mpikit.operations.checking import analyse, place_findings
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import STDIN
from mpikit.operations.job_migration.jobs import MovedJob, mended_by_migration, migrate_job
from mpikit.operations.migration.notes import remarks_on
from mpikit.operations.migration.results import Remark
from mpikit.operations.migration.skips import can_edit, left_alone
from mpikit.operations.resolve import Purpose, resolve_job
from mpikit.sources import Source, SourceFile, document_changes
from mpikit.text.editing import rewrite


class Steps(NamedTuple):
    """What follows the lint."""

    to: Shape | None = None
    allow_loss: bool = False
    resolve: bool = False


class TransformedJob(NamedTuple):
    source: Source
    findings: list[Finding]
    notes: Sequence[Remark] = ()
    change: Change | None = None


class TransformedFile(NamedTuple):
    file: SourceFile
    changes: dict[int, Change]
    """By document. There are none if anything failed."""
    jobs: list[TransformedJob]
    about_text: list[Finding]
    failed: bool

    def text(self) -> str:
        """Raises `EditError`. Nobody keeps built text, so it may be laid out afresh."""
        return rewrite(
            self.file.content, self.changes, reformat=True, documents=self.file.documents
        )


def transform(file: SourceFile, configuration: Configuration, steps: Steps) -> TransformedFile:
    selection = configuration.selection
    if steps.to:  # An old version is what this mends.
        selection = selection._replace(ignore=selection.ignore | {UNSERVED_VERSION})

    def shown(findings: list[Finding]) -> list[Finding]:
        """`--fix` cannot reach built text, so no finding offers it."""
        return [f._replace(fix=None) for f in selection.apply(findings) if selection.shows(f)]

    analyses = [analyse(source, configuration) for source in file.sources]
    checked = place_findings(file, [analysis.findings for analysis in analyses])
    about_text = shown(checked.about_text)
    jobs = [TransformedJob(source, shown(findings)) for source, findings, _ in checked.sources]
    left_out = bool(file.skipped)
    if steps.to or steps.resolve:
        jobs = [_changed(job, each, steps) for job, each in zip(jobs, analyses, strict=True)]
        left_out |= not all(map(can_edit, file.sources))
    findings = [*about_text, *(each for job in jobs for each in job.findings)]
    failed = any(each.severity.at_least(configuration.fail_on) for each in findings)
    failed |= left_out and configuration.fail_on_skipped
    changed = [(job.source, job.change) for job in jobs if job.change and not failed]
    return TransformedFile(file, document_changes(file, changed), jobs, about_text, failed)


def _changed(job: TransformedJob, analysis: Analysis, steps: Steps) -> TransformedJob:
    source = job.source
    if steps.to and steps.to is not analysis.shape and can_edit(source):
        mended = [each.path for each in mended_by_migration(analysis, steps.to)]
        job = job._replace(findings=[f for f in job.findings if not _is_mended(f, mended)])
    if errors_in(job.findings):
        return job
    if not can_edit(source):
        return job._replace(notes=left_alone(source, steps.to).remarks) if steps.to else job
    change, notes, _ = MovedJob(Change(source.manifest))
    try:
        if steps.to and steps.to is not analysis.shape:
            change, notes, checked = migrate_job(analysis, steps.to, STDIN, steps.allow_loss)
            analysis = Analysis(change.data, analysis.configuration, checked=checked)
        if steps.resolve:
            change = change._replace(data=_resolved(analysis))
    except InvalidJobError as error:
        refusals = [source.located(each)._replace(fix=None) for each in errors_in(error.findings)]
        raised = {(each.rule, each.path) for each in refusals}  # Lint may have warned of it.
        others = [each for each in job.findings if (each.rule, each.path) not in raised]
        return job._replace(findings=refusals + others)
    changed = change if change.data != source.manifest else None
    return job._replace(notes=remarks_on(source, notes), change=changed)


def _is_mended(finding: Finding, mended: Sequence[FieldPath]) -> bool:
    return any(is_within(finding.path, path) for path in mended)


def _resolved(analysis: Analysis) -> Object:
    resolution = resolve_job(analysis, Purpose.KEEP)
    if resolution.unwritable:  # Nobody reviews this manifest, so no default may be left out.
        raise InvalidJobError(*(f._replace(severity=Severity.ERROR) for f in resolution.unwritable))
    resolved: Object = apply_edits(analysis.manifest, resolution.edits).data
    return resolved
