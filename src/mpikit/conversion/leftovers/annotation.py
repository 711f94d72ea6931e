"""The annotation `mpikit/leftovers`: its text, and its place in a manifest."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mpikit.conversion.leftovers.differences import Difference
from mpikit.conversion.leftovers.places import ABSENT
from mpikit.conversion.shapes.spec import present
from mpikit.model.fields import Json, Object, value_at, with_value, without_and_emptied
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape

ANNOTATION = ("metadata", "annotations", "mpikit/leftovers")
VERSION = 2

_ANNOTATIONS_LIMIT = 256 * 1024  # Kubernetes' own, on keys and values together.
_LONGEST_PLAIN = 16 * 1024
_LONGEST_INFLATED = 2 * 1024 * 1024  # Anyone may write an annotation, and every read inflates it.
_SETTINGS = ("unitsPerNode", "processingResource", "v1Operator")


class UnfitError(ValueError):
    """The annotation cannot be read, or written. The text completes "since"."""


class Leftovers(NamedTuple):
    """What one shape said of a job, beyond what converting its `view` back to it gives."""

    settings: Settings
    """Those that the conversion depended on."""
    view: Shape | None = None
    differences: Sequence[Difference] = ()
    digest: str = ""
    """Of the view's spec."""
    stated: Mapping[str, str] = {}
    """Digests of the view's fields outside its pod templates, and of those that it ignores."""
    shared: Sequence[str] = ()
    """Fields of v1alpha1's template that stand for the launcher's too."""
    paths: Sequence[Object] = ()
    """The differences of version 1, which has none of the above but the settings."""


def read_annotation(manifest: Object) -> dict[Shape, Leftovers]:
    text = value_at(manifest, ANNOTATION)
    if text is None:
        return {}
    from mpikit.conversion.leftovers.forms import DOCUMENT  # pydantic is slow to import.

    try:
        document = json.loads(text)
        if packed := value_at(document, ("deflated",)):
            inflated = zlib.decompressobj().decompress(base64.b64decode(packed), _LONGEST_INFLATED)
            document["shapes"] = json.loads(inflated)
        shapes = DOCUMENT.validate_python(document)["shapes"]
    except (ValueError, TypeError, RecursionError, zlib.error):
        raise UnfitError(f"it has the form of neither version 1 nor {VERSION}") from None
    return {shape: _read_entry(entry) for shape, entry in shapes.items()}


def with_annotation(manifest: Object, entries: Mapping[Shape, Leftovers]) -> Object:
    if not all(isinstance(value_at(manifest, ANNOTATION[:n]), dict | None) for n in (1, 2)):
        raise UnfitError("the annotations are not written out")
    shapes = _dumped({shape.value: _write_entry(entry) for shape, entry in entries.items()})
    encoded = shapes.encode(errors="surrogatepass")
    body = f'"shapes":{shapes}'
    if len(encoded) > _LONGEST_PLAIN:
        body = f'"deflated":"{base64.b64encode(zlib.compress(encoded)).decode()}"'
    annotated: Object = with_value(manifest, ANNOTATION, f'{{"version":{VERSION},{body}}}')
    if len(encoded) > _LONGEST_INFLATED or not annotations_fit(annotated):
        raise UnfitError("they are too large for an annotation")
    return {key: annotated[key] for key in ("apiVersion", "kind", "metadata")} | annotated


def without_annotation(manifest: Object) -> Object:
    return without_and_emptied(manifest, ANNOTATION)


def annotations_fit(manifest: Object) -> bool:
    return _room_in(manifest) >= 0


def surely_has_room(manifest: Object) -> bool:
    """Tell that any leftovers of a job would fit: deflated, they stay below four times its size."""
    size = _size(_dumped([manifest.get("spec"), manifest.get("status")]))
    return _room_in(manifest) > max(4 * size, 2 * _LONGEST_PLAIN)


def _room_in(manifest: Object) -> int:
    annotations = value_at(manifest, ANNOTATION[:2]) or {}
    return _ANNOTATIONS_LIMIT - sum(_size(f"{key}{value}") for key, value in annotations.items())


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _dumped(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)  # Holes stay in sight.


def _write_entry(entry: Leftovers) -> Object:
    settings = present(**dict(zip(_SETTINGS, entry.settings, strict=False)))
    if entry.view is None:
        return settings | {"differences": entry.paths}
    return present(
        view=entry.view,
        **settings,
        differences=[
            present(place=place, was=was or None) | ({} if value is ABSENT else {"value": value})
            for place, value, was in entry.differences
        ],
        shared=entry.shared or None,
        stated=entry.stated,
        digest=entry.digest,
    )


def _read_entry(entry: Json) -> Leftovers:
    settings = Settings(*map(entry.get, _SETTINGS))
    if "view" not in entry:
        return Leftovers(settings, paths=entry["differences"])
    changes = [Difference(**each) for each in entry["differences"]]
    shared = entry.get("shared", ())
    return Leftovers(settings, entry["view"], changes, entry["digest"], entry["stated"], shared)
