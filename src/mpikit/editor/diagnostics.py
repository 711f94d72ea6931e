"""A buffer's findings, as an editor underlines them."""

from lsprotocol import types

from mpikit.editor.buffer import Buffer
from mpikit.model.errors import MpikitError
from mpikit.model.finding import Finding, Severity

_SOURCE = "mpikit"
_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.HINT: types.DiagnosticSeverity.Hint,
}


def diagnostics(buffer: Buffer) -> list[types.Diagnostic]:
    try:
        report = buffer.report
    except MpikitError as error:
        return [not_checked(buffer, str(error))]
    skipped = (
        not_checked(buffer, reason, line or 1, types.DiagnosticSeverity.Information)
        for _, reason, line in report.skipped
    )
    return [*(diagnostic(buffer, finding) for finding in report.findings), *skipped]


def diagnostic(buffer: Buffer, finding: Finding) -> types.Diagnostic:
    return types.Diagnostic(
        buffer.range_of_finding(finding),
        f"{finding.message}\nhelp: {finding.hint}" if finding.hint else finding.message,
        _SEVERITIES[finding.severity],
        code=finding.rule,
        source=_SOURCE,
    )


def not_checked(
    buffer: Buffer,
    reason: str,
    line: int = 1,
    severity: types.DiagnosticSeverity = types.DiagnosticSeverity.Error,
) -> types.Diagnostic:
    message = f"not checked: {reason}"
    return types.Diagnostic(buffer.range_of_line(line), message, severity, source=_SOURCE)
