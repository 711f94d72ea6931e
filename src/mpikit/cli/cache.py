"""Where lint's cache is, and when a run goes without one."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mpikit.cli.output import tell
from mpikit.reporting.repository import checkout_around

if TYPE_CHECKING:
    from mpikit.caching.cache import Cache


@contextmanager
def cache_from(arguments: argparse.Namespace) -> Iterator["Cache | None"]:
    """No file of a repository has a say in where the cache is, so none can forge it."""
    is_off = arguments.no_cache or os.environ.get("MPIKIT_NO_CACHE", "") not in ("", "0")
    cache = None if is_off else _cache_for(arguments.paths)
    try:
        yield cache
    finally:
        if cache:
            cache.save()


def _cache_for(paths: Sequence[str]) -> "Cache | None":
    from platformdirs import user_cache_dir

    named = os.path.expanduser(os.environ.get("MPIKIT_CACHE_DIR", ""))
    try:
        from mpikit.caching.cache import Cache

        folder = os.path.abspath(named or user_cache_dir("mpikit"))
    except (ImportError, RuntimeError):  # A Python without SQLite, or a user without a home.
        return None
    if not _is_in_their_checkout(folder, paths):
        return Cache(folder)
    if named:
        tell(
            f"mpikit: the cache is off: {named} is inside the repository, where a commit could "
            "forge it; set MPIKIT_CACHE_DIR to a folder outside, or in its .git"
        )
    return None


def _is_in_their_checkout(folder: str, paths: Sequence[str]) -> bool:
    """Only the nearest checkout counts: a home folder may be one too, and hold all projects."""
    # Git checks nothing out into a `.git`, and GitLab can keep only what is in the project.
    spellings = (folder, os.path.realpath(folder))
    places = {each for each in spellings if ".git" not in each.split(os.sep)}
    holders = _checkouts_around(places)
    if not holders:
        return False
    folders = {path if os.path.isdir(path) else os.path.dirname(path) for path in (".", *paths)}
    return not holders.isdisjoint(_checkouts_around(set(map(os.path.realpath, folders))))


def _checkouts_around(folders: set[str]) -> set[str]:
    return {os.path.realpath(root) for root in map(checkout_around, folders) if root}
