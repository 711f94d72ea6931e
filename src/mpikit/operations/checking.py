"""Linting a file that has been read: each finding gets its place, and comments have their say."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from mpikit.linting.suppression import MARKER, Directive, read_comment
from mpikit.linting.unknowns import IN_A_CHART, IN_A_TEMPLATE, count_holes, why_partly
from mpikit.model.context import Context, Part
from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Location, Severity
from mpikit.model.formulas import Language
from mpikit.model.placeholder import as_written
from mpikit.model.report import CheckedJob
from mpikit.operations.analysis import Analysis
from mpikit.operations.catalog import MANUALS
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import Mapper
from mpikit.operations.promises import with_honest_fixes
from mpikit.schemas import with_written_text
from mpikit.sources import Source, SourceFile
from mpikit.sources.blanks import may_be_marker

Directives: TypeAlias = dict[tuple[str, int], set[Directive]]
"""By file and line: a built job comes from several files."""
Test: TypeAlias = Callable[[Finding], bool]

_JOBS_WORTH_SPREADING = 1000
_DECLARE_IT = "if a script replaces this word, list it under `markers:` in .mpikit.yaml"


class CheckedSource(NamedTuple):
    source: Source
    findings: list[Finding]
    job: CheckedJob


class CheckedFile(NamedTuple):
    file: SourceFile
    sources: list[CheckedSource]
    about_text: list[Finding]
    """What is wrong with the file's text rather than with a job, such as a duplicate key."""

    @property
    def findings(self) -> list[Finding]:
        return self.about_text + [each for source in self.sources for each in source.findings]


def analyse(source: Source, configuration: Configuration) -> Analysis:
    return Analysis(source.manifest, configuration, source.context)


def _never(_: Finding) -> bool:
    return False


def check_file(
    file: SourceFile, configuration: Configuration, mapper: Mapper = map, is_unseen: Test = _never
) -> CheckedFile:
    if len(file.sources) < _JOBS_WORTH_SPREADING or any(job.variants for job in file.sources):
        found = [findings_of(job, configuration) for job in file.sources]
    else:
        jobs = [(source.manifest, source.context) for source in file.sources]
        found = list(mapper(partial(_findings_of, configuration, file.content.name), jobs))
    return place_findings(file, found, is_unseen)


def findings_of(source: Source, configuration: Configuration) -> list[Finding]:
    """For a job in a template, these are the findings of all its branches."""
    file = source.locate(()).file
    if source.variants is None:
        return _findings_of(configuration, file, (source.manifest, source.context))
    from mpikit.operations.branch_checking import across_branches

    def judge(job: Source) -> list[Finding]:
        # Only to try it in every branch would tell whether a template can be moved.
        analysis = analyse(job, configuration)
        return with_honest_fixes(analysis, file, configuration.selection, promise_moves=False)

    return across_branches(source, judge)


def place_findings(
    file: SourceFile, found: Sequence[list[Finding]], is_unseen: Test = _never
) -> CheckedFile:
    """`found` has each source's findings. One that `is_unseen` may get only its job's place."""
    directives, mistakes = _read_directives(file)
    sources = []
    for source, findings in zip(file.sources, found, strict=True):
        start = source.locate(())
        located = [
            each._replace(location=start)
            if is_unseen(each) and not directives
            else as_shown(each, source)
            for each in findings
        ]
        if directives:
            located = [each for each in located if not _silenced(each, directives, source)]
        sources.append(CheckedSource(source, located, _checked_job(source, start, findings)))
    about_text = [
        with_holes_shown(each) for each in file.findings if not _silenced(each, directives)
    ]
    return CheckedFile(file, sources, about_text + mistakes)


def _findings_of(
    configuration: Configuration, file: str, job: tuple[Object, Context]
) -> list[Finding]:
    manifest, context = job
    return with_honest_fixes(
        Analysis(manifest, configuration, context), file, configuration.selection
    )


def as_shown(finding: Finding, source: Source) -> Finding:
    if finding.severity is Severity.ERROR and may_be_marker(source.manifest, finding.path):
        finding = finding._replace(hint="; ".join(filter(None, (finding.hint, _DECLARE_IT))))
    return with_holes_shown(with_written_text(source.located(finding)))


def with_holes_shown(finding: Finding) -> Finding:
    """A fix keeps its holes, as the editor needs them."""
    path = tuple(as_written(step) if isinstance(step, str) else step for step in finding.path)
    message, hint = as_written(finding.message), as_written(finding.hint)
    return finding._replace(message=message, hint=hint, path=path)


def _checked_job(source: Source, start: Location, findings: Sequence[Finding]) -> CheckedJob:
    is_patch = source.context.is_patch
    what = "a fragment" if source.context.part is Part.FRAGMENT else "a patch"
    partly = f"{what} is checked only for the fields that it states" if is_patch else ""
    job = CheckedJob(start.file, source.name, partly or why_partly(findings), start.span.line)
    if source.variants is None:
        return job
    unknown, values = count_holes(source.manifest)
    if unknown and not is_patch:
        is_helm = source.variants.language is Language.HELM
        job = job._replace(partly=IN_A_CHART if is_helm else IN_A_TEMPLATE)
    return job._replace(values=values, unknown=unknown)


def _read_directives(file: SourceFile) -> tuple[Directives, list[Finding]]:
    """Return the ignore comments by the line that each one speaks for, and their mistakes."""
    directives: Directives = {}
    mistakes: dict[Finding, None] = {}
    jobs = (variant for source in file.sources for variant in source.each_variant())
    for places in {id(job.places): job.places for job in jobs}.values():
        if not places.mentions(MARKER):
            continue
        comments = places.comments
        for line, comment in comments.items():
            if directive := read_comment(comment.text, MANUALS):
                at = comment.location
                mistakes |= {each._replace(location=at): None for each in directive.mistakes}
                while line in comments and comments[line].alone:
                    line += 1
                directives.setdefault((at.file, line), set()).add(directive)
    return directives, list(mistakes)


def _silenced(finding: Finding, directives: Directives, source: Source | None = None) -> bool:
    """A line inside a long string can hold no comment, so the line of its key counts too."""
    places = (finding.location, source.locate(finding.path, on_key=True) if source else None)
    return any(
        directive.silences(finding)
        for place in filter(None, places)
        for directive in directives.get((place.file, place.span.line), ())
    )
