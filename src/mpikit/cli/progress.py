"""A progress bar, for long runs on a terminal."""

import os
import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")

_SECONDS_BEFORE_SHOWING = 0.5
_SECONDS_BETWEEN_FRAMES = 0.1
_WIDTH = 24


def with_progress(items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yield `items`, one for each file, and leave nothing on the screen afterwards."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield from items
        return
    due, bar = monotonic() + _SECONDS_BEFORE_SHOWING, ""
    try:
        for done, item in enumerate(items, 1):
            yield item
            if monotonic() >= due:
                due = monotonic() + _SECONDS_BETWEEN_FRAMES
                bar = f"[{'#' * (_WIDTH * done // total):<{_WIDTH}}] {done:,} of {total:,} files"
                print(f"\r{bar}", end="", file=sys.stderr, flush=True)
    finally:
        if bar:
            print(f"\r{' ' * len(bar)}\r", end="", file=sys.stderr, flush=True)
