"""How server-side apply merges a job's lists and mappings: as under upstream's CRDs.

Unless a CRD says otherwise, a list is replaced whole and a mapping is merged key by key.
"""

from mpikit.model.fields import FieldPath, Object, with_value
from mpikit.model.shape import Shape

_LIST_TYPE, _LIST_KEYS = "x-kubernetes-list-type", "x-kubernetes-list-map-keys"
_MAP_TYPE = "x-kubernetes-map-type"
MERGING = "merging"
"""The key under which a definition, or one of its fields, gets the keywords for a CRD."""

_KEYS = {
    "Container.volumeDevices": ["devicePath"],
    "Container.volumeMounts": ["mountPath"],
    "PodSpec.containers": ["name"],
    "PodSpec.initContainers": ["name"],
    "PodSpec.resourceClaims": ["name"],
    "PodSpec.schedulingGates": ["name"],
    "PodSpec.topologySpreadConstraints": ["topologyKey", "whenUnsatisfiable"],
    "PodSpec.volumes": ["name"],
    "ResourceRequirements.claims": ["name"],
}
_STRICT_KEYS = {  # Kubernetes takes repeats in these, and so did the old versions' CRDs.
    "Container.env": ["name"],
    "Container.ports": ["containerPort", "protocol"],
    "PodSpec.hostAliases": ["ip"],
    "PodSpec.imagePullSecrets": ["name"],
}
_V2BETA1_KEYS = {"JobStatus.conditions": ["type"]}
_KEY_DEFAULTS = {"ContainerPort.protocol": "TCP", "LocalObjectReference.name": ""}
_SETS = ("ContainerRestartRuleOnExitCodes.values",)
_WHOLE = (
    "ConfigMapEnvSource",
    "ConfigMapKeySelector",
    "ConfigMapProjection",
    "ConfigMapVolumeSource",
    "FileKeySelector",
    "LabelSelector",
    "LocalObjectReference",
    "NodeSelector",
    "NodeSelectorTerm",
    "ObjectFieldSelector",
    "PodSpec.nodeSelector",
    "ResourceFieldSelector",
    "SecretEnvSource",
    "SecretKeySelector",
    "SecretProjection",
    "TypedLocalObjectReference",
)


def with_merge_rules(definitions: Object, shape: Shape, strict: bool) -> Object:
    """`strict` is for the versions whose CRD described pods."""
    keyed = (
        _KEYS | (_STRICT_KEYS if strict else {}) | (_V2BETA1_KEYS if shape is Shape.V2BETA1 else {})
    )
    rules: dict[str, Object] = {
        **{place: {_LIST_TYPE: "map", _LIST_KEYS: keys} for place, keys in keyed.items()},
        **{place: {"default": value} for place, value in _KEY_DEFAULTS.items()},
        **{place: {_LIST_TYPE: "set"} for place in _SETS},
        **{place: {_MAP_TYPE: "atomic"} for place in _WHOLE},
    }
    for place, keywords in rules.items():
        name, _, field = place.partition(".")
        at = (name, "properties", field) if field else (name,)
        definitions = with_value(definitions, (*at, MERGING), keywords)
    return definitions


def is_list_key(path: FieldPath) -> bool:
    """Tell whether a field is one by which the items of its list are merged."""
    match path:
        case [*_, str(items), int(), key]:
            keyed = (_KEYS | _STRICT_KEYS).items()
            return any(place.endswith(f".{items}") and key in keys for place, keys in keyed)
    return False
