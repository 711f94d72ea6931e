"""The kinds of object that a job becomes."""

from typing import NamedTuple

from mpikit.model.fields import Object
from mpikit.model.shape import KIND, Shape


class Kind(NamedTuple):
    api_version: str
    name: str

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def plural(self) -> str:
        return f"{self.name.lower()}s"

    @property
    def header(self) -> Object:
        return {"apiVersion": self.api_version, "kind": self.name}


MPI_JOB = Kind(Shape.V2BETA1.api_version, KIND)
POD = Kind("v1", "Pod")
SERVICE = Kind("v1", "Service")
CONFIG_MAP = Kind("v1", "ConfigMap")
SECRET = Kind("v1", "Secret")
BATCH_JOB = Kind("batch/v1", "Job")

VOLCANO = "volcano"


def pod_group_kind(scheduler: str) -> Kind:
    """Any gang scheduler but Volcano is taken for a deployment of scheduler-plugins."""
    if scheduler == VOLCANO:
        return Kind("scheduling.volcano.sh/v1beta1", "PodGroup")
    return Kind("scheduling.x-k8s.io/v1alpha1", "PodGroup")
