"""From a command's paths to the files that it reads."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from mpikit.cli.configuration import Configuration
from mpikit.manifests import (
    ManifestFile,
    UnreadableError,
    decode_source,
    find_files,
    read_file,
    read_manifests,
)
from mpikit.model.errors import MpikitError

STDIN = "<stdin>"


class Input(NamedTuple):
    """A file that is yet to be read. It is small, so that it can travel to another process."""

    name: str
    partial: bool = False
    """Whether the configuration marks it as a patch."""
    piped: bytes | None = None
    """The content, for stdin."""

    def read(self) -> ManifestFile:
        if self.piped is None:
            return read_file(self.name, self.partial)
        return read_manifests(decode_source(self.name, self.piped))


def find_inputs(paths: Sequence[str], configuration: Configuration) -> list[Input]:
    """Return stdin if `paths` has a `-`, then the files that the other paths hold."""
    named = [path for path in paths if path != "-"]
    found = find_files(named, configuration.exclude, configuration.root)
    files = [Input(file, configuration.matches(file, configuration.partial)) for file in found.files]
    return [Input(STDIN, piped=sys.stdin.buffer.read()), *files] if "-" in paths else files
