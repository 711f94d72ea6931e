"""GitLab's Code Quality report, which a merge request shows beside its diff."""

import json

from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Severity
from mpikit.model.report import Report
from mpikit.reporting.escaping import printable
from mpikit.reporting.repository import Repository
from mpikit.reporting.summary import described

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.HINT: "info"}


def format_report(report: Report) -> str:
    issues = [_issue(*identified) for identified in Repository().identified(report.findings)]
    return json.dumps(issues, indent=2) + "\n"


def _issue(finding: Finding, fingerprint: str) -> Object:
    assert finding.location, "a report holds located findings"
    span = finding.location.span
    return {
        "description": printable(described(finding)),
        "check_name": finding.rule,
        "fingerprint": fingerprint,
        "severity": _SEVERITIES[finding.severity],
        "location": {
            "path": finding.location.file,
            "lines": {"begin": span.line, "end": span.end_line},
        },
    }
