"""From a command's paths to the files that it reads."""

import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

from mpikit.cli.configuration import Configuration
from mpikit.manifests import (
    ManifestFile,
    Source,
    UnreadableError,
    decode_source,
    find_files,
    read_file,
    read_manifests,
)
from mpikit.manifests.limits import MAX_FILE_BYTES
from mpikit.model.errors import MpikitError
from mpikit.model.finding import Skipped

STDIN = "<stdin>"


class Input(NamedTuple):
    """A file that is yet to be read. It is small, so that it can travel to another process."""

    name: str
    partial: bool = False
    """Whether the configuration marks it as a patch."""
    named: bool = False
    """Whether the user named it, rather than a folder that holds it."""
    piped: bytes | None = None
    """The content, for stdin."""
    skipped: Skipped | None = None
    """Why it is not read, for the likes of a dead link."""

    def read(self) -> ManifestFile:
        if self.skipped:
            return ManifestFile(Source(self.name, ""), skipped=[self.skipped])
        if self.piped is None:
            return read_file(self.name, self.partial, self.named)
        try:
            return read_manifests(decode_source(self.name, self.piped))
        except UnreadableError as error:
            return ManifestFile(Source(self.name, ""), findings=[error.finding])


def find_inputs(paths: Sequence[str], configuration: Configuration) -> list[Input]:
    """Return stdin if `paths` has a `-`, then the files that the other paths hold."""
    found = find_files(
        [path for path in paths if path != "-"], configuration.exclude, configuration.root
    )
    named = set(paths)
    inputs = [
        Input(file, configuration.matches(file, configuration.partial), file in named)
        for file in found.files
    ]
    inputs += (Input(skipped.file, skipped=skipped) for skipped in found.skipped)
    if "-" in named:
        inputs.insert(0, Input(STDIN, piped=piped_bytes()))
    return inputs


def piped_bytes() -> bytes:
    """Return stdin, cut off one byte past the size limit."""
    if sys.stdin is None:
        raise MpikitError("stdin is closed; pipe manifests in, or name a file")
    return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)


def would_replace_input(path: str) -> bool:
    """Tell a manifest or a policy from an earlier report, which a new one may replace."""
    if not os.path.isfile(path):
        return False
    return path.lower().endswith((".yaml", ".yml")) or bool(read_file(path).manifests)
