"""From the paths that a user gives to the files that an operation reads."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from mpikit.model.context import Part
from mpikit.model.finding import Skipped
from mpikit.operations.configuration import Configuration
from mpikit.sources import Kustomizations, SourceFile, find_files, read_file, read_sources
from mpikit.text import TextFile, UnreadableError, decode_text

STDIN = "<stdin>"

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""`map`, or something that does its work in other processes."""


class Input(NamedTuple):
    """A file that is yet to be read, with all that its reading rests on."""

    name: str
    content: bytes | None = None
    """Given for what is not on disk, or not as it is there."""
    named: bool = False
    """Whether the user named it, rather than a folder that holds it."""
    partial: bool = False
    """Whether the configuration marks it as a patch."""
    neighbours: Kustomizations | None = None
    """None for what stands in no folder."""
    skipped: Skipped | None = None
    """Why it is not read, for the likes of a dead link."""

    @property
    def part(self) -> Part:
        if self.partial:
            return Part.PATCH
        return self.neighbours.part_of(self.name) if self.neighbours else Part.WHOLE

    def read(self) -> SourceFile:
        if self.skipped:
            return SourceFile(TextFile(self.name, ""), skipped=[self.skipped])
        if self.content is None:
            file = read_file(self.name, self.named)
        else:
            try:
                file = read_sources(decode_text(self.name, self.content))
            except UnreadableError as error:
                return SourceFile(TextFile(self.name, ""), findings=[error.finding])
        return file.as_part(self.part) if file.sources else file


def find_inputs(paths: Sequence[str], configuration: Configuration) -> list[Input]:
    """Return the named files, and those in the named folders that may hold a job."""
    found = find_files(paths, configuration.exclude, configuration.root)
    named, neighbours = set(paths), Kustomizations()
    inputs = [
        Input(
            file,
            None,
            file in named,
            configuration.matches(file, configuration.partial),
            neighbours,
        )
        for file in found.files
    ]
    return inputs + [Input(skipped.file, skipped=skipped) for skipped in found.skipped]


def would_replace_input(path: str) -> bool:
    """Tell a manifest or a policy from an earlier report, which a new one may replace."""
    if not os.path.isfile(path):
        return False
    return path.lower().endswith((".yaml", ".yml")) or bool(read_file(path).sources)
