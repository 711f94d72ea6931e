"""The kinds of object that the controller touches, and where the API server keeps them."""

from typing import NamedTuple

from mpikit.model.fields import Object
from mpikit.model.shape import KIND, Shape


class Kind(NamedTuple):
    api_version: str
    name: str

    @staticmethod
    def of(obj: Object) -> "Kind":
        return Kind(obj["apiVersion"], obj["kind"])

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def plural(self) -> str:
        return f"{self.name.lower()}s"

    @property
    def header(self) -> Object:
        return {"apiVersion": self.api_version, "kind": self.name}

    def path(self, namespace: str | None, name: str = "") -> str:
        """Return the URL path of one object, of a namespace's objects, or of all."""
        root = f"/apis/{self.api_version}" if self.group else f"/api/{self.api_version}"
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{root}{scope}/{self.plural}/{name}".removesuffix("/")


MPI_JOB = Kind(Shape.V2BETA1.api_version, KIND)
POD = Kind("v1", "Pod")
SERVICE = Kind("v1", "Service")
CONFIG_MAP = Kind("v1", "ConfigMap")
SECRET = Kind("v1", "Secret")
EVENT = Kind("v1", "Event")
BATCH_JOB = Kind("batch/v1", "Job")
LEASE = Kind("coordination.k8s.io/v1", "Lease")

VOLCANO = "volcano"


def pod_group_kind(scheduler: str) -> Kind:
    """Any gang scheduler but Volcano is taken for a deployment of scheduler-plugins."""
    if scheduler == VOLCANO:
        return Kind("scheduling.volcano.sh/v1beta1", "PodGroup")
    return Kind("scheduling.x-k8s.io/v1alpha1", "PodGroup")


def path_of(obj: Object) -> str:
    return Kind.of(obj).path(obj["metadata"]["namespace"], obj["metadata"]["name"])
