"""Each rule's manual, which stands beside the code that raises the rule."""

from typing import NamedTuple

from mpikit.model.finding import Severity


class Manual(NamedTuple):
    name: str
    severity: Severity
    text: str
    """A sentence that names the problem, then paragraphs on why it matters and what to do."""

    @property
    def summary(self) -> str:
        return self._paragraphs()[0]

    @property
    def explanation(self) -> str:
        return "\n\n".join(self._paragraphs()[1:])

    def _paragraphs(self) -> list[str]:
        return [" ".join(paragraph.split()) for paragraph in self.text.strip().split("\n\n")]


DECLARED: dict[str, Manual] = {}
"""The manuals of the modules imported so far. `operations.catalog` has them all."""


def declare(name: str, severity: Severity, text: str) -> str:
    """Register a rule's manual, and return the name for its findings."""
    if name in DECLARED:
        raise ValueError(f"two rules are named {name}")
    DECLARED[name] = Manual(name, severity, text)
    return name
