"""The configuration of each open file, read again whenever a file behind it changes."""

import os
from typing import NamedTuple, TypeAlias

from mpikit.model.errors import MpikitError
from mpikit.operations.configuration import Configuration
from mpikit.operations.configuring import Flags, load_configuration, nearest_configuration
from mpikit.text import TextFile, read_text

_Stamp: TypeAlias = tuple[int, int, int] | None


class _Loaded(NamedTuple):
    configuration: Configuration | MpikitError
    stamps: dict[str, _Stamp]


class Workspace:
    def __init__(self, flags: Flags, file: str | None) -> None:
        """`file` is the configuration of all buffers. Without it, each has the nearest."""
        self._flags = flags
        self._file = file
        self._loaded: dict[str | None, _Loaded] = {}

    def configuration_of(self, path: str) -> Configuration | MpikitError:
        """Return the very same object for as long as nothing has changed."""
        file = self._file or nearest_configuration(os.path.dirname(path))
        loaded = self._loaded.get(file)
        if not loaded or any(_stamp(name) != stamp for name, stamp in loaded.stamps.items()):
            loaded = self._loaded[file] = self._load(file)
        return loaded.configuration

    def _load(self, file: str | None) -> _Loaded:
        stamps: dict[str, _Stamp] = {}

        def read(name: str) -> TextFile:
            stamps[name] = _stamp(name)
            return read_text(name)

        try:
            configuration = load_configuration(file, self._flags, read=read)
        except MpikitError as error:
            return _Loaded(error, stamps)
        if configuration.baseline:
            stamps[configuration.baseline.file] = _stamp(configuration.baseline.file)
        return _Loaded(configuration, stamps)


def _stamp(name: str) -> _Stamp:
    try:
        status = os.stat(name)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
