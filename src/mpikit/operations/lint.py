"""Lint: from files to a report."""

from collections.abc import Iterable, Sequence
from functools import partial

from mpikit.model.finding import Finding
from mpikit.model.report import NOTHING_TO_SAY, LintedFile, Report
from mpikit.operations.catalog import manuals
from mpikit.operations.checking import CheckedFile, check_file
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import STDIN, Input, Mapper, sifted
from mpikit.sources import SourceFile


def lint(
    inputs: Sequence[Input], configuration: Configuration, mapper: Mapper = map
) -> list[LintedFile]:
    work, kept = partial(_lint_input, configuration, mapper), sifted(inputs)
    others = [NOTHING_TO_SAY] * (len(inputs) - len(kept))
    if configuration.cache is None:
        return [*mapper(work, kept), *others]
    from mpikit.operations.remembering import remembering

    return [*remembering(work, kept, configuration, configuration.cache, mapper), *others]


def lint_built(
    inputs: Sequence[Input], configuration: Configuration, mapper: Mapper = map
) -> list[LintedFile]:
    """Lint what the charts and kustomizations produce, and the inputs that are part of none."""
    from mpikit.sources.building import Builder

    names = [each.name for each in inputs if each.name != STDIN]
    namespace = configuration.settings.namespace or ""
    builder = Builder(configuration.charts, configuration.helm, namespace, configuration.blanks)
    files, remaining = builder.build(names)
    covered = set(names) - set(remaining)
    others = [each for each in inputs if each.name not in covered]
    built = [_without_fixes(lint_file(file, configuration, mapper)) for file in files]
    return built + lint(others, configuration, mapper)


def lint_file(file: SourceFile, configuration: Configuration, mapper: Mapper = map) -> LintedFile:
    return summarize(check_file(file, configuration, mapper), configuration)


def summarize(checked: CheckedFile, configuration: Configuration) -> LintedFile:
    if not checked.sources:  # No rule could run, so --select must not turn this into a pass.
        everything = configuration.selection._replace(select=frozenset())
        configuration = configuration._replace(selection=everything)
    findings = selected(checked.findings, configuration)
    return LintedFile(findings, checked.file.skipped, [source.job for source in checked.sources])


def selected(findings: Iterable[Finding], configuration: Configuration) -> list[Finding]:
    """Return the findings that the user wants, each at its configured severity."""
    chosen = configuration.selection.apply(findings)
    if not (configuration.exclude or configuration.ignore_by_path):
        return chosen
    return [finding for finding in chosen if _is_wanted_there(finding, configuration)]


def distinct_findings(files: Iterable[LintedFile]) -> list[Finding]:
    """Return the findings by place, and each once: two overlays of one base say the same of it."""
    distinct = {
        (each.location, each.job, each.rule, each.path, each.message): each
        for file in files
        for each in file.findings
    }
    return sorted(distinct.values(), key=lambda finding: finding.location or ())


def report_of(files: Sequence[LintedFile], configuration: Configuration) -> Report:
    """Hints are hidden last, so that a baseline knows them when they are asked for."""
    found = new = distinct_findings(files)
    if configuration.baseline:
        new = configuration.baseline.new_among(found)
    shown = list(filter(configuration.selection.shows, new))
    return Report(
        shown,
        [each for file in files for each in file.skipped],
        [each for file in files for each in file.jobs],
        files=len(files),
        rules=manuals(configuration.cache),
        hidden_hints=len(new) - len(shown) + sum(file.hidden_hints for file in files),
        baselined=len(found) - len(new),
        fixed=sum(file.fixed for file in files),
        fail_on=configuration.fail_on,
        fail_on_skipped=configuration.fail_on_skipped,
    )


def _without_fixes(built: LintedFile) -> LintedFile:
    """`--fix` cannot reach built text."""
    return built._replace(findings=[finding._replace(fix=None) for finding in built.findings])


def _lint_input(configuration: Configuration, mapper: Mapper, given: Input) -> LintedFile:
    file = given.read()
    if not (file.sources or file.findings or file.skipped):
        return NOTHING_TO_SAY
    if configuration.baseline:
        return lint_file(file, configuration, mapper)
    # Most findings are hints that nobody will see, and their number is cheaper to carry.
    selection = configuration.selection
    linted = summarize(check_file(file, configuration, mapper, selection.hides), configuration)
    found = distinct_findings([linted])
    shown = list(filter(selection.shows, found))
    return linted._replace(findings=shown, hidden_hints=len(found) - len(shown))


def _is_wanted_there(finding: Finding, configuration: Configuration) -> bool:
    """Paths are matched by the finding's own file: a built job comes from several."""
    file = finding.location.file if finding.location else STDIN
    return file == STDIN or not (
        configuration.matches(file, configuration.exclude)
        or finding.rule in configuration.rules_ignored_in(file)
    )
