"""Running the rules on one job, so that one mistake gives one finding."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from mpikit.linting.facts import keys_of
from mpikit.linting.rule import REGISTRY, Rule, Tag
from mpikit.model.fields import FieldPath, Object, Paths, exists
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job
from mpikit.model.settings import Settings


def all_rules() -> list[Rule]:
    import mpikit.linting.rules  # noqa: F401 (fills the registry, once a job is to be judged)

    return REGISTRY


@cache
def tagged(tag: Tag) -> frozenset[str]:
    return frozenset(rule.name for rule in all_rules() if tag in rule.tags)


def run_rules(job: Job, selected: frozenset[str], settings: Settings) -> Iterator[Finding]:
    """Run the `selected` rules, or all of them if none is."""
    for rule in _rules_about(keys_of(job), selected):
        for problem in rule.check(job, settings) if rule.takes_settings else rule.check(job):
            yield rule.finding(problem)


@lru_cache(maxsize=256)
def _rules_about(keys: frozenset[str], selected: frozenset[str]) -> list[Rule]:
    return [
        rule
        for rule in all_rules()
        if (not selected or rule.name in selected)
        and not (rule.about and keys.isdisjoint(rule.about))
    ]


def without_copies(findings: list[Finding], manifest: Object) -> Iterator[Finding]:
    """A policy fills in a request from a limit, or the reverse, and so copies a mistake in it."""

    def statement(finding: Finding) -> tuple[str, FieldPath, FieldPath, str]:
        return finding.rule, finding.path[:-2], finding.path[-1:], finding.message

    written = {statement(each) for each in findings if exists(manifest, each.path)}
    for finding in findings:
        if statement(finding) not in written or exists(manifest, finding.path):
            yield finding


def well_founded(
    verdicts: Iterable[Finding], doubtful: Paths, earlier: Iterable[Finding]
) -> Iterator[Finding]:
    """Drop what follows from an earlier mistake, rests on an unknown value, or was said before.

    The policy's verdicts all stay: the mistake that would hide one can be silenced.
    """
    at_fault = {_place(finding) for finding in earlier if finding.severity is Severity.ERROR}
    said = set()
    for finding in verdicts:
        place = _place(finding)
        statement = (finding.rule, place, finding.message)  # Roles may share one template.
        if statement in said:
            continue
        if not finding.binding and (place in at_fault or _rests_on(finding, doubtful)):
            continue
        said.add(statement)
        if finding.severity is Severity.ERROR:
            at_fault.add(place)
        yield finding


def _place(finding: Finding) -> tuple[FieldPath, str]:
    return finding.path, finding.excerpt


def _rests_on(finding: Finding, doubtful: Paths) -> bool:
    return any(map(doubtful.any_overlaps, (finding.path, *finding.because)))
