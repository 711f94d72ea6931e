"""What an edit has made worse."""

from collections import Counter
from collections.abc import Iterable

from mpikit.model.finding import Finding, Severity


def new_faults(before: Iterable[Finding], after: Iterable[Finding]) -> list[Finding]:
    """Return the errors and warnings that an edit adds. Paths shift, so they count by rule."""
    known = Counter(each.rule for each in before if each.severity is not Severity.HINT)
    new = []
    for finding in after:
        if finding.severity is not Severity.HINT:
            known[finding.rule] -= 1
            if known[finding.rule] < 0:
                new.append(finding)
    return new
