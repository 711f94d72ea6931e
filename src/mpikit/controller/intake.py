"""Which job to run for a stored MPIJob: resolved once at its start, then edited only by leave."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mpikit.controller import queues
from mpikit.controller.edits import (
    SUSPEND,
    asks_to_suspend,
    fixed_part,
    keeps_fixed_part,
    with_edits,
)
from mpikit.controller.observed import Observed
from mpikit.controller.record import DamagedRecordError, Record
from mpikit.controller.status import Condition
from mpikit.conversion import read_job
from mpikit.model.context import Context
from mpikit.model.edit import apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, format_path, value_at, with_value, without
from mpikit.model.finding import Finding, Severity, errors_in
from mpikit.model.settings import Settings
from mpikit.model.wording import with_hint
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from mpikit.pods.blueprint import Blueprint, RenderOptions, blueprint_of
from mpikit.pods.names import CONTROLLER
from mpikit.policies import Policy
from mpikit.resolver.clamps import CLAMPED
from mpikit.resolver.resolution import OVERRIDES

EDIT_REFUSED = "EditRefused"
HELD = "Held"


class Accepted(NamedTuple):
    blueprint: Blueprint
    record: Record | None
    """None where the stored one is damaged."""
    refused_edit: Condition | None = None
    hold: Condition | None = None
    """Why nothing may be created or changed for the job. It can still stop, and end."""
    warnings: Sequence[str] = ()
    """What the policy changed or frowned on while it resolved the job."""


class Rejected(NamedTuple):
    reason: str
    message: str


_NEEDS_RESTART = Rejected(
    "JobIsRunning",
    "a running job takes changes to its worker count, runPolicy and placement only, so none of "
    "this edit is applied; undo its other changes, or suspend and resume the job",
)


def is_claimed(manifest: Object, claim_unmanaged: bool) -> bool:
    manager = value_at(manifest, ("spec", "runPolicy", "managedBy"))
    return bool(manager == CONTROLLER or (claim_unmanaged and manager is None))


def take_in(
    observed: Observed, policy: Policy | None, options: RenderOptions
) -> Accepted | Rejected:
    stored = Analysis(
        _as_authored(observed.manifest), Configuration(policy=policy), Context(live=True)
    )
    try:
        job = _take_in(observed, stored, options)
    except DamagedRecordError as error:
        return _without_record(stored, options, str(error))
    if isinstance(job, Accepted) and (
        why := queues.undercharge(job.blueprint.job, stored, bool(job.refused_edit))
    ):
        return job._replace(hold=Condition(HELD, "QueueUndercharged", why, alarming=True))
    return job


def _take_in(observed: Observed, stored: Analysis, options: RenderOptions) -> Accepted | Rejected:
    if observed.record is None:
        return _resolve(stored, options)
    record = Record.read(observed.record)
    if keeps_fixed_part(stored.manifest, record):
        edited = _edit(record, stored, options)
    else:
        edited = _resolve(stored, options) if observed.is_idle else _NEEDS_RESTART
    if isinstance(edited, Accepted):
        return edited
    refused = Condition(EDIT_REFUSED, *edited, alarming=True)
    try:
        return Accepted(_blueprint(stored, record, options), record, refused)
    except InvalidJobError as error:
        raise DamagedRecordError(observed.record) from error


def _without_record(stored: Analysis, options: RenderOptions, why: str) -> Accepted | Rejected:
    """The spec says enough to follow the pods that exist, and to stop them."""
    hold = Condition(HELD, "RecordDamaged", why, alarming=True)
    try:
        return Accepted(blueprint_of(stored.job, options), None, hold=hold)
    except InvalidJobError as error:
        return _rejection(error.findings)


def _resolve(stored: Analysis, options: RenderOptions) -> Accepted | Rejected:
    try:
        spec = apply_edits(stored.manifest, stored.resolved().edits).data["spec"]
        record = Record(with_edits(spec, spec), fixed_part(stored.manifest))
        blueprint = _blueprint(stored, record, options)
    except InvalidJobError as error:
        is_judged = stored.configuration.policy and not errors_in(stored.checked.findings)
        return _rejection(error.findings, by_policy=bool(is_judged and stored.resolution.rejected))
    remarks = stored.resolution.findings
    warnings = [_worded(each) for each in remarks if each.severity is Severity.WARNING]
    return Accepted(blueprint, record, warnings=warnings)


def _edit(record: Record, stored: Analysis, options: RenderOptions) -> Accepted | Rejected:
    edited = record._replace(spec=with_edits(record.spec, stored.manifest["spec"]))
    if edited != record and (objection := _objection(stored, record.spec, edited.spec)):
        return objection
    try:
        return Accepted(_blueprint(stored, edited, options), edited)
    except InvalidJobError as error:
        return _rejection(error.findings)


def _objection(stored: Analysis, old: Object, new: Object) -> Rejected | None:
    """More workers must satisfy today's policy. Other edits must only not break it further."""
    manifest = without(stored.manifest, ("metadata", "annotations", OVERRIDES))  # They are applied.
    before, after = (
        Analysis({**manifest, "spec": spec}, stored.configuration, stored.context)
        for spec in (old, new)
    )
    if errors_in(after.checked.findings):
        return _rejection(after.checked.findings)
    breaches = _breaches(after)
    if breaches and (after.job.known_workers or 0) <= (before.job.known_workers or 0):
        tolerated = {finding.rule for finding in _breaches(before)}
        breaches = [finding for finding in breaches if finding.rule not in tolerated]
    return _rejection(breaches, stored.configuration.policy is not None) if breaches else None


def _breaches(analysis: Analysis) -> list[Finding]:
    """A clamp counts too: the job's pods would keep the value that it was to replace."""
    return [
        finding._replace(severity=Severity.ERROR, hint="") if finding.rule == CLAMPED else finding
        for finding in analysis.resolution.findings
        if finding.severity is Severity.ERROR or finding.rule == CLAMPED
    ]


def _blueprint(stored: Analysis, record: Record, options: RenderOptions) -> Blueprint:
    """Suspending always works, whatever else is wrong with an edit."""
    spec = with_value(record.spec, SUSPEND, asks_to_suspend(stored.manifest))
    return blueprint_of(read_job({**stored.manifest, "spec": spec}, Settings()), options)


def _as_authored(stored: Object) -> Object:
    keys = ("name", "namespace", "uid", "labels", "annotations")
    metadata = {key: stored["metadata"][key] for key in keys if key in stored["metadata"]}
    return {**without(stored, ("status",)), "metadata": metadata, "spec": stored.get("spec") or {}}


def _rejection(findings: Iterable[Finding], by_policy: bool = False) -> Rejected:
    reason = "PolicyViolation" if by_policy else "ValidationError"
    return Rejected(reason, " | ".join(map(_worded, errors_in(findings))))


def _worded(finding: Finding) -> str:
    place = f"{format_path(finding.path)}: " if finding.path else ""
    return f"{place}{with_hint(finding.message, finding.hint)} [{finding.rule}]"
