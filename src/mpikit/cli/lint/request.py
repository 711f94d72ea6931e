"""What the user asked lint for, and what that makes of one file."""

from collections.abc import Sequence
from typing import NamedTuple

from mpikit.checking import CheckedFile, check_file
from mpikit.cli.inputs import STDIN
from mpikit.cli.options import Context
from mpikit.cli.parallel import map_in_order
from mpikit.linting.engine import LintOptions
from mpikit.linting.selection import Selection
from mpikit.manifests import ManifestFile
from mpikit.model.finding import Finding, Severity, Skipped
from mpikit.model.report import CheckedJob


class Request(NamedTuple):
    paths: Sequence[str]
    context: Context
    options: LintOptions
    selection: Selection
    fail_on: Severity
    baseline: str | None
    fix: bool
    unsafe_fixes: bool
    diff: bool

    def applies(self, finding: Finding) -> bool:
        """Paths are matched by the finding's own file: a rendered job comes from several."""
        configuration = self.context.configuration
        file = finding.location.file if finding.location else STDIN
        if file == STDIN or not (configuration.exclude or configuration.ignore_by_path):
            return True
        is_excluded = configuration.matches(file, configuration.exclude)
        return not is_excluded and finding.rule not in configuration.rules_ignored_in(file)


class Outcome(NamedTuple):
    """All that is kept of a file, so that memory does not grow with the files' size."""

    findings: Sequence[Finding] = ()
    """Those that are selected, with the hints that will not be shown."""
    skipped: Sequence[Skipped] = ()
    jobs: Sequence[CheckedJob] = ()
    fixed: int = 0
    diff: str = ""
    remarks: Sequence[Finding] = ()
    """What a person should know about the fixes that were made, or were not."""


_NOTHING = Outcome()
_JOBS_WORTH_SPREADING = 1000


def outcome_of(file: ManifestFile, request: Request) -> Outcome:
    if not (file.manifests or file.findings or file.skipped):
        return _NOTHING
    mapper = map_in_order if len(file.manifests) >= _JOBS_WORTH_SPREADING else map
    return summarize(check_file(file, request.options, mapper), request)


def summarize(checked: CheckedFile, request: Request) -> Outcome:
    selection = request.selection
    if not checked.verdicts:  # No rule could run, so --select must not turn this into a pass.
        selection = selection._replace(select=frozenset())
    findings = list(filter(request.applies, selection.apply(checked.findings)))
    return Outcome(findings, checked.file.skipped, [verdict.job for verdict in checked.verdicts])
