"""The values that a repository builds a chart with."""

from collections.abc import Sequence
from typing import NamedTuple


class ChartValues(NamedTuple):
    """One set of values. A chart may have several, and is built with each."""

    folder: str
    files: Sequence[str] = ()
    settings: Sequence[str] = ()
    """Each as `KEY=VALUE`."""
