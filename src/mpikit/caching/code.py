"""Telling one state of mpikit's code, and of the libraries under it, from another."""

import contextlib
import os
import sys
from collections.abc import Iterator
from hashlib import blake2b

from mpikit.model.fields import Json

_PACKAGE = os.path.dirname(os.path.dirname(__file__))


def code_stamps() -> Json:
    """Return what changes whenever the code does, and also when it is only installed again."""
    stamps = []
    for entry in _files(_PACKAGE):
        status = entry.stat()
        stamps.append((entry.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return stamps, _libraries()


def code_digest() -> str:
    """Return what is the same for the same code, wherever and whenever it was installed."""
    digest = blake2b(repr(_libraries()).encode())
    for path in sorted(entry.path for entry in _files(_PACKAGE)):
        with open(path, "rb") as stream:
            digest.update(os.fsencode(path.removeprefix(_PACKAGE)) + b"\0" + stream.read() + b"\0")
    return digest.hexdigest()


def _files(folder: str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith((".py", ".json")):
                yield entry
            elif entry.name != "__pycache__" and entry.is_dir():
                yield from _files(entry.path)


def _libraries() -> list[str]:
    """The name of an installed distribution's folder has its version."""
    names = [sys.version]
    for folder in sys.path:
        with contextlib.suppress(OSError):
            names += (name for name in os.listdir(folder) if name.endswith("-info"))
    return sorted(names)
