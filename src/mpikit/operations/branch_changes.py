"""Changing every branch of a job with a function that changes one job."""

from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

from mpikit.model.edit import Change
from mpikit.model.errors import InvalidJobError
from mpikit.model.finding import Finding, Location, Severity, errors_in
from mpikit.operations.branch_checking import variant_of
from mpikit.operations.checking import analyse, findings_of
from mpikit.operations.configuration import Configuration
from mpikit.sources import Source
from mpikit.text.templates.editing import choices_to_edit
from mpikit.text.templates.template import Choice

T = TypeVar("T")


class Attempt(NamedTuple, Generic[T]):
    job: Source
    result: T


def in_each_branch(
    source: Source, configuration: Configuration, attempt: Callable[[Source], T]
) -> dict[Choice, Attempt[T] | None]:
    """Try every variant; one without the job gives None. Raises InvalidJobError or EditError.

    A variant that only a combination of branches makes invalid is left out: no values give it.
    """
    variants = source.variants
    assert variants
    template = variants.template
    needs = template.branch_of(Location(template.file, variants.anchor)).needs
    outcomes: dict[Choice, Attempt[T] | None] = {}
    results: dict[str, T] = {}
    for choice in choices_to_edit(template):
        if job := variant_of(source, choice):
            try:
                if (key := repr(job.manifest)) not in results:
                    results[key] = attempt(job)
                outcomes[choice] = Attempt(job, results[key])
            except InvalidJobError as error:
                if not _is_only_a_combination(error.findings, job, source, configuration):
                    raise InvalidJobError(*map(job.located, error.findings)) from None
        elif not choice.allows(needs):
            outcomes[choice] = None
    return outcomes


def as_one_change(source: Source, changes: Mapping[Choice, Change | None]) -> Change | None:
    if not any(changes.values()):
        return None
    return Change(source.manifest, variants=tuple(changes.items()))


def _is_only_a_combination(
    faults: tuple[Finding, ...], job: Source, source: Source, configuration: Configuration
) -> bool:
    analysis = analyse(job, configuration).by_every_rule()
    own, configuration = analysis.findings, analysis.configuration
    rules = {each.rule for each in faults}
    if not rules <= {each.rule for each in own if each.severity is not Severity.HINT}:
        return False
    return rules.isdisjoint(each.rule for each in errors_in(findings_of(source, configuration)))
