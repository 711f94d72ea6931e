"""GitHub Actions workflow commands, which annotate the lines of a pull request."""

from mpikit.model.finding import Finding, Severity, Skipped
from mpikit.model.report import Report
from mpikit.reporting.escaping import printable
from mpikit.reporting.repository import Repository
from mpikit.reporting.summary import described, remarks, verdict

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.HINT: "notice"}
_IN_MESSAGES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_MESSAGES | str.maketrans({":": "%3A", ",": "%2C"})


def format_report(report: Report) -> str:
    repository = Repository()
    # GitHub shows only the first few annotations of a step.
    errors_first = (
        finding for kind in _COMMANDS for finding in report.findings if finding.severity is kind
    )
    lines = [
        *(_finding(repository.renamed(finding)) for finding in errors_first),
        *(_skipped(each, repository, report.fails_on(each)) for each in report.skipped),
        verdict(report),
        *remarks(report),
    ]
    return "\n".join(lines) + "\n"


def _finding(finding: Finding) -> str:
    assert finding.location, "a report holds located findings"
    span = finding.location.span
    one_line = span.line == span.end_line  # GitHub takes columns for no other span.
    return _command(
        _COMMANDS[finding.severity],
        f"{finding.location}: {described(finding)}",  # The log shows the message alone.
        file=finding.location.file,
        line=span.line,
        endLine=span.end_line,
        col=span.column if one_line else None,
        endColumn=span.end_column if one_line else None,
        title=f"mpikit {finding.rule}",
    )


def _skipped(skipped: Skipped, repository: Repository, fails: bool) -> str:
    file = repository.path_of(skipped.file)
    return _command(
        "error" if fails else "notice",
        f"{file}: skipped: {skipped.reason}",
        file=file,
        line=skipped.line,
        title="mpikit did not check this",
    )


def _command(name: str, message: str, **properties: str | int | None) -> str:
    given = (
        f"{key}={str(value).translate(_IN_PROPERTIES)}"
        for key, value in properties.items()
        if value is not None
    )
    return printable(f"::{name} {','.join(given)}::{message.translate(_IN_MESSAGES)}")
