"""What surrounds a manifest, as far as that changes the verdict on it."""

from enum import Enum, auto
from typing import NamedTuple


class Part(Enum):
    """How much of a job a manifest has to state."""

    WHOLE = auto()
    """Nothing is added later: it was piped in, built or submitted."""
    UNLISTED = auto()
    """It stands in a file that no kustomization names, so it is whole as far as anyone knows."""
    NAMED_LIKE_A_PATCH = auto()
    BASE = auto()
    """A kustomization lists it as a resource, and an overlay may add to it."""
    BUILT_FROM_A_CHART = auto()
    """Values that are given at install time may add to it."""
    PATCH = auto()
    """It may leave out anything."""
    FRAGMENT = auto()
    """Its text is abridged, or goes on elsewhere. So it too may leave out anything."""


class Context(NamedTuple):
    part: Part = Part.WHOLE
    host: str = ""
    """What holds the job, such as `Workflow` or `script`, unless that is a plain file or a list."""
    live: bool = False
    """Whether it is in a cluster, where `${VAR}` is just text and no longer a placeholder."""
    example: bool = False
    """Whether it may be wrong on purpose, as in a page or a test. Then nothing is an error."""

    @property
    def is_patch(self) -> bool:
        return self.part in (Part.PATCH, Part.FRAGMENT)
