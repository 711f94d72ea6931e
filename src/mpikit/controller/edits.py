"""The part of a spec that a running job can take up, and the part that it cannot."""

from mpikit.controller.record import Record, digest
from mpikit.model.fields import FieldPath, Object, exists, leaves, value_at, with_value, without
from mpikit.model.job import RoleName
from mpikit.resolver.resolution import OVERRIDES

SUSPEND = ("runPolicy", "suspend")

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
_CRD_DEFAULTS = (("protocol", "TCP"), ("name", ""))


def asks_to_suspend(manifest: Object) -> bool:
    return value_at(manifest, ("spec", *SUSPEND)) is True


def with_edits(spec: Object, live: Object) -> Object:
    """Return `spec` with the editable part of `live`. `suspend` is never recorded."""
    for path in _EDITABLE:
        value = value_at(live, path)
        if value is None:
            spec = without(spec, path)
        elif value_at(spec, path[:2]) is not None or len(path) == 1:  # No edit adds a role.
            spec = with_value(spec, path, value)
    pinned: Object = without(spec, SUSPEND)
    return pinned


def fixed_part(manifest: Object) -> str:
    """Return a digest of all that is not editable. Stored records hold it, so it cannot change."""
    spec = manifest["spec"]
    for path in _EDITABLE:
        spec = without(spec, path)
        if value_at(spec, path[:-1]) == {}:
            spec = without(spec, path[:-1]) if path[:-1] else spec
    return digest([spec, value_at(manifest, ("metadata", "annotations", OVERRIDES))])


def keeps_fixed_part(manifest: Object, record: Record) -> bool:
    """A default that a newer CRD fills in under a running job is nobody's edit."""
    if fixed_part(manifest) == record.source:
        return True
    for path, value in leaves(manifest["spec"]):
        if (path[-1], value) in _CRD_DEFAULTS and not exists(record.spec, path):
            manifest = without(manifest, ("spec", *path))
    return fixed_part(manifest) == record.source
