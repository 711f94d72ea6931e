"""Replacing a file's content, wholly or not at all."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterable
from typing import NamedTuple

from mpikit.model.errors import MpikitError
from mpikit.text.errors import EditError
from mpikit.text.file import TextFile


class FileEdit(NamedTuple):
    file: TextFile
    """As it was read."""
    text: str


class Destination:
    """Where a run's edits go: into their files, into a patch, or for a mere check nowhere."""

    def __init__(self, paths: Iterable[str], *, write: bool, diff_from: str | None = None) -> None:
        """`paths` are those that the user named. A patch is to be applied in `diff_from`."""
        self.writes = write
        self._roots = frozenset(map(os.path.realpath, paths))
        self._diff_from = diff_from
        self._diffs: list[str] = []

    @property
    def diff(self) -> str:
        return "".join(self._diffs)

    def put(self, edit: FileEdit) -> None:
        """Raise `EditError`, and leave the file as it was, if the edit cannot be made."""
        self._check_inside(edit.file.name)
        if self.writes:
            write_text(*edit)
        if self._diff_from is not None:
            from mpikit.text.diffing import unified_diff

            self._diffs.append(unified_diff(*edit, self._diff_from))

    def _check_inside(self, name: str) -> None:
        if not os.path.islink(name):  # The search follows no link to a folder.
            return
        target = os.path.realpath(name)
        if not any(os.path.commonpath([root, target]) == root for root in self._roots):
            reason = f"the link leads outside the paths given, to {target}"
            raise EditError(name, reason, "name that file too if it should change")


def write_text(file: TextFile, text: str) -> None:
    """Replace what was read as `file`, in its encoding. Raises `EditError`."""

    def check_unchanged() -> None:
        with open(file.name, "rb") as stream:
            if stream.read() != file.encode(file.text):
                reason = "the file has changed since it was read"
                raise EditError(file.name, reason, "run the command again")

    try:
        if not stat.S_ISREG(os.stat(file.name).st_mode):
            raise EditError(file.name, "this is not an ordinary file", "save it as one first")
        if not os.access(file.name, os.W_OK):  # To rename over a file takes no such right.
            hint = "make it writable if it should change"
            raise EditError(file.name, "the file is read-only", hint)
        _replace(file.name, file.encode(text), check_unchanged)
    except OSError as error:
        reason = f"the file cannot be written: {error.strerror}"
        raise EditError(file.name, reason, "mend that, and run the command again") from None


def write_file(path: str, text: str) -> None:
    """Write a file of mpikit's own, such as a report or a baseline."""
    content = text.encode(errors="backslashreplace")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # Such as /dev/stderr.
            with open(path, "wb") as device:
                device.write(content)
        else:
            os.makedirs(os.path.dirname(os.path.realpath(path)), exist_ok=True)
            _replace(path, content)
    except OSError as error:
        raise MpikitError(f"cannot write {path}: {error.strerror}") from None


def _replace(name: str, content: bytes, last_check: Callable[[], None] = lambda: None) -> None:
    """Mode and owner stay, and a link stays a link. A full disk shows before the renaming."""
    path = os.path.realpath(name) if os.path.islink(name) else name
    draft = os.path.join(os.path.dirname(path), f".mpikit-{os.urandom(6).hex()}.tmp")
    old = os.stat(path) if os.path.exists(path) else None
    mode = 0o600 if old else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(content)
        if old:
            _make_like(old, draft)
        last_check()
        os.replace(draft, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


def _make_like(old: os.stat_result, path: str) -> None:
    new = os.stat(path)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        for owner in (old.st_uid, -1):  # Only root may give a file away.
            with contextlib.suppress(OSError):
                os.chown(path, owner, old.st_gid)
                break
    os.chmod(path, stat.S_IMODE(old.st_mode))
