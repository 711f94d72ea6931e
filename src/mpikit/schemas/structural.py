"""The schemas in the form that a CustomResourceDefinition takes: no references, one type a field.

They say what is stored, and leave verdicts to admission, which explains them. So they hold no
enums or bounds, and no defaults but those of a list's keys, which every version has alike: any
other would add fields to a job each time that it is converted.
"""

from mpikit.model.fields import Object
from mpikit.model.settings import V1Operator
from mpikit.model.shape import Shape
from mpikit.schemas.catalog import definitions_of, has_strict_crd, referenced_name, root_of
from mpikit.schemas.merging import MERGING, with_merge_rules

_KEPT = ("description", "type", "format", "pattern")
_UNTYPED = {"x-kubernetes-preserve-unknown-fields": True}


def structural_schema(version: str, v1_operator: V1Operator | None = None) -> Object:
    """Return the `openAPIV3Schema` of one served version. That of v1alpha2 holds both layouts."""
    schema = _of_shape(Shape(version), v1_operator)
    if version == Shape.V1ALPHA2:
        released = _of_shape(Shape.V1ALPHA2_RELEASED, None)["properties"]
        for key in ("spec", "status"):
            part = schema["properties"][key]
            part["properties"] = {**released[key]["properties"], **part["properties"]}
            part.pop("required", None)
        # A list in one layout, and a mapping in the other.
        schema["properties"]["status"]["properties"]["replicaStatuses"] = dict(_UNTYPED)
    return schema


def _of_shape(shape: Shape, v1_operator: V1Operator | None) -> Object:
    strict = has_strict_crd(shape, v1_operator)
    definitions = with_merge_rules(definitions_of(shape, strict), shape, strict)
    schema = _inlined(root_of(shape), definitions)
    schema["properties"]["metadata"] = {"type": "object"}  # The API server's own business.
    del schema["required"]
    return schema


def _inlined(schema: Object, definitions: Object) -> Object:
    result: Object = {key: schema[key] for key in _KEPT if key in schema}
    result |= schema.get(MERGING, {})
    if name := referenced_name(schema):
        return _definition(name, definitions) | result
    if "properties" in schema:
        fields = schema["properties"].items()
        result["properties"] = {key: _inlined(field, definitions) for key, field in fields}
    elif "items" in schema:
        result["items"] = _inlined(schema["items"], definitions)
    elif "additionalProperties" in schema:
        result["additionalProperties"] = _inlined(schema["additionalProperties"], definitions)
    elif schema["type"] == "object":
        result |= _UNTYPED
    if "required" in schema:
        result["required"] = list(schema["required"])
    return result


def _definition(name: str, definitions: Object) -> Object:
    source = definitions[name]
    if name == "Time":
        return {"type": "string", "format": "date-time"}
    if name == "Quantity" and "number" in source["type"]:
        return dict(_UNTYPED)
    if name in ("Quantity", "IntOrString"):
        pattern = {"pattern": source["pattern"]} if "pattern" in source else {}
        return {"x-kubernetes-int-or-string": True, **pattern}
    schema = _inlined(source, definitions)
    if name == "Roles":  # One copy of the pod template, and a misspelt role is not pruned unseen.
        role = schema.pop("properties")["Worker"]
        del schema["required"], role["required"], role["description"]
        role["properties"]["replicas"]["description"] = "The number of pods."
        schema["additionalProperties"] = role
    return schema
