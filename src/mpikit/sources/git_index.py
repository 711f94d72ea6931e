"""Which files Git tracks. Those are not ignored, whatever the ignore files say.

The index is read directly: Git may be missing, and would run what a repository configures.
"""

import os
import re
from collections.abc import Iterator
from functools import cached_property

_HEADER_BYTES = 12
_STAT_BYTES = 40
_HAS_MORE_FLAGS = 0x40
_SHARES_PREFIXES = 4
"""The version in which a name is told by how it differs from the one before."""


class GitIndex:
    """The index of the repository at `root`, read only once a path is asked about."""

    def __init__(self, root: str, endings: tuple[str, ...]) -> None:
        self._root = os.path.join(root, "")
        self._endings = tuple(map(os.fsencode, endings))

    def tracks(self, path: str) -> bool:
        """Tell whether the absolute `path` is, or holds, a tracked file with one of the endings."""
        return os.fsencode(path.removeprefix(self._root).replace(os.sep, "/")) in self._paths

    @cached_property
    def _paths(self) -> set[bytes]:
        folder = _git_folder(self._root)
        uses_sha256 = re.search(
            rb"(?i)objectformat *= *sha256", _content(_shared(folder), "config")
        )
        paths: set[bytes] = set()
        for name in _names(_content(folder, "index"), 32 if uses_sha256 else 20):
            if name.lower().endswith(self._endings):
                while name and name not in paths:
                    paths.add(name)
                    name = name.rpartition(b"/")[0]
        return paths


def exclude_file(root: str) -> str:
    """Return the ignore file that a repository keeps outside its tree."""
    return os.path.join(_shared(_git_folder(root)), "info", "exclude")


def _git_folder(root: str) -> str:
    """In a worktree or a submodule, `.git` is a file that names the real folder."""
    link = _content(root, ".git").removeprefix(b"gitdir:").strip()
    return os.path.join(root, os.fsdecode(link) or ".git")


def _shared(git_folder: str) -> str:
    return os.path.join(git_folder, os.fsdecode(_content(git_folder, "commondir").strip()))


def _content(folder: str, name: str) -> bytes:
    path = os.path.join(folder, name)
    try:
        if not os.path.isfile(path):
            return b""
        with open(path, "rb") as stream:
            return stream.read()
    except OSError:
        return b""


def _names(index: bytes, hash_bytes: int) -> Iterator[bytes]:
    """Yield the entries' names, as gitformat-index(5) lays them out, for as long as it holds."""
    version, entries = int.from_bytes(index[4:8]), int.from_bytes(index[8:_HEADER_BYTES])
    start, name = _HEADER_BYTES, b""
    try:
        for _ in range(entries if index.startswith(b"DIRC") else 0):
            flags = start + _STAT_BYTES + hash_bytes
            at = flags + (4 if index[flags] & _HAS_MORE_FLAGS else 2)
            if version == _SHARES_PREFIXES:
                dropped, at = _number(index, at)
                end = index.index(0, at)
                name, start = name[: len(name) - dropped] + index[at:end], end + 1
            else:
                end = index.index(0, at)
                name, start = index[at:end], end + 8 - (end - start) % 8
            yield name
    except (IndexError, ValueError):
        return


def _number(index: bytes, start: int) -> tuple[int, int]:
    """Read an integer of seven bits to the byte, and return it with its end."""
    value = -1
    for at in range(start, start + 4):
        value = (value + 1) << 7 | index[at] & 0x7F
        if index[at] < 0x80:
            return value, at + 1
    raise ValueError("no path is this long")
