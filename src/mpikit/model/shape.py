"""The five shapes that an MPIJob's spec has had, and how to tell them apart."""

from enum import StrEnum

from mpikit.model.fields import Json, Object
from mpikit.model.placeholder import as_written

GROUP = "kubeflow.org"
KIND = "MPIJob"
VERSIONS = ("v1alpha1", "v1alpha2", "v1", "v2beta1")


class Shape(StrEnum):
    V1ALPHA1 = "v1alpha1"
    V1ALPHA2 = "v1alpha2"
    """The shape of the v1alpha2 proposal: `launcherSpec` and `workerSpec`."""
    V1ALPHA2_RELEASED = "v1alpha2-released"
    """What upstream released under the same apiVersion: `mpiReplicaSpecs`."""
    V1 = "v1"
    V2BETA1 = "v2beta1"

    @property
    def version(self) -> str:
        return self.value.removesuffix("-released")

    @property
    def api_version(self) -> str:
        return f"{GROUP}/{self.version}"


_BY_API_VERSION = {f"{GROUP}/{version}": Shape(version) for version in VERSIONS}


def shape_of(manifest: Json) -> Shape | None:
    """Return the shape that a manifest claims, or None if its header names no known MPIJob."""
    api_version = manifest.get("apiVersion") if isinstance(manifest, dict) else None
    if not isinstance(api_version, str) or manifest.get("kind") != KIND:
        return None
    shape = _BY_API_VERSION.get(api_version)
    spec = manifest.get("spec")
    if shape is Shape.V1ALPHA2 and isinstance(spec, dict) and "mpiReplicaSpecs" in spec:
        return Shape.V1ALPHA2_RELEASED
    return shape


def display_name(manifest: Object) -> str:
    """Name a job as kubectl users do: `name`, or `namespace/name`."""
    metadata = manifest.get("metadata")
    if not isinstance(metadata, dict):
        return ""
    parts = (metadata.get("namespace"), metadata.get("name") or metadata.get("generateName"))
    return as_written("/".join([part for part in parts if part and isinstance(part, str)]))
