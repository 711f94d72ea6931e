"""SARIF 2.1.0, within the limits of GitHub's code scanning."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from mpikit import __version__
from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Severity
from mpikit.model.manual import Manual
from mpikit.model.report import Report
from mpikit.model.wording import shortened
from mpikit.reporting.escaping import printable
from mpikit.reporting.repository import Repository
from mpikit.reporting.summary import described

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.HINT: "note"}
_LONGEST_DESCRIPTION = 1024
_MOST_RESULTS = 25_000  # GitHub refuses a run with more.
_FINGERPRINT = "mpikitFinding/v1"  # GitHub computes `primaryLocationLineHash` in its own way.


def format_report(report: Report) -> str:
    repository = Repository()
    rules = {finding.rule: _rule_of(finding, report) for finding in report.findings}
    indexes = {name: index for index, name in enumerate(rules)}
    driver = {"name": "mpikit", "version": __version__, "rules": list(map(_rule, rules.values()))}
    results = _worst(repository.identified(report.findings))
    notifications = [*_left_out(len(report.findings)), *_unchecked(report, repository)]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(finding, fingerprint, indexes[finding.rule]) for finding, fingerprint in results
        ],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _worst(results: list[tuple[Finding, str]]) -> list[tuple[Finding, str]]:
    """Keep as many as fit, errors first, in the order of the files."""
    ranks = {severity: rank for rank, severity in enumerate(_LEVELS)}
    worst_first = sorted(range(len(results)), key=lambda index: ranks[results[index][0].severity])
    return [results[index] for index in sorted(worst_first[:_MOST_RESULTS])]


def _left_out(total: int) -> Iterator[Object]:
    if total > _MOST_RESULTS:
        text = (
            f"only the worst {_MOST_RESULTS:,} of {total:,} findings are listed, since GitHub "
            "takes no more; the other formats have them all"
        )
        yield {"level": "warning", "message": _message(text)}


def _rule_of(finding: Finding, report: Report) -> Manual:
    summary = f"The job breaks the policy's rule {printable(finding.rule)}."
    return report.rules.get(finding.rule) or Manual(finding.rule, finding.severity, summary)


def _rule(rule: Manual) -> Object:
    manual = f"{rule.summary}\n\n{rule.explanation}".strip()
    return {
        "id": rule.name,
        "shortDescription": _description(rule.summary),
        "fullDescription": _description(rule.explanation.partition("\n\n")[0] or rule.summary),
        "help": {"text": manual},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _description(text: str) -> Object:
    return {"text": shortened(text, _LONGEST_DESCRIPTION)}


def _result(finding: Finding, fingerprint: str, rule_index: int) -> Object:
    assert finding.location, "a report holds located findings"
    span = finding.location.span
    region = {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(described(finding)),
        "locations": [_location(finding.location.file, region)],
        "partialFingerprints": {_FINGERPRINT: fingerprint},
    }


def _unchecked(report: Report, repository: Repository) -> Iterator[Object]:
    for file, reason, line in report.skipped:
        yield {
            "level": "warning",
            "message": _message(f"skipped: {reason}"),
            "locations": [_location(repository.path_of(file), {"startLine": line or 1})],
        }
    for job in report.jobs:
        if job.partly:
            yield {
                "level": "note",
                "message": _message(f"job {job.name} was checked in part: {job.partly}"),
                "locations": [
                    _location(repository.path_of(job.file), {"startLine": job.line or 1})
                ],
            }


def _message(text: str) -> Object:
    """In a SARIF message, `{0}` is a placeholder and `[text](target)` is a link."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}


def _location(file: str, region: Object) -> Object:
    uri = Path(file).as_uri() if os.path.isabs(file) else quote(os.fsencode(file))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
