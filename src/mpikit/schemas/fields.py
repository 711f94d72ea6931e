"""What a shape's schema says of one field, for people who are writing it."""

from typing import NamedTuple

from mpikit.model.fields import FieldPath, Json, Object
from mpikit.model.shape import Shape
from mpikit.schemas.catalog import definitions_of, resolved, root_of
from mpikit.schemas.glossary import POD_FIELDS


class Field(NamedTuple):
    meaning: str
    type: str
    default: Json
    values: list[str]
    """The words that it takes, if there are only a few."""
    keys: list[str]
    """The fields of its value, or of each of its items."""
    required: list[str]


def field_at(shape: Shape, path: FieldPath) -> Field | None:
    """Describe the field at `path`, in which the indexes of lists may be left out."""
    definitions = definitions_of(shape, strict=True)

    def whole(schema: Object) -> Object:
        return resolved(schema, definitions) | schema

    def item(schema: Object) -> Object:
        return whole(schema["items"]) if "items" in schema else schema

    keys = [step for step in path if isinstance(step, str)]
    schema, meaning = root_of(shape), ""
    for key in keys:
        parent = item(schema)
        is_named = key in parent.get("properties", ())
        if not (
            child := parent["properties"][key] if is_named else parent.get("additionalProperties")
        ):
            return None
        schema = whole(child)
        meaning = schema.get("description") or (POD_FIELDS.get(key, "") if is_named else "")
    inner, types = item(schema), schema.get("type", ())
    words = ["true", "false"] if types == "boolean" else inner.get("enum") or inner.get("examples")
    return Field(
        meaning,
        types if isinstance(types, str) else " or ".join(types),
        schema.get("default"),
        [word for word in words or () if word],
        list(inner.get("properties", ())),
        inner.get("required", []),
    )
