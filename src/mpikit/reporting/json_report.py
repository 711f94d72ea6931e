"""The report for scripts. Keys may be added; none is renamed or removed within a version."""

import json

from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Severity
from mpikit.model.report import Report
from mpikit.reporting.repository import Repository

VERSION = 1


def format_report(report: Report) -> str:
    identified = zip(report.findings, Repository().identified(report.findings), strict=True)
    partly = [job for job in report.jobs if job.partly]
    document = {
        "version": VERSION,
        "findings": [
            {**finding_as_json(finding), "fingerprint": fingerprint}
            for finding, (_, fingerprint) in identified
        ],
        "skipped": [
            {"file": file, "reason": reason, **({"line": line} if line else {})}
            for file, reason, line in report.skipped
        ],
        "partlyChecked": [
            {"file": job.file, "job": job.name or None, "reason": job.partly} for job in partly
        ],
        "summary": {
            "files": report.files,
            "jobs": len(report.jobs),
            "errors": report.total(Severity.ERROR),
            "warnings": report.total(Severity.WARNING),
            "hints": report.total(Severity.HINT),
            "skipped": len(report.skipped),
            "partlyChecked": len(partly),
            "hiddenHints": report.hidden_hints,
            "baselined": report.baselined,
            "fixed": report.fixed,
        },
    }
    return json.dumps(document, indent=2) + "\n"


def finding_as_json(finding: Finding) -> Object:
    location, fix = finding.location, finding.fix
    line, column, end_line, end_column = location.span if location else (None,) * 4
    return {
        "rule": finding.rule,
        "severity": finding.severity.value,
        "message": finding.message,
        "hint": finding.hint,
        "file": location.file if location else None,
        "line": line,
        "column": column,
        "endLine": end_line,
        "endColumn": end_column,
        "path": list(finding.path),
        "job": finding.job or None,
        "fix": None if fix is None else "safe" if fix.safe else "unsafe",
    }
