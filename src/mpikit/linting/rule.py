"""How a rule on jobs is written, and the registry that all such rules join."""

from collections.abc import Callable, Collection, Iterable
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from mpikit.model.edit import Fix
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job
from mpikit.model.manual import DECLARED, declare
from mpikit.model.settings import Settings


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


class Tag(Enum):
    POD = auto()
    """The rule finds what the API server refuses in a pod."""


Check: TypeAlias = Callable[[Job], Iterable[Problem]]
CheckUnderSettings: TypeAlias = Callable[[Job, Settings], Iterable[Problem]]


class Rule(NamedTuple):
    name: str
    check: Callable[..., Iterable[Problem]]
    about: Collection[str] = ()
    """If any, the rule is skipped for a job that has none of these keys: see `keys_of`."""
    tags: Collection[Tag] = ()
    takes_settings: bool = False

    def finding(self, problem: Problem) -> Finding:
        at, message, hint, on_key, fix, because, excerpt, severity = problem
        severity = severity or DECLARED[self.name].severity
        return Finding(self.name, severity, message, hint, at, on_key, fix, because, excerpt)


REGISTRY: list[Rule] = []
"""Filled by importing `mpikit.linting.rules`."""


def rule(
    name: str, severity: Severity, about: Collection[str] = (), tags: Collection[Tag] = ()
) -> Callable[[Check], Check]:
    """Register a check. Its docstring, a summary and then paragraphs, is the rule's manual."""

    def register(check: Check) -> Check:
        REGISTRY.append(Rule(declare(name, severity, check.__doc__ or ""), check, about, tags))
        return check

    return register


def rule_under_settings(
    name: str, severity: Severity
) -> Callable[[CheckUnderSettings], CheckUnderSettings]:
    """Register a check whose verdict also rests on what the user says of the cluster."""

    def register(check: CheckUnderSettings) -> CheckUnderSettings:
        declare(name, severity, check.__doc__ or "")
        REGISTRY.append(Rule(name, check, takes_settings=True))
        return check

    return register
