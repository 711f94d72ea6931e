"""The annotation `mpikit/leftovers`: its format, and its place in a manifest."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from mpikit.conversion.leftovers.differences import Difference, apply_differences
from mpikit.model.fields import Json, Object, value_at, with_value
from mpikit.model.settings import Settings, V1Operator
from mpikit.model.shape import Shape

ANNOTATION = ("metadata", "annotations", "mpikit/leftovers")
VERSION = 1

_ANNOTATIONS_LIMIT = 256 * 1024  # Kubernetes' own, on keys and values together.
_DEEPEST = 32  # No MPIJob nests half as deep.


class MalformedError(ValueError):
    """The annotation is not one that this version of mpikit wrote."""


class Leftovers(NamedTuple):
    """What one shape said of a job, beyond what converting back to it gives."""

    differences: list[Difference]
    settings: Settings
    """Those that the conversion depended on."""


def read_annotation(manifest: Object) -> dict[Shape, Leftovers]:
    text = value_at(manifest, ANNOTATION)
    if text is None:
        return {}
    try:
        document = json.loads(text, parse_constant=_refuse)
    except (ValueError, TypeError, RecursionError):
        raise MalformedError("it is not JSON") from None
    if value_at(document, ("version",)) != VERSION:
        raise MalformedError(f"its version is not {VERSION}")
    shapes = document.get("shapes")
    if not isinstance(shapes, dict) or not set(shapes) <= set(Shape):
        raise MalformedError("it does not list known shapes")
    return {Shape(name): _read_entry(entry) for name, entry in shapes.items()}


def with_annotation(manifest: Object, entries: Mapping[Shape, Leftovers]) -> Object:
    shapes = {shape.value: _write_entry(entry) for shape, entry in entries.items()}
    text = json.dumps({"version": VERSION, "shapes": shapes}, sort_keys=True, separators=(",", ":"))
    annotated: Object = with_value(manifest, ANNOTATION, text)
    return {key: annotated[key] for key in ("apiVersion", "kind", "metadata")} | annotated


def without_annotation(manifest: Object) -> Object:
    """Remove the annotation, along with the mappings that held nothing else."""
    return apply_differences(manifest, [{"path": list(ANNOTATION)}])


def annotations_fit(manifest: Object) -> bool:
    annotations = value_at(manifest, ANNOTATION[:2]).items()
    size = sum(len(f"{key}{value}".encode(errors="replace")) for key, value in annotations)
    return size <= _ANNOTATIONS_LIMIT


def _refuse(constant: str) -> None:
    raise ValueError(constant)


def _write_entry(entry: Leftovers) -> Object:
    settings = {
        "unitsPerNode": entry.settings.units_per_node,
        "processingResource": entry.settings.processing_resource,
        "v1Operator": entry.settings.v1_operator,
    }
    return {"differences": entry.differences} | {k: v for k, v in settings.items() if v is not None}


def _read_entry(entry: Json) -> Leftovers:
    changes = value_at(entry, ("differences",))
    if not isinstance(changes, list) or not all(map(_is_difference, changes)):
        raise MalformedError("its differences are not paths with values")
    units, resource, operator = map(entry.get, ("unitsPerNode", "processingResource", "v1Operator"))
    if not (
        (units is None or (type(units) is int and 0 < units < 2**31))
        and isinstance(resource, str | None)
        and operator in (None, *V1Operator)
    ):
        raise MalformedError("its settings are not valid")
    return Leftovers(changes, Settings(units, resource, operator and V1Operator(operator)))


def _is_difference(change: Json) -> bool:
    path = value_at(change, ("path",))
    return (
        isinstance(path, list)
        and 0 < len(path) <= _DEEPEST
        and path[0] not in ("apiVersion", "kind")
        and all(isinstance(step, str) or _is_named(step) for step in path)
        and _is_shallow(change.get("value"), _DEEPEST)
    )


def _is_named(step: Json) -> bool:
    return isinstance(value_at(step, ("name",)), str)


def _is_shallow(value: Json, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_shallow(item, depth - 1) for item in items)
