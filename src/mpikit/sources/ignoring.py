"""What a search leaves out: the files that Git ignores, and those that patterns cover."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

_GIT_SECONDS = 60
_LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_OVERRIDES = ("-c", "core.fsmonitor=", "-c", f"core.excludesFile={os.devnull}")
"""A repository may name a monitor to run; a user's own ignore file would make results differ."""
_NO_FETCHING = {"GIT_ALLOW_PROTOCOL": ""}
"""A partial clone fetches an ignore file that it lacks, with a program of its own choosing."""


class Patterns:
    """Lines in the syntax of `.gitignore`. Paths are relative and use `/`."""

    def __init__(self, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        self.lines = tuple(lines)
        self._spec = GitIgnoreSpec([])
        for line in self.lines:
            with suppress(ValueError):  # As in Git, a faulty pattern matches nothing.
                # pathspec would take `a/**` for the folder too, and not only for what is in it.
                self._spec += GitIgnoreSpec.from_lines([re.sub(r"/\*\*$", "/**/*", line)])

    def covers(self, path: str) -> bool:
        """Tell whether `path`, or a folder that it lies in, matches. A folder's ends in `/`."""
        folders = (path[: end + 1] for end, character in enumerate(path) if character == "/")
        return any(map(self._spec.match_file, (*folders, path)))


def is_in_repository(folder: str) -> bool:
    while not os.path.lexists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return False
    return True


def ignored_by_git(folder: str) -> set[str]:
    """Return the untracked files and folders below `folder` that Git ignores, each joined to it.

    Where Git is missing or refuses the repository, nothing is ignored, so no job is missed.
    """
    if is_in_repository(folder):
        listing = _git(folder, *_LIST_IGNORED)
    else:  # An empty repository, lent to the folder, lets Git read its `.gitignore` files.
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as lent:
            _git(lent, "init", "--bare", "--template=")
            listing = _git(folder, f"--git-dir={lent}", "--work-tree=.", *_LIST_IGNORED)
    paths = filter(None, listing.split("\0"))
    return {os.path.normpath(os.path.join(folder, path)) for path in paths}


def _git(folder: str, *arguments: str) -> str:
    import subprocess

    # In a hook, Git's variables would point at one repository from inside every other.
    ours = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        printed = subprocess.check_output(
            ["git", "-C", folder, *_OVERRIDES, *arguments],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=ours | _NO_FETCHING,
            timeout=_GIT_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(printed)
