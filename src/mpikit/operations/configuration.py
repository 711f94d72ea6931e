"""What every operation works under."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from mpikit.linting.selection import Selection
from mpikit.linting.served import DEFAULT_SERVED
from mpikit.model.fields import Object
from mpikit.model.finding import Severity
from mpikit.model.settings import Settings
from mpikit.sources.blanks import Blanks
from mpikit.sources.charts import ChartValues

if TYPE_CHECKING:
    from mpikit.caching.cache import Cache
    from mpikit.operations.baseline import Baseline
    from mpikit.policies import Policy
    from mpikit.resolver.overrides import Override
    from mpikit.schemas.authority import JsonSchema
    from mpikit.sources import Patterns

FILE_NAME = ".mpikit.yaml"


class PathIgnore(NamedTuple):
    paths: "Patterns"
    rules: tuple[str, ...]


class Configuration(NamedTuple):
    """The flags and `.mpikit.yaml` in one, with the files that they name already read."""

    settings: Settings = Settings()
    """`settings_for` adds the policy's part."""
    policy: "Policy | None" = None
    overrides: Sequence["Override"] = ()
    served: Sequence[str] = DEFAULT_SERVED
    converts: bool = False
    """Whether the cluster has mpikit's CRD, and so stores every version as v2beta1."""
    schemas: Sequence["JsonSchema"] = ()
    """An organisation's own."""
    selection: Selection = Selection()
    baseline: "Baseline | None" = None
    fail_on: Severity = Severity.ERROR
    fail_on_skipped: bool = False
    root: str = "."
    """The folder at which the patterns start."""
    exclude: "Patterns | None" = None
    partial: "Patterns | None" = None
    ignore_by_path: Sequence[PathIgnore] = ()
    blanks: Blanks = Blanks()
    render: bool = False
    charts: Sequence[ChartValues] = ()
    helm: ChartValues = ChartValues("")
    """For every chart, on top of its own values."""
    cache: "Cache | None" = None
    """The cache, if one is to be used."""

    def settings_for(self, manifest: Object) -> Settings:
        """Fill in what the user has not said from the policy's scopes that match this job."""
        return self.policy.settings(self.settings, manifest) if self.policy else self.settings

    def matches(self, file: str, patterns: "Patterns | None") -> bool:
        if patterns is None:
            return False
        return patterns.covers(os.path.relpath(file, self.root).replace(os.sep, "/"))

    def rules_ignored_in(self, file: str) -> frozenset[str]:
        entries = (entry for entry in self.ignore_by_path if self.matches(file, entry.paths))
        return self.selection.ignore.union(*(entry.rules for entry in entries))
