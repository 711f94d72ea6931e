"""The values that a repository builds a chart with."""

import os
from collections.abc import Sequence
from typing import NamedTuple


class ChartValues(NamedTuple):
    """One set of values. A chart may have several, and is built with each."""

    folder: str
    files: Sequence[str] = ()
    settings: Sequence[str] = ()
    """Each as `KEY=VALUE`."""

    def under(self, given: "ChartValues") -> "ChartValues":
        """Return them with the values that the user gives for every chart on top."""
        return ChartValues(
            self.folder, [*self.files, *given.files], [*self.settings, *given.settings]
        )


def values_for(chart: str, configured: Sequence[ChartValues]) -> list[ChartValues]:
    """Return the sets of values that are configured for the chart in this folder."""
    folder = os.path.realpath(chart)
    return [each for each in configured if os.path.realpath(each.folder) == folder]
