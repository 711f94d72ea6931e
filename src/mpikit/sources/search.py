"""From the paths that a user gives to the files that are read."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from mpikit.model.errors import MpikitError
from mpikit.model.finding import Skipped
from mpikit.sources.forms import is_named_like_manifests
from mpikit.sources.ignoring import Patterns, ignored_by_git, is_in_repository

_DEAD_LINK = "a link that leads to no file"


class Found(NamedTuple):
    files: list[str]
    skipped: list[Skipped]
    """Folders that cannot be listed, and manifests' names that lead to no ordinary file."""


def find_files(paths: Sequence[str], exclude: Patterns | None = None, root: str = ".") -> Found:
    """Return the named files, and all the files in the named folders, sorted.

    Inside a folder, what Git ignores is left out, and links to folders are not followed.
    `exclude` starts at `root`, and applies to named files too.
    """
    search = _Search(exclude, root)
    for path in paths:
        search.add(os.fspath(path))
    return Found(search.files(), sorted(set(search.skipped)))


class _Search:
    def __init__(self, excluded: Patterns | None, root: str) -> None:
        self._excluded = excluded
        self._root = os.path.abspath(root)
        self._files: dict[str, str] = {}
        """By absolute path, so that a file named in two ways is read once."""
        self._links: list[str] = []
        self.skipped: list[Skipped] = []

    def files(self) -> list[str]:
        for link in sorted(self._links):
            self._files.setdefault(os.path.realpath(link), link)
        return sorted(set(self._files.values()))

    def add(self, path: str) -> None:
        if not os.path.exists(path):
            cause = _DEAD_LINK if os.path.islink(path) else "no such file or folder"
            raise MpikitError(f"{path}: {cause}")
        absolute, is_folder = os.path.abspath(path), os.path.isdir(path)
        if self._is_excluded(absolute, is_folder):
            return
        if is_folder:
            self._walk("" if path in (".", "./") else os.path.join(path, ""), absolute)
        else:
            self._files.setdefault(absolute, path)

    def _walk(self, shown: str, top: str) -> None:
        is_asked = is_in_repository(top)
        ignored = ignored_by_git(top) if is_asked else set()
        pending = [(shown, top)]
        while pending:
            shown, folder = pending.pop()
            entries = self._entries(shown)
            if entries.pop(".git", None) and folder != top:  # Another repository starts here.
                ignored |= ignored_by_git(folder)
            elif ".gitignore" in entries and not is_asked:  # Until now, Git had nothing to say.
                ignored, is_asked = ignored | ignored_by_git(top), True
            folder = os.path.join(folder, "")
            for name, entry in entries.items():
                absolute, is_folder = folder + name, entry.is_dir(follow_symlinks=False)
                if absolute in ignored or self._is_excluded(absolute, is_folder):
                    continue
                if is_folder:
                    pending.append((shown + name + os.sep, absolute))
                else:
                    self._add_entry(entry, shown + name, absolute)

    def _is_excluded(self, absolute: str, is_folder: bool) -> bool:
        if self._excluded is None:
            return False
        inside = os.path.relpath(absolute, self._root).replace(os.sep, "/")
        return inside != "." and self._excluded.covers(inside + "/" * is_folder)

    def _entries(self, folder: str) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(folder or ".") as entries:
                return {entry.name: entry for entry in entries}
        except OSError as error:
            reason = f"the folder cannot be listed ({error.strerror}); mend that, or exclude it"
            self.skipped.append(Skipped(folder or ".", reason))
            return {}

    def _add_entry(self, entry: os.DirEntry[str], path: str, absolute: str) -> None:
        if entry.is_file(follow_symlinks=False):
            self._files.setdefault(absolute, path)
        elif os.path.isfile(path):
            self._links.append(path)
        elif is_named_like_manifests(path) and not os.path.isdir(path):
            what = _DEAD_LINK if entry.is_symlink() else "not an ordinary file"
            self.skipped.append(Skipped(path, f"{what}; remove or exclude it"))
