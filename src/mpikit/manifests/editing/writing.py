"""Replacing a file's content, wholly or not at all."""

import contextlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from mpikit.manifests.editing.errors import EditError
from mpikit.manifests.source import Source


class Boundary:
    """The files and folders that the user named. A link found in them may lead anywhere."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._roots = frozenset(map(os.path.realpath, paths))

    def check(self, name: str) -> None:
        """Raise EditError unless writing to `name` would write inside the boundary."""
        if not os.path.islink(name):  # The search follows no link to a folder.
            return
        target = Path(os.path.realpath(name))
        if self._roots.isdisjoint(map(str, (target, *target.parents))):
            reason = f"the link leads outside the paths given, to {target}"
            raise EditError(name, reason, "name that file too if it should change")


def write_source(source: Source, text: str) -> None:
    """Replace the file that `source` was read from. Raises EditError and leaves it as it was.

    Encoding, byte order mark, mode and owner stay, and a link stays a link.
    """
    path = os.path.realpath(source.name) if os.path.islink(source.name) else source.name
    scratch = os.path.join(os.path.dirname(path), f".mpikit-{os.urandom(6).hex()}.tmp")
    try:
        status = _writable_status(source.name, path)
        try:
            _write_like(status, scratch, source.encode(text))
            _check_unchanged(source, path)
            os.replace(scratch, path)
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(scratch)
            raise
    except OSError as error:
        reason = f"the file cannot be written: {error.strerror}"
        raise EditError(source.name, reason, "mend that, and run the command again") from None


def _writable_status(name: str, path: str) -> os.stat_result:
    """Renaming over a file needs no right to write to it, so that is checked here."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise EditError(name, "this is not an ordinary file", "save it as one first")
    if not os.access(path, os.W_OK):
        raise EditError(name, "the file is read-only", "make it writable if it should change")
    return status


def _write_like(status: os.stat_result, path: str, content: bytes) -> None:
    """A full disk shows by the time that the file is closed, and so before it replaces another."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        stream.write(content)
        new = os.fstat(stream.fileno())
    if (new.st_uid, new.st_gid) != (status.st_uid, status.st_gid):
        for owner in (status.st_uid, -1):  # Only root may give a file away.
            with contextlib.suppress(OSError):
                os.chown(path, owner, status.st_gid)
                break
    os.chmod(path, stat.S_IMODE(status.st_mode))


def _check_unchanged(source: Source, path: str) -> None:
    with open(path, "rb", buffering=0) as stream:
        if stream.read() != source.encode(source.text):
            reason = "the file has changed since it was read"
            raise EditError(source.name, reason, "run the command again")
