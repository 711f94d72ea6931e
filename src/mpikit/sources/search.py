"""From the paths that a user gives to the files that are read."""

import os
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from mpikit.model.errors import MpikitError
from mpikit.model.finding import Skipped
from mpikit.sources.git_index import GitIndex, exclude_file
from mpikit.sources.ignoring import Patterns

_TEMPLATE_ENDINGS = (
    ".gotmpl",
    ".j2",
    ".jinja",
    ".jinja2",
    ".template",
    "-template",
    ".tmpl",
    ".tpl",
)
_ENDINGS = (
    *(base + ending for base in (".yaml", ".yml") for ending in ("", *_TEMPLATE_ENDINGS)),
    ".json",
    "kustomization",
)
_DEAD_LINK = "a link that leads to no file"


class Found(NamedTuple):
    files: list[str]
    skipped: list[Skipped]
    """Folders that cannot be listed, and manifests' names that lead to no ordinary file."""


class _Scope(NamedTuple):
    """Patterns, and the way from their folder to the one being listed."""

    patterns: Patterns
    prefix: str


class _Folder(NamedTuple):
    shown: str
    absolute: str
    """Both paths end where an entry's name can follow."""
    excludes: list[_Scope]
    ignores: list[_Scope]
    git: GitIndex | None
    is_ignored: bool = False
    """If so, it is listed only for the files in it that Git tracks."""

    def below(self, name: str, is_ignored: bool) -> "_Folder":
        paths = self.shown + name + os.sep, self.absolute + name + os.sep
        scopes = _entered(self.excludes, name), _entered(self.ignores, name)
        return _Folder(*paths, *scopes, self.git, is_ignored)


def find_files(paths: Sequence[str], exclude: Patterns | None = None, root: str = ".") -> Found:
    """Return the named files, and the YAML and JSON files in the named folders, sorted.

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
        self._root = os.path.join(os.path.abspath(root), "")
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
        inside = _relative(path, self._root) if self._excluded else ""
        if not os.path.isdir(path):
            if not (self._excluded and self._excluded.covers(inside)):
                self._files.setdefault(os.path.abspath(path), path)
        elif not (self._excluded and inside and self._excluded.covers(f"{inside}/")):
            excludes = [_Scope(self._excluded, inside and f"{inside}/")] if self._excluded else []
            self._walk(path, excludes)

    def _walk(self, top: str, excludes: list[_Scope]) -> None:
        shown = "" if top in (".", "./") else os.path.join(top, "")
        absolute = os.path.join(os.path.abspath(top), "")
        pending = [_Folder(shown, absolute, excludes, *_repository_above(top))]
        while pending:
            entries = self._entries(pending[-1].shown)
            folder = self._with_own_patterns(pending.pop(), entries)
            for name, entry in entries.items():
                is_folder = entry.is_dir(follow_symlinks=False)
                if name == ".git" or not (is_folder or name.lower().endswith(_ENDINGS)):
                    continue
                if _ignored(folder.excludes, name, is_folder):
                    continue
                ignored = folder.is_ignored or _ignored(folder.ignores, name, is_folder)
                if ignored and not (folder.git and folder.git.tracks(folder.absolute + name)):
                    continue
                if is_folder:
                    pending.append(folder.below(name, ignored))
                else:
                    self._add_entry(entry, folder.shown + name, folder.absolute + name)

    def _with_own_patterns(self, folder: _Folder, names: Container[str]) -> _Folder:
        if folder.excludes and folder.absolute == self._root:  # The search began above it.
            folder = folder._replace(excludes=[folder.excludes[0]._replace(prefix="")])
        if ".git" in names:  # Another repository starts here.
            ignores = _scopes(exclude_file(folder.absolute), "")
            folder = folder._replace(ignores=ignores, git=GitIndex(folder.absolute, _ENDINGS))
        if ".gitignore" in names:
            ignores = _scopes(f"{folder.absolute}.gitignore", "")
            folder = folder._replace(ignores=ignores + folder.ignores)
        return folder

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
        elif not os.path.isdir(path):
            what = _DEAD_LINK if entry.is_symlink() else "not an ordinary file"
            self.skipped.append(Skipped(path, f"{what}; remove or exclude it"))


def _ignored(scopes: list[_Scope], name: str, is_folder: bool) -> bool:
    for patterns, prefix in scopes:
        verdict = patterns.verdict(prefix + name, is_folder)
        if verdict is not None:
            return verdict
    return False


def _entered(scopes: list[_Scope], name: str) -> list[_Scope]:
    return [_Scope(patterns, f"{prefix}{name}/") for patterns, prefix in scopes]


def _repository_above(folder: str) -> tuple[list[_Scope], GitIndex | None]:
    """Return the repository's ignore files above `folder`, the nearest first, and its index."""
    scopes: list[_Scope] = []
    for parent, prefix in _parents(folder):
        scopes += _scopes(os.path.join(parent, ".gitignore"), prefix)
        if os.path.exists(os.path.join(parent, ".git")):
            return scopes + _scopes(exclude_file(parent), prefix), GitIndex(parent, _ENDINGS)
    return [], None


def _parents(folder: str) -> Iterator[tuple[str, str]]:
    parent, name = os.path.split(os.path.abspath(folder))
    prefix = ""
    while name:
        prefix = f"{name}/{prefix}"
        yield parent, prefix
        parent, name = os.path.split(parent)


def _scopes(ignore_file: str, prefix: str) -> list[_Scope]:
    try:
        if not os.path.isfile(ignore_file):
            return []
        with open(ignore_file, "rb") as stream:
            text = os.fsdecode(stream.read()).removeprefix("\ufeff")
    except OSError:
        return []
    return [_Scope(Patterns(text.split("\n")), prefix)]


def _relative(path: str, root: str) -> str:
    relative = os.path.relpath(path, root).replace(os.sep, "/")
    return "" if relative == "." else relative
