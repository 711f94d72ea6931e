"""Findings as the API server passes them on: in lint's words, and within its limits."""

from collections.abc import Iterable, Sequence
from http import HTTPStatus
from itertools import accumulate

from mpikit.model.fields import Object, format_path, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.shape import GROUP, KIND
from mpikit.model.wording import counted, shortened
from mpikit.reporting.escaping import printable

# Once a request's warnings exceed 4,096 characters, the API server cuts each of them short and
# drops the rest unannounced. Our two webhooks share that room with it and with other webhooks.
MUTATION_ROOM = 1000
VALIDATION_ROOM = 2800

_LONGEST_WARNING = 700
_LONGEST_LAST_WARNING = 200
_MOST_CAUSES = 40


def refusal(manifest: Object, errors: Sequence[Finding]) -> Object:
    """kubectl prints only the causes, and most other clients only the message."""
    causes = [(_place(error), printable(str(error))) for error in errors[:_MOST_CAUSES]]
    if rest := errors[_MOST_CAUSES:]:
        causes.append(("spec", _summary(rest, "more error")))
    return {
        "code": HTTPStatus.UNPROCESSABLE_ENTITY.value,
        "reason": "Invalid",
        "message": " | ".join(map(": ".join, causes)),
        "details": {
            "group": GROUP,
            "kind": KIND,
            "name": value_at(manifest, ("metadata", "name"), ""),
            "causes": [{"field": field, "message": message} for field, message in causes],
        },
    }


def warnings(findings: Iterable[Finding], room: int) -> list[str]:
    """Each is one line: the API server drops a warning that has a control character."""
    worded = {
        shortened(f"{_place(finding)}: {printable(str(finding))}", _LONGEST_WARNING): finding
        for finding in findings
        if finding.severity is Severity.WARNING
    }
    ends = list(accumulate(map(len, worded), initial=0))
    if ends[-1] <= room:
        return list(worded)
    shown = sum(end <= room - _LONGEST_LAST_WARNING for end in ends[1:])
    last = _summary(list(worded.values())[shown:], "more warning")
    return [*list(worded)[:shown], shortened(last, _LONGEST_LAST_WARNING)]


def _summary(findings: Sequence[Finding], noun: str) -> str:
    rules = ", ".join(dict.fromkeys(finding.rule for finding in findings))
    return f"and {counted(len(findings), noun)}; run `mpikit lint` on the job for: {rules}"


def _place(finding: Finding) -> str:
    return printable(format_path(finding.path)) or "spec"
