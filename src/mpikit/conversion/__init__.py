"""From any shape of MPIJob to the version-neutral job, and from there to any other shape."""

from typing import TYPE_CHECKING

from mpikit.conversion.reading import load_job, read_job
from mpikit.conversion.validation import validate

if TYPE_CHECKING:
    from mpikit.conversion.converting import Conversion, Grade, Note, convert, served_shape

__all__ = [
    "Conversion",
    "Grade",
    "Note",
    "convert",
    "load_job",
    "read_job",
    "served_shape",
    "validate",
]


def __getattr__(name: str) -> object:
    """Import the converter on first use: a plain lint only reads."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mpikit.conversion import converting

    return getattr(converting, name)
