"""The annotation `mpikit/leftovers`: its format, and its place in a manifest."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from mpikit.conversion.leftovers.differences import Difference, apply_differences
from mpikit.model.fields import Json, Object, value_at, with_value
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape

ANNOTATION = ("metadata", "annotations", "mpikit/leftovers")
VERSION = 1

_ANNOTATIONS_LIMIT = 256 * 1024  # Kubernetes' own, on keys and values together.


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
    from mpikit.conversion.leftovers.forms import DOCUMENT  # pydantic is slow to import.

    try:
        shapes = DOCUMENT.validate_json(text, strict=True)["shapes"]
    except ValueError:
        raise MalformedError(f"it does not have the form of version {VERSION}") from None
    return {shape: _read_entry(entry) for shape, entry in shapes.items()}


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


def _write_entry(entry: Leftovers) -> Object:
    settings = {
        "unitsPerNode": entry.settings.units_per_node,
        "processingResource": entry.settings.processing_resource,
        "v1Operator": entry.settings.v1_operator,
    }
    return {"differences": entry.differences} | {k: v for k, v in settings.items() if v is not None}


def _read_entry(entry: Json) -> Leftovers:
    settings = map(entry.get, ("unitsPerNode", "processingResource", "v1Operator"))
    return Leftovers(entry["differences"], Settings(*settings))
