"""Resolve: what each job of a file gets, and the text that says so."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from mpikit.model import footprint
from mpikit.model.edit import Change, apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Finding, Severity, Skipped, errors_in
from mpikit.model.job import Job, Role, RoleName
from mpikit.model.placeholder import data_as_written
from mpikit.operations.analysis import Analysis
from mpikit.operations.checking import analyse
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import Input, Mapper
from mpikit.policies.policy import SCOPE_SKIPPED
from mpikit.resolver.resolution import Resolution
from mpikit.sources import Source, SourceFile, rewrite_sources
from mpikit.text import Document, read_documents
from mpikit.text.errors import EditError
from mpikit.text.writing import Destination, FileEdit

Shown = TypeVar("Shown")

_FAULTY_EXAMPLE = "an example that does not resolve as it stands; `mpikit lint` says why"
_ONLY_A_PATCH = "a patch is only part of a job; pipe in the output of `kustomize build`"


class Purpose(Enum):
    """What becomes of the values. The further they go, the more must be certain."""

    SHOW = auto()
    PRINT = auto()
    """They go into a copy of the manifest, which must have a place for them."""
    KEEP = auto()
    """They go into the manifest for good, and will count as the author's."""


class ResolvedJob(NamedTuple):
    source: Source
    stated: Job
    resolution: Resolution
    namespace: str | None

    @property
    def workers(self) -> int:
        return self.resolution.job.known_workers or 0

    @property
    def total(self) -> footprint.Footprint:
        return footprint.of_job(self.resolution.job, self.workers)

    @property
    def manifest(self) -> Object:
        """The source's, with the resolved values in it."""
        manifest: Object = apply_edits(self.source.manifest, self.resolution.edits).data
        return manifest

    def pods(self, role: Role) -> int:
        return self.workers if role.name is RoleName.WORKER else 1

    def place(self, path: FieldPath) -> str:
        location = self.source.locate(path)
        return f"{location.file}:{location.span.line}"

    def as_json(self) -> Object:
        job = self.resolution.job
        return {
            "file": self.source.locate(()).file,
            "name": job.name or job.metadata.get("generateName"),
            "namespace": self.namespace,
            **self.resolution.as_json(),
        }


class ResolvedFile(NamedTuple):
    file: SourceFile
    jobs: list[ResolvedJob]
    findings: list[Finding]
    skipped: list[Skipped]
    refused: int
    rejected: list[ResolvedJob]
    """Those of the refused jobs that have their values, which the policy does not allow."""

    def documents(self) -> list[str]:
        """Return each job as a document. One that is a YAML document already keeps its comments."""
        from mpikit.text.dumping import dump_yaml

        own = [job for job in self.jobs if not (job.source.prefix or job.source.context.host)]
        try:
            text = self._rewritten(own, reformat=False) if own else ""
        except EditError:
            text = ""
        edited = read_documents(self.file.content._replace(text=text)).documents
        documents = {document.index: document for document in edited}
        wanted = ((job.source.document, data_as_written(job.manifest)) for job in self.jobs)
        return [_text_of(documents.get(index), data) or dump_yaml(data) for index, data in wanted]

    def edit(self, reformat: bool) -> FileEdit | None:
        """Return the file with the values in it, if that differs. Raises `EditError`."""
        text = self._rewritten(self.jobs, reformat)
        return None if text == self.file.content.text else FileEdit(self.file.content, text)

    def _rewritten(self, jobs: Sequence[ResolvedJob], reformat: bool) -> str:
        changes = [(job.source, Change(job.manifest)) for job in jobs if job.resolution.edits]
        return rewrite_sources(self.file, changes, reformat)


class FileOutcome(NamedTuple, Generic[Shown]):
    shown: Shown
    is_written: bool = False
    error: EditError | None = None
    """Why the values could not be put into the file."""


def resolve(
    inputs: Sequence[Input],
    configuration: Configuration,
    purpose: Purpose,
    show: Callable[[ResolvedFile], Shown],
    destination: Destination,
    *,
    reformat: bool = False,
    mapper: Mapper = map,
) -> Iterator[FileOutcome[Shown]]:
    """Resolve file by file. Values that are to be kept go to `destination`.

    `show` may run in another process, and only what it returns travels back.
    """
    work = partial(_resolve_input, configuration, purpose, show, reformat)
    for outcome, edit in mapper(work, inputs):
        try:
            if edit:
                destination.put(edit)
                outcome = outcome._replace(is_written=True)
        except EditError as error:
            outcome = outcome._replace(error=error)
        yield outcome


def resolve_file(
    file: SourceFile, configuration: Configuration, purpose: Purpose = Purpose.SHOW
) -> ResolvedFile:
    file = file.finished()
    jobs, findings, skipped, refused = [], [*file.findings], [*file.skipped], 0
    rejected = []
    for source in file.sources:
        if source.context.is_patch:
            skipped.append(source.skipped(_ONLY_A_PATCH))
            continue
        analysis = analyse(source, configuration)
        try:
            resolution = resolve_job(analysis, purpose)
        except InvalidJobError as error:
            if source.context.example:  # It may be wrong on purpose.
                skipped.append(source.skipped(_FAULTY_EXAMPLE))
                continue
            findings += map(source.located, error.findings)
            refused += 1
            if _is_rejected(analysis):
                rejected.append(_resolved(source, analysis, analysis.resolution))
        else:
            findings += map(source.located, resolution.findings)
            jobs.append(_resolved(source, analysis, resolution))
    return ResolvedFile(file, jobs, findings, skipped, refused, rejected)


def resolve_job(analysis: Analysis, purpose: Purpose) -> Resolution:
    """Raises `InvalidJobError` where the values are not good for their purpose."""
    resolution = analysis.resolved()
    if purpose is Purpose.SHOW:
        return resolution
    findings = (*_with_scopes_settled(resolution, purpose), *resolution.unwritable)
    if errors_in(findings):
        raise InvalidJobError(*findings)
    return resolution._replace(findings=findings)


def _resolve_input(
    configuration: Configuration,
    purpose: Purpose,
    show: Callable[[ResolvedFile], Shown],
    reformat: bool,
    given: Input,
) -> tuple[FileOutcome[Shown], FileEdit | None]:
    file = resolve_file(given.read(), configuration, purpose)
    shown = show(file)
    try:
        return FileOutcome(shown), file.edit(reformat) if purpose is Purpose.KEEP else None
    except EditError as error:
        return FileOutcome(shown, error=error), None


def _with_scopes_settled(resolution: Resolution, purpose: Purpose) -> Iterator[Finding]:
    """A value that is kept would shut out the scope that could not be evaluated."""
    for finding in resolution.findings:
        if purpose is Purpose.KEEP and finding.rule == SCOPE_SKIPPED:
            message = f"{finding.message}; the job was not written"
            finding = finding._replace(severity=Severity.ERROR, message=message)
        yield finding


def _resolved(source: Source, analysis: Analysis, resolution: Resolution) -> ResolvedJob:
    namespace = resolution.job.namespace or analysis.settings.namespace
    return ResolvedJob(source, analysis.job, resolution, namespace)


def _is_rejected(analysis: Analysis) -> bool:
    try:
        resolution = None if errors_in(analysis.checked.findings) else analysis.resolution
    except InvalidJobError:
        return False
    return resolution is not None and resolution.allocation is not None and resolution.rejected


def _text_of(document: Document | None, data: Object) -> str | None:
    """Return the document's own text, if that is YAML and says `data`."""
    if document is None or document.text.lstrip().startswith("{") or document.data != data:
        return None
    return document.text.removesuffix("\n") + "\n"
