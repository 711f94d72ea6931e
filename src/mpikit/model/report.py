"""The outcome of a lint run. Reporters print it; they never judge."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mpikit.model.finding import Finding, Severity, Skipped, SkippedWithoutJob
from mpikit.model.manual import Manual


class CheckedJob(NamedTuple):
    file: str
    name: str
    partly: str = ""
    """Why the job was checked only in part; empty if it was checked whole."""
    line: int = 0
    values: int = 0
    unknown: int = 0
    """For a job in a template: how many values it has, and how many of those hold an action."""


class LintedFile(NamedTuple):
    """All that is kept of a file, so that memory does not grow with the files' size."""

    findings: Sequence[Finding] = ()
    """Those that are selected, perhaps with hints that will not be shown."""
    skipped: Sequence[Skipped] = ()
    jobs: Sequence[CheckedJob] = ()
    fixed: int = 0
    remarks: Sequence[Finding] = ()
    """What a person should know about the fixes that were made, or were not."""
    hidden_hints: int = 0
    """Those that are not among the `findings`."""


NOTHING_TO_SAY = LintedFile()


class Report(NamedTuple):
    findings: Sequence[Finding] = ()
    """The findings to show, each with a location, ordered by file and line."""
    skipped: Sequence[Skipped] = ()
    jobs: Sequence[CheckedJob] = ()
    files: int = 0
    rules: Mapping[str, Manual] = {}
    """The rules that the findings name. A policy's own rules may be missing."""
    hidden_hints: int = 0
    """Hints that were found and not asked for."""
    baselined: int = 0
    """Findings that the baseline already holds."""
    fixed: int = 0
    fail_on: Severity = Severity.ERROR
    fail_on_skipped: bool = False

    @property
    def failed(self) -> bool:
        found = any(finding.severity.at_least(self.fail_on) for finding in self.findings)
        return found or any(map(self.fails_on, self.skipped))

    def fails_on(self, skipped: Skipped) -> bool:
        return self.fail_on_skipped and not isinstance(skipped, SkippedWithoutJob)

    def total(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)
