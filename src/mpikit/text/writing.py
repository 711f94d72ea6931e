"""Replacing a file's content, wholly or not at all."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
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

    def put(self, *edits: FileEdit) -> None:
        """Make all of the edits, or raise `EditError` and leave every file as it was."""
        for edit in edits:
            self._check_inside(edit.file.name)
        if self.writes:
            write_texts(edits)
        if self._diff_from is not None:
            from mpikit.text.diffing import unified_diff

            self._diffs += (unified_diff(*edit, self._diff_from) for edit in edits)

    def _check_inside(self, name: str) -> None:
        if not os.path.islink(name):  # The search follows no link to a folder.
            return
        target = os.path.realpath(name)
        if not any(os.path.commonpath([root, target]) == root for root in self._roots):
            reason = f"the link leads outside the paths given, to {target}"
            raise EditError(name, reason, "name that file too if it should change")


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block is done."""
    import signal

    held: list[int] = []
    try:
        previous = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    except ValueError:  # Only the main thread gets signals.
        yield
        return
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
    if held:
        signal.raise_signal(signal.SIGINT)


def write_texts(edits: Sequence[FileEdit]) -> None:
    """Replace the files, each in its encoding, once all can be. Raises `EditError`."""
    with contextlib.ExitStack() as drafts:
        renames = []
        for file, text in edits:
            with _as_edit_error(file):
                _check_writable(file.name)
                renames.append(drafts.enter_context(_drafted(file.name, file.encode(text))))
        for file, _ in edits:
            with _as_edit_error(file):
                _check_unchanged(file)
        for (file, _), rename in zip(edits, renames, strict=True):
            with _as_edit_error(file):
                rename()


@contextlib.contextmanager
def _as_edit_error(file: TextFile) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = f"the file cannot be written: {error.strerror}"
        raise EditError(file.name, reason, "mend that, and run the command again") from None


def _check_writable(name: str) -> None:
    if not stat.S_ISREG(os.stat(name).st_mode):
        raise EditError(name, "this is not an ordinary file", "save it as one first")
    if not os.access(name, os.W_OK):  # To rename over a file takes no such right.
        raise EditError(name, "the file is read-only", "make it writable if it should change")


def _check_unchanged(file: TextFile) -> None:
    with open(file.name, "rb") as stream:
        if stream.read() != file.encode(file.text):
            reason = "the file has changed since it was read"
            raise EditError(file.name, reason, "run the command again")


def write_file(path: str, text: str) -> None:
    """Write a file of mpikit's own, such as a report or a baseline."""
    content = text.encode(errors="backslashreplace")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # Such as /dev/stderr.
            with open(path, "wb") as device:
                device.write(content)
        else:
            os.makedirs(os.path.dirname(os.path.realpath(path)), exist_ok=True)
            with _drafted(path, content) as rename:
                rename()
    except OSError as error:
        raise MpikitError(f"cannot write {path}: {error.strerror}") from None


@contextlib.contextmanager
def _drafted(name: str, content: bytes) -> Iterator[Callable[[], None]]:
    """Write a draft beside the file, so that a full disk shows now, and yield its renaming.

    Owner, mode and extended attributes stay, and a link stays a link.
    """
    path = os.path.realpath(name) if os.path.islink(name) else name
    draft = os.path.join(os.path.dirname(path), f".mpikit-{os.urandom(6).hex()}.tmp")
    is_new = not os.path.exists(path)
    mode = 0o666 if is_new else 0o600
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(content)
        if not is_new:
            _make_like(path, draft)
        yield lambda: os.replace(draft, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


def _make_like(original: str, path: str) -> None:
    old, new = os.stat(original), os.stat(path)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        for owner in (old.st_uid, -1):  # Only root may give a file away.
            with contextlib.suppress(OSError):
                os.chown(path, owner, old.st_gid)
                break
    _copy_attributes(original, path)
    os.chmod(path, stat.S_IMODE(old.st_mode))


def _copy_attributes(original: str, path: str) -> None:
    """An ACL is one of them, and the draft may have inherited one that the original lacks."""
    old, new = _attributes(original), _attributes(path)
    for name in new.keys() - old.keys():
        if name.startswith("system.posix_acl"):
            os.removexattr(path, name)
    for name, value in old.items():
        if new.get(name) != value:
            # The system labels a new file itself, and lets few users change that.
            with contextlib.suppress(*[OSError] * name.startswith("security.")):
                os.setxattr(path, name, value)


def _attributes(path: str) -> dict[str, bytes]:
    try:
        names = os.listxattr(path) if hasattr(os, "listxattr") else []
    except OSError:  # The file system has none.
        return {}
    return {name: os.getxattr(path, name) for name in names}
