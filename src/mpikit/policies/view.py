"""What a policy's rules see as `job`: the resolved job, the same in every shape."""

from collections.abc import Container

from mpikit.model import footprint
from mpikit.model.fields import FieldPath, Json, Object
from mpikit.model.job import Job, Role, RoleName
from mpikit.model.quantity import Quantity

FIELDS = (
    "name",
    "namespace",
    "labels",
    "annotations",
    "shape",
    "workers",
    "slotsPerWorker",
    "implementation",
    "runPolicy",
    "roles",
    "containers",
    "total",
)

_RUN_POLICY = {
    "cleanPodPolicy": "clean_pod_policy",
    "backoffLimit": "backoff_limit",
    "activeDeadlineSeconds": "active_deadline_seconds",
    "ttlSecondsAfterFinished": "ttl_seconds_after_finished",
    "schedulingPolicy": "scheduling_policy",
    "suspend": "suspend",
    "managedBy": "managed_by",
}

FIELDS_BELOW = {
    "runPolicy": tuple(_RUN_POLICY),
    "roles": tuple(role.value for role in RoleName),
    "total": footprint.SECTIONS,
}

_INT64 = 2**63


def view_of(job: Job, namespace: str | None, fields: Container[str]) -> Object:
    """Only the costly fields depend on `fields`. One whose value is not known is absent."""
    workers = job.known_workers
    run = job.run_policy._replace(scheduling_policy=job.run_policy.scheduling_policy or {})
    view: Object = {
        "name": job.name or job.metadata.get("generateName") or "",
        "namespace": namespace,
        "labels": job.metadata.get("labels") or {},
        "shape": job.shape.value,
        "workers": workers,
        "slotsPerWorker": job.known_slots,
        "implementation": str(job.implementation),
        "runPolicy": {key: getattr(run, field) for key, field in _RUN_POLICY.items()},
    }
    if "annotations" in fields:
        view["annotations"] = job.metadata.get("annotations") or {}
    if "roles" in fields:
        view["roles"] = {role.name.value: _role(role) for role in job.roles}
    if "containers" in fields:
        view["containers"] = [
            _container(role, container) for role in job.roles for _, container in role.containers()
        ]
    if "total" in fields and workers is not None:
        view["total"] = _numbers(footprint.of_job(job, workers))
    return dict(_for_cel(view))


def source_of(job: Job, field: str, below: str | None) -> FieldPath:
    """Return the part of the manifest that `job.FIELD.BELOW` shows."""
    if field in ("labels", "annotations"):
        return ("metadata", field, below) if below else ("metadata", field)
    if field in ("name", "namespace"):
        return ("metadata", field)
    if field == "roles":
        return next((role.at for role in job.roles if role.name == below), ("spec",))
    if field == "shape":
        return ("apiVersion",)
    if field == "runPolicy":
        return job.path_of(_RUN_POLICY.get(below or "", ""))
    return job.path_of({"total": "workers", "slotsPerWorker": "slots_per_worker"}.get(field, field))


def number(amount: Quantity) -> float:
    """Equal quantities give equal numbers, however they are spelt."""
    return min(max(amount.nanos, -(10**300)), 10**300) / 10**9


def _role(role: Role) -> Object:
    containers = {
        key: [_container(role, container) for container in role.pod.get(key) or ()]
        for key in ("containers", "initContainers")
    }
    metadata = role.template.get("metadata") or {}
    return {
        "labels": metadata.get("labels") or {},
        "annotations": metadata.get("annotations") or {},
        "restartPolicy": role.restart_policy,
        "main": _container(role, role.main),
        **containers,
        **_numbers(footprint.of_pod(role.pod)),
        "pod": role.pod,
    }


def _container(role: Role, container: Object) -> Object:
    return {**container, "role": role.name.value, **_numbers(footprint.of_container(container))}


def _numbers(amounts: footprint.Footprint) -> Object:
    return {
        section: {name: number(amount) for name, amount in amounts.section(section).items()}
        for section in footprint.SECTIONS
    }


def _for_cel(value: Json) -> Json:
    """Drop nulls, so that `has` tells what is set; and replace what CEL has no value for."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {_for_cel(key): _for_cel(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return list(map(_for_cel, value))
    if isinstance(value, int) and not -_INT64 <= value < _INT64:
        return _INT64 - 1 if value > 0 else -_INT64
    return value
