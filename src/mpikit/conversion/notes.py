"""What a conversion has to say about a job."""

from enum import StrEnum
from typing import NamedTuple

from mpikit.model.fields import FieldPath


class Grade(StrEnum):
    EXACT = "exact"
    """The job is written differently and behaves as it did."""
    REVIEW = "review"
    """A person must check something that the manifest cannot show."""
    LOSSY = "lossy"
    """A value that had an effect has no place in the target."""


class Note(NamedTuple):
    grade: Grade
    topic: str
    """A stable name for this kind of note, as listed in docs/versions.md."""
    message: str
    hint: str = ""
    path: FieldPath = ()
    """The field that it concerns, in the source."""
