"""Each shape's schema as one document that any JSON Schema validator can use."""

from collections.abc import Iterator

from mpikit.model.fields import Object
from mpikit.model.shape import GROUP, Shape
from mpikit.schemas.catalog import (
    INTEGER_RANGES,
    definitions_of,
    has_strict_crd,
    referenced_name,
    resolved,
    root_of,
)


def schema_for(shape: Shape) -> Object:
    """Return a self-contained draft-07 schema. As in Kubernetes, an optional field may be null."""
    sources = definitions_of(shape, has_strict_crd(shape))
    root = root_of(shape)
    definitions = {
        name: _published(sources[name], sources, nullable=True)
        for name in sorted(set(_names_used(root, sources)))
    }
    return {**_published(root, sources, nullable=False), "definitions": definitions}


def schema_for_version(version: str) -> Object:
    """Return the schema for an apiVersion. That of v1alpha2 takes either of its two layouts."""
    if version != Shape.V1ALPHA2:
        return schema_for(Shape(version))
    proposal, released = schema_for(Shape.V1ALPHA2), schema_for(Shape.V1ALPHA2_RELEASED)
    definitions = {**proposal.pop("definitions"), **released.pop("definitions")}
    del released["$schema"]
    return {
        "$schema": proposal.pop("$schema"),
        "title": f"MPIJob {GROUP}/{version}",
        "if": {"properties": {"spec": {"required": ["mpiReplicaSpecs"]}}},
        "then": released,
        "else": proposal,
        "definitions": dict(sorted(definitions.items())),
    }


def _names_used(schema: Object, definitions: Object) -> Iterator[str]:
    if name := referenced_name(schema):
        yield name
        schema = {"items": definitions[name]}
    below = (schema.get("items"), schema.get("additionalProperties"))
    for child in (*schema.get("properties", {}).values(), *filter(None, below)):
        yield from _names_used(child, definitions)


def _published(schema: Object, definitions: Object, nullable: bool) -> Object:
    if name := referenced_name(schema):
        # Definitions take null, and draft 7 ignores whatever stands beside a reference.
        beside = {key: value for key, value in schema.items() if key != "$ref"}
        if not nullable:
            beside["type"] = resolved(schema, definitions)["type"]
        reference = {"$ref": f"#/definitions/{name}"}
        return {**beside, "allOf": [reference]} if beside else reference

    result = dict(schema)
    if "properties" in schema:
        result["properties"] = {
            key: _published(field, definitions, nullable=key not in schema.get("required", ()))
            for key, field in schema["properties"].items()
        }
    if "items" in schema:
        result["items"] = _published(schema["items"], definitions, nullable=False)
    if entry := schema.get("additionalProperties"):
        result["additionalProperties"] = _published(entry, definitions, nullable=True)
    if bounds := INTEGER_RANGES.get(result.pop("format", "")):
        result.setdefault("minimum", bounds[0])
        result.setdefault("maximum", bounds[-1])
    if nullable:
        types = schema["type"]
        result["type"] = [*types, "null"] if isinstance(types, list) else [types, "null"]
        if "enum" in schema:
            result["enum"] = [*schema["enum"], None]
    return result
