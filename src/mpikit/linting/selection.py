"""Which findings the user wants to see, and at what severity."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from mpikit.linting.suppression import no_such_rule
from mpikit.model.errors import MpikitError
from mpikit.model.finding import Finding, Severity


class Selection(NamedTuple):
    select: frozenset[str] = frozenset()
    """Only these rules; all of them when empty."""
    ignore: frozenset[str] = frozenset()
    severities: Mapping[str, Severity] = {}
    hints: bool = False

    def apply(self, findings: Iterable[Finding]) -> list[Finding]:
        """Return the selected findings, each at its configured severity."""
        return [
            finding._replace(severity=self.severities[finding.rule])
            if finding.rule in self.severities
            else finding
            for finding in findings
            if finding.rule not in self.ignore and (not self.select or finding.rule in self.select)
        ]

    def shows(self, finding: Finding) -> bool:
        """To select a rule by name is to ask for its hints."""
        return finding.severity is not Severity.HINT or self.hints or bool(self.select)

    def hides(self, finding: Finding) -> bool:
        """Tell, before `apply`, a finding that will at most be counted."""
        return not (self.shows(finding) or finding.rule in self.severities)


def require_known(names: Iterable[str], known: Collection[str], place: str) -> None:
    """Refuse a misspelt rule name, which would otherwise change nothing and say nothing."""
    for name in names:
        if name not in known:
            raise MpikitError(f"{place}: {'; '.join(no_such_rule(name, known))}")
