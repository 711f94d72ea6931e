"""Running every check on one manifest, so that one mistake gives one finding."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import mpikit.linting.rules  # noqa: F401 (fills the registry)
from mpikit.conversion import read_job, validate
from mpikit.enforcement import enforce, settings_under
from mpikit.linting.facts import keys_of
from mpikit.linting.rule import REGISTRY, Check, Problem, Rule
from mpikit.linting.rules.versions import DEFAULT_SERVED, check_served
from mpikit.linting.suppression import apply_annotation
from mpikit.linting.unknowns import UNCHECKED, find_unknowns, report_unknowns
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, Paths, exists
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job
from mpikit.model.settings import Settings
from mpikit.model.shape import shape_of
from mpikit.model.sizing import UNKNOWN_VALUE
from mpikit.schemas import without_placeholder_blocks

if TYPE_CHECKING:
    from mpikit.policies import Policy
    from mpikit.schemas.authority import JsonSchema

_GRANT_NOTHING = ("unknown-field", "invalid-job-name")


class LintOptions(NamedTuple):
    settings: Settings = Settings()
    policy: "Policy | None" = None
    served: Sequence[str] = DEFAULT_SERVED
    schemas: Sequence["JsonSchema"] = ()
    """An organisation's own."""
    partial: bool = False
    """Whether the manifest is a patch, of which only the fields that it states are checked."""
    placeholders: bool = True
    """Whether `${VAR}` is yet to be filled in. In a cluster it is just text."""

    def settings_for(self, manifest: Object) -> Settings:
        return settings_under(self.policy, self.settings, manifest)


def lint_manifest(manifest: Object, options: LintOptions) -> list[Finding]:
    """Return all that is wrong with a manifest, less what its own annotation silences."""
    settings = options.settings_for(manifest)
    checked = validate(manifest, settings, options.partial, options.placeholders)
    findings = _bound(checked.findings, options)
    if shape := shape_of(manifest):
        findings += check_served(shape, options.served, can_move=not options.partial)
        unknowns = find_unknowns(manifest) if options.placeholders else []
        findings += report_unknowns(manifest, unknowns)
        if not options.partial:
            sound = checked.sound
            if unknowns:
                sound = without_placeholder_blocks(sound, shape_of(sound) or shape)
            verdicts = _judge(sound, settings, options)
            findings += _well_founded(verdicts, Paths([*checked.doubtful, *unknowns]), findings)
    for schema in options.schemas:
        findings += schema.check(manifest, options.partial, options.placeholders)
    return apply_annotation(manifest, findings, REGISTRY)


def _judge(sound: Object, settings: Settings, options: LintOptions) -> Iterator[Finding]:
    try:
        job = read_job(sound, settings)
    except InvalidJobError as error:
        yield from error.findings
        return
    resolution = enforce(job, options.policy, settings, placeholders=options.placeholders)
    for finding in resolution.findings:
        if finding.rule not in UNCHECKED:
            yield finding._replace(binding=options.policy is not None)
        elif options.policy:  # The job may be fine, but its size escapes the policy.
            yield finding._replace(severity=Severity.WARNING, binding=True)
        elif finding.rule != UNKNOWN_VALUE:  # Placeholders are reported once, for the whole job.
            yield finding._replace(severity=Severity.HINT)
    for rule, check in checks_for(resolution.job):
        problems = check(resolution.job)
        for problem in _without_copies(list(problems), sound) if options.policy else problems:
            yield rule.finding(problem)


def _without_copies(problems: list[Problem], manifest: Object) -> Iterator[Problem]:
    """A policy fills in a request from a limit, or the reverse, and so copies a mistake in it."""

    def statement(problem: Problem) -> tuple[FieldPath, FieldPath, str]:
        return problem.at[:-2], problem.at[-1:], problem.message

    written = {statement(each) for each in problems if exists(manifest, each.at)}
    for problem in problems:
        if statement(problem) not in written or exists(manifest, problem.at):
            yield problem


def _bound(findings: Iterable[Finding], options: LintOptions) -> list[Finding]:
    """The policy cannot judge an invalid value, so to silence that error would be to escape it."""
    if options.policy is None:
        return list(findings)
    return [
        each._replace(binding=each.severity is Severity.ERROR and each.rule not in _GRANT_NOTHING)
        for each in findings
    ]


def checks_for(job: Job) -> list[tuple[Rule, Check]]:
    """Return the rules that could find something in this job, each with its check."""
    return _rules_about(keys_of(job))


@lru_cache(maxsize=256)
def _rules_about(keys: frozenset[str]) -> list[tuple[Rule, Check]]:
    return [
        (rule, rule.check)
        for rule in REGISTRY.values()
        if rule.check and not (rule.about and keys.isdisjoint(rule.about))
    ]


def _well_founded(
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
