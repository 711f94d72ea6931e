"""The resolver's answer."""

from enum import StrEnum
from typing import NamedTuple

from mpikit.model import footprint
from mpikit.model.edit import Edit
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job, Role, RoleName
from mpikit.model.sizing import Allocation

OVERRIDES = "mpikit/overrides"
"""The annotation that holds a job's own overrides."""


class Step(StrEnum):
    SIZING = "sizing"
    OVERRIDE = "override"
    DEFAULT = "default"
    CLAMP = "clamp"


class Decision(NamedTuple):
    """One value that the resolver set. A value that was set twice has two decisions."""

    step: Step
    role: RoleName
    field: str
    """`requests` or `limits`; or `workers` or `slotsPerWorker`, which have no container."""
    value: str
    reason: str
    path: FieldPath
    """Where the manifest states the value, or would."""
    container: str | None = None
    resource: str | None = None
    replaced: str | None = None
    because: FieldPath = ()
    """The field of the manifest that `reason` ends on, if there is one."""

    def as_json(self) -> Object:
        return {
            "step": self.step.value,
            "role": self.role.value,
            "container": self.container,
            "field": self.field,
            "resource": self.resource,
            "value": self.value,
            "replaced": self.replaced,
            "reason": self.reason,
            "path": list(self.path),
        }


class Resolution(NamedTuple):
    job: Job
    """Lowered and resolved; or not lowered, where that is among the findings."""
    allocation: Allocation | None
    """None where the job cannot be sized, and a finding says why."""
    decisions: tuple[Decision, ...] = ()
    findings: tuple[Finding, ...] = ()
    edits: tuple[Edit, ...] = ()
    """What makes the source manifest say what was resolved."""
    unwritable: tuple[Finding, ...] = ()
    """The values that `edits` cannot carry, because the source's shape has no place for them."""

    @property
    def rejected(self) -> bool:
        return any(finding.severity is Severity.ERROR for finding in self.findings)

    def as_json(self) -> Object:
        workers = self.job.known_workers or 0
        return {
            "workers": workers,
            "slotsPerWorker": self.job.known_slots,
            "roles": {role.name.value: _role_as_json(role) for role in self.job.roles},
            "total": footprint.of_job(self.job, workers).as_json(),
            "decisions": [decision.as_json() for decision in self.decisions],
        }


def _role_as_json(role: Role) -> Object:
    described: Object = {
        key: [
            {"name": container.get("name"), **footprint.written(container).as_json()}
            for container in role.pod.get(key) or ()
        ]
        for key in ("containers", "initContainers")
    }
    if role.pod.get("resources"):
        described["resources"] = footprint.written(role.pod).as_json()
    return described
