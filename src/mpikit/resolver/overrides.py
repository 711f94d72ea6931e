"""Per-run values that supersede the template: the `mpikit/overrides` annotation, and `--set`."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mpikit.model.admission import amount_fault, is_resource_name, name_advice
from mpikit.model.edit import Set
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Finding, Severity
from mpikit.model.footprint import SECTIONS
from mpikit.model.job import Job, RoleName, Units
from mpikit.model.manual import declare
from mpikit.model.placeholder import has_placeholder
from mpikit.model.quantity import Quantity, QuantityError
from mpikit.model.resources import is_exclusive
from mpikit.model.sizing import unknown_value
from mpikit.model.spelling import closest
from mpikit.resolver.resolution import OVERRIDES, Step
from mpikit.resolver.sheet import Sheet

INVALID_OVERRIDE = declare(
    "invalid-override",
    Severity.ERROR,
    """An entry of the `mpikit/overrides` annotation, or a `--set`, cannot be applied.

    An override is written like `Worker.limits.memory=64Gi`, and the annotation separates
    them with commas or line breaks. The resource that a job's workers are counted by cannot
    be overridden.
    """,
)


ANNOTATION_AT: FieldPath = ("metadata", "annotations", OVERRIDES)

_VERSION = "version=1"
_EXAMPLE = "Worker.limits.memory=64Gi"


class OverrideError(ValueError):
    def __init__(self, message: str, hint: str) -> None:
        super().__init__(f"{message}; {hint}")
        self.message, self.hint = message, hint


class Override(NamedTuple):
    """One request or limit of a role's main container."""

    role: RoleName
    section: str
    resource: str
    amount: Quantity
    at: FieldPath = ()
    """The annotation that holds it; empty for one from the command line."""

    @staticmethod
    def parse(text: str) -> "Override":
        """Read `ROLE.SECTION.RESOURCE=QUANTITY`, or raise `OverrideError`."""
        target, equals, value = (part.strip() for part in text.partition("="))
        if not equals or target.count(".") < 2:
            raise OverrideError(f"{text!r} is not an override", f"write it like {_EXAMPLE}")
        role, section, resource = target.split(".", 2)
        for word, known in ((role, [name.value for name in RoleName]), (section, SECTIONS)):
            if word not in known:
                hint = f"use {closest(word, known) or ' or '.join(known)}"
                raise OverrideError(f"{word!r} cannot be overridden", hint)
        if not is_resource_name(resource):
            raise OverrideError(f"{resource!r} is not a resource", name_advice(resource))
        try:
            amount = Quantity.parse(value)
        except QuantityError as error:
            raise OverrideError(str(error), error.hint or f"as in {_EXAMPLE}") from None
        if fault := amount_fault(resource, amount):
            raise OverrideError(f"{amount} of {resource} {fault}", "Kubernetes would refuse it")
        return Override(RoleName(role), section, resource, amount)

    def __str__(self) -> str:
        return f"{self.role}.{self.section}.{self.resource}={self.amount}"

    def refusal(self, message: str, hint: str) -> Finding:
        return Finding(INVALID_OVERRIDE, Severity.ERROR, f"{self}: {message}", hint, self.at)


def annotated(job: Job, placeholders: bool) -> tuple[list[Override], list[Finding]]:
    """Return the overrides in a job's annotation, and a finding for each entry that is none."""
    entries = _entries(job)
    versions = [entry for entry in entries if re.match(r"version\s*=", entry)]
    for entry in versions:
        if "".join(entry.split()) != _VERSION:  # The rest may mean something else, so is not read.
            message = f"this mpikit cannot read overrides of {entry!r}"
            return [], [_invalid(entry, message, f"it knows {_VERSION}; upgrade it")]
    overrides: list[Override] = []
    findings: list[Finding] = []
    for entry in entries:
        if placeholders and has_placeholder(entry):
            findings += unknown_value(entry, ANNOTATION_AT, "what the job gets").findings
        elif entry not in versions:
            try:
                overrides.append(Override.parse(entry)._replace(at=ANNOTATION_AT))
            except OverrideError as error:
                findings.append(_invalid(entry, error.message, error.hint))
    return overrides, findings


def obstacle(override: Override, job: Job, main: Sheet | None) -> Finding | None:
    """Say why an override cannot apply to a job as it was read, whose container is `main`."""
    if main is None:
        return override.refusal(f"the job has no {override.role}", "remove the override")
    sets_limit = override.section == "limits" or is_exclusive(override.resource)
    is_counted = isinstance(job.sizing, Units) and override.resource == main.processing_resource
    if sets_limit and is_counted and override.amount != main.get("limits", override.resource):
        message = "this resource decides the number of workers, so it cannot be overridden"
        return override.refusal(message, "change the job's total or its units per node")
    return None


def apply_override(override: Override, main: Sheet) -> None:
    _, section, name, amount, at = override
    sections = [section]
    if is_exclusive(name):  # Its request must equal its limit, so one override moves both.
        is_requested = section == "requests" or main.get("requests", name) is not None
        sections = list(SECTIONS) if is_requested else sections
    reason = "overridden by the annotation" if at else "overridden by --set"
    for each in sections:
        main.set(each, name, amount, Step.OVERRIDE, reason, because=at)


def annotation_update(stored: list[Override], mains: Mapping[RoleName, Sheet]) -> Iterator[Set]:
    """Keep the annotation from undoing, on the next run, what `--set` or a clamp changed."""
    updated = []
    for override in stored:
        main = mains.get(override.role)
        amount = main.get(override.section, override.resource) if main else None
        updated.append(override if amount is None else override._replace(amount=amount))
    if updated != stored:
        yield Set(ANNOTATION_AT, ", ".join([_VERSION, *map(str, updated)]))


def _entries(job: Job) -> list[str]:
    text = ((job.metadata.get("annotations") or {}).get(OVERRIDES) or "").strip()
    is_json = text.startswith(("{", "["))  # One mistake, however many commas it has.
    entries = [text] if is_json else re.split(r"[,\n]", text)
    return [entry.strip() for entry in entries if entry.strip()]


def _invalid(entry: str, message: str, hint: str) -> Finding:
    return Finding(INVALID_OVERRIDE, Severity.ERROR, message, hint, ANNOTATION_AT, excerpt=entry)
