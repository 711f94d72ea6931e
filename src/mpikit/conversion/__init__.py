"""From any shape of MPIJob to the version-neutral job, and from there to any other shape."""

from importlib import import_module
from typing import TYPE_CHECKING

from mpikit.conversion.reading import read_job
from mpikit.conversion.validation import validate

if TYPE_CHECKING:
    from mpikit.conversion.cluster import Storing, refusals, shapes_without_room
    from mpikit.conversion.converting import Conversion, convert
    from mpikit.conversion.leftovers.keeping import served_shape
    from mpikit.conversion.notes import Grade, Note

__all__ = [
    "Conversion",
    "Grade",
    "Note",
    "Storing",
    "convert",
    "read_job",
    "refusals",
    "served_shape",
    "shapes_without_room",
    "validate",
]

_HOMES = {
    "Conversion": "converting",
    "convert": "converting",
    "refusals": "cluster",
    "shapes_without_room": "cluster",
    "Storing": "cluster",
    "served_shape": "leftovers.keeping",
    "Grade": "notes",
    "Note": "notes",
}


def __getattr__(name: str) -> object:
    """Import the converter on first use: a plain lint only reads."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
