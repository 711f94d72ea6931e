"""A repository's settings: `.mpikit.yaml`, found from the working folder upward."""

import os
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from mpikit.manifests import Patterns
from mpikit.model.finding import Severity
from mpikit.model.settings import Settings

FILE_NAME = ".mpikit.yaml"


class PathIgnore(NamedTuple):
    paths: tuple[str, ...]
    rules: tuple[str, ...]


class Configuration(NamedTuple):
    """Files are named from the working folder; patterns are Git's, and start at `root`."""

    root: str = "."
    settings: Settings = Settings()
    policy: str | None = None
    exclude: tuple[str, ...] = ()
    partial: tuple[str, ...] = ()
    served: tuple[str, ...] | None = None
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    ignore_by_path: tuple[PathIgnore, ...] = ()
    severities: Mapping[str, Severity] = {}
    schemas: tuple[str, ...] = ()
    baseline: str | None = None
    fail_on: Severity = Severity.ERROR
    fail_on_skipped: bool = False

    def matches(self, file: str, patterns: tuple[str, ...]) -> bool:
        if not patterns:
            return False
        return _compiled(patterns).covers(os.path.relpath(file, self.root).replace(os.sep, "/"))

    def rules_ignored_in(self, file: str) -> frozenset[str]:
        entries = (entry for entry in self.ignore_by_path if self.matches(file, entry.paths))
        return frozenset(rule for entry in entries for rule in entry.rules)


def load_configuration(file: str | None = None) -> Configuration:
    """Read `file`, or else the nearest `.mpikit.yaml`. With neither, all is at its default."""
    file = file or _nearest()
    if file is None:
        return Configuration()
    from mpikit.cli.configuration_file import read_configuration  # pydantic is slow to import.

    return read_configuration(file)


def _nearest() -> str | None:
    folder = os.getcwd()
    while not os.path.lexists(candidate := os.path.join(folder, FILE_NAME)):
        if os.path.dirname(folder) == folder:
            return None
        folder = os.path.dirname(folder)
    return os.path.relpath(candidate)


@cache
def _compiled(patterns: tuple[str, ...]) -> Patterns:
    return Patterns(patterns)
