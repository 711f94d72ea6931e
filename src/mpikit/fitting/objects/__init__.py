"""Kubernetes' objects, cut down to what bears on fit, and the way from and to plain JSON."""

from typing import NamedTuple, TypeVar

import msgspec

from mpikit.fitting.objects import core, devices, kueue, volcano
from mpikit.fitting.objects.meta import Record, Stored
from mpikit.fitting.objects.pods import Pod
from mpikit.model.fields import Json, Object
from mpikit.model.quantity import Quantity

_R = TypeVar("_R", bound=Record)

_KUEUE = ("kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1")
_DEVICES = ("resource.k8s.io/v1", "resource.k8s.io/v1beta2", "resource.k8s.io/v1beta1")
_NVIDIA = ("resource.nvidia.com/v1beta1",)


class ListedKind(NamedTuple):
    type: type[Stored]
    plural: str
    versions: tuple[str, ...] = ("v1",)
    """The best comes first."""
    namespaced: bool = False

    @property
    def name(self) -> str:
        return self.type.__name__


KINDS = {
    kind.name: kind
    for kind in (
        ListedKind(core.Node, "nodes"),
        ListedKind(core.Namespace, "namespaces"),
        ListedKind(Pod, "pods", namespaced=True),
        ListedKind(core.ResourceQuota, "resourcequotas", namespaced=True),
        ListedKind(core.LimitRange, "limitranges", namespaced=True),
        ListedKind(core.ServiceAccount, "serviceaccounts", namespaced=True),
        ListedKind(core.PersistentVolumeClaim, "persistentvolumeclaims", namespaced=True),
        ListedKind(core.PersistentVolume, "persistentvolumes"),
        ListedKind(core.PriorityClass, "priorityclasses", ("scheduling.k8s.io/v1",)),
        ListedKind(core.RuntimeClass, "runtimeclasses", ("node.k8s.io/v1",)),
        ListedKind(kueue.ClusterQueue, "clusterqueues", _KUEUE),
        ListedKind(kueue.LocalQueue, "localqueues", _KUEUE, namespaced=True),
        ListedKind(kueue.ResourceFlavor, "resourceflavors", _KUEUE),
        ListedKind(kueue.Cohort, "cohorts", _KUEUE),
        ListedKind(kueue.Workload, "workloads", _KUEUE, namespaced=True),
        ListedKind(kueue.WorkloadPriorityClass, "workloadpriorityclasses", _KUEUE),
        ListedKind(kueue.Topology, "topologies", _KUEUE),
        ListedKind(devices.DeviceClass, "deviceclasses", _DEVICES),
        ListedKind(devices.ResourceSlice, "resourceslices", _DEVICES),
        ListedKind(devices.ResourceClaim, "resourceclaims", _DEVICES, namespaced=True),
        ListedKind(
            devices.ResourceClaimTemplate, "resourceclaimtemplates", _DEVICES, namespaced=True
        ),
        ListedKind(devices.ComputeDomain, "computedomains", _NVIDIA, namespaced=True),
        ListedKind(volcano.Queue, "queues", ("scheduling.volcano.sh/v1beta1",)),
    )
}


def kind_of(api_version: str, name: str) -> ListedKind | None:
    """Other API groups have a `Node` or a `Workload` too."""
    kind = KINDS.get(name)
    is_ours = kind and api_version.rpartition("/")[0] == kind.versions[0].rpartition("/")[0]
    return kind if is_ours else None


def from_json(data: Json, type: type[_R]) -> _R:
    """Raises `msgspec.ValidationError`, which names the field."""
    try:
        return msgspec.convert(data, type, dec_hook=_quantity)
    except msgspec.ValidationError as error:
        if "`null`" not in str(error):
            raise
        # Null means absent, and is too rare to look for up front.
        return msgspec.convert(_without_nulls(data), type, dec_hook=_quantity)


def to_json(record: Record) -> Object:
    data: Object = msgspec.to_builtins(record, enc_hook=str)
    return data


def _quantity(_: type, value: Json) -> Quantity:
    return Quantity.parse(value)


def _without_nulls(data: Json) -> Json:
    if isinstance(data, dict):
        return {key: _without_nulls(value) for key, value in data.items() if value is not None}
    return list(map(_without_nulls, data)) if isinstance(data, list) else data
