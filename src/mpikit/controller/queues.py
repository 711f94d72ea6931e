"""Beside Kueue, which charges a queue for what the stored spec says and never sees the pods."""

from collections.abc import Iterator

from mpikit.model import footprint
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, value_at
from mpikit.model.job import Job, Role, RoleName
from mpikit.model.quantity import Quantity
from mpikit.operations.analysis import Analysis

_ON_THE_JOB = (
    ("labels", "kueue.x-k8s.io/queue-name"),
    ("annotations", "kueue.x-k8s.io/queue-name"),  # Before the label, there was an annotation.
    ("labels", "kueue.x-k8s.io/prebuilt-workload-name"),
)
_ON_ADMITTED_TEMPLATES = (  # All that shows of a queue which manages the job's owner.
    ("metadata", "annotations", "kueue.x-k8s.io/workload"),
    ("metadata", "labels", "kueue.x-k8s.io/podset"),
)


def undercharge(running: Job, stored: Analysis, has_refused_edit: bool) -> str | None:
    """Say what the pods of `running` would take beyond their queue's charge, and what to do."""
    if not _is_queued(stored.manifest):
        return None
    try:
        excess = "; ".join(_uncharged(running, stored.job))
    except InvalidJobError:
        excess = "pods that the spec no longer describes"
    if not excess:
        return None
    advice = (
        "undo or correct the edit that was refused"
        if has_refused_edit
        else "put the resources in the job with `mpikit resolve --write`, or have the webhook of "
        "`mpikit install admission` do that"
    )
    problem = "Kueue charges the queue for the spec, and the pods would take more"
    return f"{problem}; {advice}. Not charged: {excess}"


def _is_queued(manifest: Object) -> bool:
    roles = (("spec", "mpiReplicaSpecs", role.value, "template") for role in RoleName)
    marks = [
        *(("metadata", *mark) for mark in _ON_THE_JOB),
        *((*role, *mark) for role in roles for mark in _ON_ADMITTED_TEMPLATES),
    ]
    return any(value_at(manifest, mark) for mark in marks)


def _uncharged(running: Job, stored: Job) -> Iterator[str]:
    workers, charged_workers = (job.known_workers or 0 for job in (running, stored))
    if workers > charged_workers:
        yield f"{workers} workers instead of {charged_workers}"
    for role, charged in zip(running.roles, stored.roles, strict=False):
        if excess := ", ".join(_excess(role, charged)):
            yield f"for each {role.name} pod {excess}"


def _excess(role: Role, charged: Role) -> Iterator[str]:
    paid = footprint.of_pod(charged.pod).requests
    for name, amount in sorted(footprint.of_pod(role.pod).requests.items()):
        if amount > (share := paid.get(name, Quantity(0))):
            yield f"{name} {amount} instead of {share}"
    # The queue picks a flavor of nodes to charge, and writes that flavor's labels here.
    for label, value in (charged.pod.get("nodeSelector") or {}).items():
        if (role.pod.get("nodeSelector") or {}).get(label) != value:
            yield f"nodes other than {label}={value}"
