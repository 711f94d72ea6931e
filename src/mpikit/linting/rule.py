"""How a rule is written, and the registry that all rules join."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from mpikit.model.edit import Fix
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job
from mpikit.model.report import RuleInfo


class Problem(NamedTuple):
    """What a rule yields. The fields mean what those of `Finding` do."""

    at: FieldPath
    message: str
    hint: str
    on_key: bool = False
    fix: Fix | None = None
    because: tuple[FieldPath, ...] = ()
    excerpt: str = ""
    severity: Severity | None = None
    """A lower severity than the rule's, where this job leaves room for doubt."""


Check: TypeAlias = Callable[[Job], Iterable[Problem]]


class Rule(NamedTuple):
    name: str
    severity: Severity
    documentation: str
    check: Check | None
    about: Sequence[str] = ()

    @property
    def info(self) -> RuleInfo:
        summary, _, rest = self.documentation.strip().partition("\n\n")
        paragraphs = (" ".join(paragraph.split()) for paragraph in rest.split("\n\n"))
        return RuleInfo(
            self.name, self.severity, " ".join(summary.split()), "\n\n".join(paragraphs)
        )

    def finding(self, problem: Problem) -> Finding:
        return Finding(
            self.name,
            problem.severity or self.severity,
            problem.message,
            problem.hint,
            problem.at,
            problem.on_key,
            problem.fix,
            problem.because,
            problem.excerpt,
        )


REGISTRY: dict[str, Rule] = {}
"""Filled by importing `mpikit.linting.rules`."""


def rule(name: str, severity: Severity, about: Sequence[str] = ()) -> Callable[[Check], Check]:
    """Register a check. Its docstring, a summary and then paragraphs, is the rule's manual.

    A check that is `about` some keys is skipped for a job that has none of them: see `keys_of`.
    """

    def register(check: Check) -> Check:
        _register(Rule(name, severity, check.__doc__ or "", check, about))
        return check

    return register


def declare(name: str, severity: Severity, documentation: str) -> None:
    """Register a rule whose findings a lower layer makes, such as the reader or the resolver."""
    _register(Rule(name, severity, documentation, None))


def _register(new: Rule) -> None:
    if REGISTRY.setdefault(new.name, new) is not new:
        raise ValueError(f"two rules are named {new.name}")
