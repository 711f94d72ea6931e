"""Which job to run for a stored MPIJob: resolved once at its start, then edited only by leave."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mpikit.controller.observed import Observed
from mpikit.controller.record import Record, digest
from mpikit.controller.status import Condition
from mpikit.conversion import read_job
from mpikit.model.context import Context
from mpikit.model.edit import apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, format_path, value_at, with_value, without
from mpikit.model.finding import Finding, Severity, errors_in
from mpikit.model.job import RoleName
from mpikit.model.settings import Settings
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from mpikit.pods.blueprint import Blueprint, RenderOptions, blueprint_of
from mpikit.pods.names import CONTROLLER
from mpikit.policies import Policy
from mpikit.resolver.clamps import CLAMPED
from mpikit.resolver.resolution import OVERRIDES

EDIT_REFUSED = "EditRefused"

_SUSPEND = ("runPolicy", "suspend")
_PLACEMENT = (  # What a queue such as Kueue writes when it admits a job.
    ("metadata", "labels"),
    ("metadata", "annotations"),
    ("spec", "nodeSelector"),
    ("spec", "tolerations"),
    ("spec", "schedulingGates"),
)
_EDITABLE: tuple[FieldPath, ...] = (
    ("runPolicy",),
    ("mpiReplicaSpecs", "Worker", "replicas"),
    *(("mpiReplicaSpecs", role.value, "template", *at) for role in RoleName for at in _PLACEMENT),
)
_NEEDS_RESTART = Condition(
    EDIT_REFUSED,
    "JobIsRunning",
    "a running job takes changes to its worker count, runPolicy and placement only; "
    "suspend and resume it to apply the others",
    alarming=True,
)


class Accepted(NamedTuple):
    blueprint: Blueprint
    record: Record
    refused_edit: Condition | None = None
    warnings: Sequence[str] = ()
    """What the policy changed or frowned on while it resolved the job."""


class Rejected(NamedTuple):
    reason: str
    message: str


def is_claimed(manifest: Object, claim_unmanaged: bool) -> bool:
    manager = value_at(manifest, ("spec", "runPolicy", "managedBy"))
    return bool(manager == CONTROLLER or (claim_unmanaged and manager is None))


def asks_to_suspend(manifest: Object) -> bool:
    return value_at(manifest, ("spec", *_SUSPEND)) is True


def take_in(
    observed: Observed, policy: Policy | None, options: RenderOptions
) -> Accepted | Rejected:
    manifest = _as_authored(observed.manifest)
    if observed.record is None:
        return _resolve(manifest, policy, options)
    record, refused = Record.read(observed.record), None
    if record.source != _fixed_part(manifest):
        if not observed.is_idle:
            refused = _NEEDS_RESTART
        elif isinstance(afresh := _resolve(manifest, policy, options), Accepted):
            return afresh
        else:
            refused = Condition(EDIT_REFUSED, *afresh, alarming=True)

    edited = _with_edits(record.spec, manifest["spec"])
    if edited != record.spec:
        if objection := _objection(manifest, record.spec, edited, policy, options):
            refused = Condition(EDIT_REFUSED, *objection, alarming=True)
        else:
            record = record._replace(spec=edited)
    return Accepted(_blueprint(manifest, record, options), record, refused)


def _resolve(
    manifest: Object, policy: Policy | None, options: RenderOptions
) -> Accepted | Rejected:
    analysis = _analysis(manifest, policy)
    try:
        spec = apply_edits(manifest, analysis.resolved().edits).data["spec"]
        record = Record(_with_edits(spec, spec), _fixed_part(manifest))
        blueprint = _blueprint(manifest, record, options)
    except InvalidJobError as error:
        is_valid = not errors_in(analysis.checked.findings)
        return _rejection(
            error.findings, bool(policy and is_valid and analysis.resolution.rejected)
        )
    remarks = analysis.resolution.findings
    warnings = [_worded(each) for each in remarks if each.severity is Severity.WARNING]
    return Accepted(blueprint, record, warnings=warnings)


def _objection(
    manifest: Object, old: Object, new: Object, policy: Policy | None, options: RenderOptions
) -> Rejected | None:
    """More workers must satisfy today's policy. Other edits must only not break it further."""
    manifest = without(manifest, ("metadata", "annotations", OVERRIDES))  # They are applied.
    before, after = (_analysis({**manifest, "spec": spec}, policy) for spec in (old, new))
    if errors := errors_in(after.checked.findings):
        return _rejection(errors)
    try:
        blueprint_of(after.job, options)
    except InvalidJobError as error:
        return _rejection(error.findings)
    breaches = _breaches(after)
    if breaches and (after.job.known_workers or 0) <= (before.job.known_workers or 0):
        tolerated = {finding.rule for finding in _breaches(before)}
        breaches = [finding for finding in breaches if finding.rule not in tolerated]
    return _rejection(breaches, by_policy=policy is not None) if breaches else None


def _breaches(analysis: Analysis) -> list[Finding]:
    """A clamp counts too: the job's pods would keep the value that it was to replace."""
    return [
        finding._replace(severity=Severity.ERROR, hint="") if finding.rule == CLAMPED else finding
        for finding in analysis.resolution.findings
        if finding.severity is Severity.ERROR or finding.rule == CLAMPED
    ]


def _analysis(manifest: Object, policy: Policy | None) -> Analysis:
    return Analysis(manifest, Configuration(policy=policy), Context(live=True))


def _blueprint(manifest: Object, record: Record, options: RenderOptions) -> Blueprint:
    """Suspending always works, whatever else is wrong with an edit."""
    spec = with_value(record.spec, _SUSPEND, asks_to_suspend(manifest))
    return blueprint_of(read_job({**manifest, "spec": spec}, Settings()), options)


def _as_authored(stored: Object) -> Object:
    keys = ("name", "namespace", "uid", "labels", "annotations")
    metadata = {key: stored["metadata"][key] for key in keys if key in stored["metadata"]}
    return {**without(stored, ("status",)), "metadata": metadata, "spec": stored.get("spec") or {}}


def _with_edits(spec: Object, live: Object) -> Object:
    for path in _EDITABLE:
        value = value_at(live, path)
        if value is None:
            spec = without(spec, path)
        elif value_at(spec, path[:2]) is not None or len(path) == 1:  # No edit adds a role.
            spec = with_value(spec, path, value)
    pinned: Object = without(spec, _SUSPEND)
    return pinned


def _fixed_part(manifest: Object) -> str:
    spec = manifest["spec"]
    for path in _EDITABLE:
        spec = without(spec, path)
        if value_at(spec, path[:-1]) == {}:
            spec = without(spec, path[:-1]) if path[:-1] else spec
    return digest([spec, value_at(manifest, ("metadata", "annotations", OVERRIDES))])


def _rejection(findings: Iterable[Finding], by_policy: bool = False) -> Rejected:
    reason = "PolicyViolation" if by_policy else "ValidationError"
    return Rejected(reason, " | ".join(map(_worded, errors_in(findings))))


def _worded(finding: Finding) -> str:
    place = f"{format_path(finding.path)}: " if finding.path else ""
    advice = f"; {finding.hint}" if finding.hint else ""
    return f"{place}{finding.message}{advice} [{finding.rule}]"
