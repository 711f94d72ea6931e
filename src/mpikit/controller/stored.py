"""Objects as the API server keeps them: their kinds, their addresses and their owners."""

from mpikit.model.fields import Object
from mpikit.pods.kinds import Kind

EVENT = Kind("v1", "Event")
LEASE = Kind("coordination.k8s.io/v1", "Lease")


def kind_of(obj: Object) -> Kind:
    return Kind(obj["apiVersion"], obj["kind"])


def collection(kind: Kind, namespace: str | None) -> str:
    """Return the URL path of one namespace's objects, or of all."""
    root = f"/apis/{kind.api_version}" if kind.group else f"/api/{kind.api_version}"
    scope = f"/namespaces/{namespace}" if namespace else ""
    return f"{root}{scope}/{kind.plural}"


def collection_of(obj: Object) -> str:
    return collection(kind_of(obj), obj["metadata"]["namespace"])


def path_of(obj: Object) -> str:
    return f"{collection_of(obj)}/{obj['metadata']['name']}"


def owner_of(obj: Object) -> Object:
    """Return the reference to the owner that controls `obj`; empty if there is none."""
    references = obj["metadata"].get("ownerReferences") or ()
    return next((reference for reference in references if reference.get("controller")), {})
