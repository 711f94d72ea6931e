"""Which of the variants' findings hold for the template.

Conditions that read differently may depend on each other, so a variant may be one that no values
give. A finding therefore counts only if it does not rest on a combination: it holds wherever its
line is printed, or one condition alone decides it.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from mpikit.model.finding import Finding, Location, Severity
from mpikit.model.formulas import Language
from mpikit.text.faults import past_limit
from mpikit.text.limits import MAX_PROBES, MAX_TEMPLATE_CHARACTERS
from mpikit.text.positions import Lines
from mpikit.text.templates.actions import ActionKind
from mpikit.text.templates.template import Branch, Choice, Conditions, Template
from mpikit.text.templates.variant import Variant, pieces_of

Judge: TypeAlias = Callable[[Choice], Sequence[Finding] | None]
"""Returns a variant's findings, located in the template; None if it has nothing to judge."""


class Variants:
    """A template's variants, made on demand and no more of them than keeps the work linear."""

    def __init__(self, file: str, text: str, language: Language) -> None:
        """Raises ParseError."""
        self.file = file
        self.lines = Lines(file, text)
        self._affordable = MAX_TEMPLATE_CHARACTERS // max(len(text), 1)
        self._require_room(1)
        self.template = Template(text, language)
        self._pieces = pieces_of(self.template)
        self._made: dict[Choice, Variant] = {}
        self.covering: list[Choice] = []
        for choice in self.template.covering():
            self.covering.append(choice)
            self._require_room(len(self.covering))

    def __getitem__(self, choice: Choice) -> Variant:
        if choice not in self._made:
            self._made[choice] = Variant(self._pieces, choice)
        return self._made[choice]

    def can_afford(self, choice: Choice) -> bool:
        most = min(len(self.covering) + MAX_PROBES, self._affordable)
        return choice in self._made or len(self._made) < most

    def branch_of(self, location: Location) -> Branch:
        return self.template.branch_at(self.lines.offset(location.span))

    @cached_property
    def deciding(self) -> dict[tuple[str, bool], list[Branch]]:
        """The branches that each condition leads to, within their own blocks."""
        found: dict[tuple[str, bool], list[Branch]] = {}
        for block in self.template.blocks:
            for branch in block.branches:
                for condition in branch.needs - block.parent.needs:
                    found.setdefault(condition, []).append(branch)
        return found

    def _require_room(self, variants: int) -> None:
        if variants > self._affordable:
            message = (
                f"the template's branches come to more than {MAX_TEMPLATE_CHARACTERS >> 20} MiB"
            )
            raise past_limit(message, "split it into several files", 0)


class Agreed(NamedTuple):
    choice: Choice
    """A variant that has the finding, and to which its path refers."""
    finding: Finding


def identity(finding: Finding) -> Hashable:
    """Return what one finding has in common across variants, whose lists differ in length."""
    keys = tuple(step for step in finding.path if isinstance(step, str))
    return finding.rule, finding.location and finding.location.span[:2], keys


def agreed(variants: Variants, judge: Judge) -> list[Agreed]:
    """Return each finding that holds, once."""
    return list(_Hearing(variants, judge).verdicts())


class _Hearing:
    def __init__(self, variants: Variants, judge: Judge) -> None:
        self._variants = variants
        self._judge = judge
        self._heard: dict[Choice, dict[Hashable, list[Finding]] | None] = {}

    def verdicts(self) -> Iterator[Agreed]:
        seen: set[Hashable] = set()
        for choice in (*self._variants.covering, Choice(others=False)):
            for key, findings in (self._hear(choice) or {}).items():
                if key not in seen:
                    seen.add(key)
                    yield from (Agreed(choice, each) for each in self._weigh(key, findings, choice))

    def _hear(self, choice: Choice) -> dict[Hashable, list[Finding]] | None:
        if choice not in self._heard:
            self._heard[choice] = None
            if (findings := self._judge(choice)) is not None:
                grouped: dict[Hashable, list[Finding]] = {}
                self._heard[choice] = grouped
                for finding in findings:
                    grouped.setdefault(identity(finding), []).append(finding)
        return self._heard[choice]

    def _holds(self, key: Hashable, choice: Choice) -> bool | None:
        heard = self._hear(choice) if self._variants.can_afford(choice) else None
        return None if heard is None else key in heard

    def _exception(self, key: Hashable, needs: Conditions) -> Choice | None:
        """Return a variant that meets `needs` and lacks the finding, if there seems to be one."""
        known = [choice for choice in self._heard if choice.allows(needs)]
        probes = [Choice.of(needs, others) for others in (True, False)]
        return next((each for each in (*known, *probes) if self._holds(key, each) is False), None)

    def _weigh(self, key: Hashable, findings: list[Finding], choice: Choice) -> list[Finding]:
        location = findings[0].location
        needs = self._variants.branch_of(location).needs if location else frozenset()
        exception = self._exception(key, needs) if self._variants.template.blocks else None
        if exception is None:
            return findings
        cause = self._cause(key, choice, exception)
        branches = [
            branch
            for branch in self._variants.deciding.get(cause, ())
            if branch.block and needs <= branch.block.parent.needs
        ]
        if not branches or self._exception(key, needs | {cause}):
            return []
        return [each for finding in findings for each in _only_when(finding, cause, branches)]

    def _cause(self, key: Hashable, having: Choice, lacking: Choice) -> tuple[str, bool]:
        """Halve the differences between two variants down to one that brings the finding."""
        names = sorted({name for name, _ in self._variants.deciding})
        truths = {name: lacking.truth(name) for name in names}
        suspects = [name for name in names if having.truth(name) != truths[name]]
        while len(suspects) > 1:
            half, rest = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
            trial = truths | {name: having.truth(name) for name in half}
            if self._holds(key, Choice.of(frozenset(trial.items()), others=True)):
                suspects = half
            else:
                truths, suspects = trial, rest
        return suspects[0], having.truth(suspects[0])


def _only_when(
    finding: Finding, cause: tuple[str, bool], branches: list[Branch]
) -> Iterator[Finding]:
    """A branch that nobody wrote may be one that nobody takes, as with a loop over nothing."""
    if not any(branch.opener for branch in branches):
        if all(branch.block and branch.block.opener.kind is ActionKind.LOOP for branch in branches):
            return
        if finding.severity is Severity.ERROR:
            finding = finding._replace(severity=Severity.WARNING)
    condition, truth = cause[0].partition("\0")[0], str(cause[1]).lower()
    yield finding._replace(message=f"{finding.message}, when `{condition}` is {truth}", fix=None)
