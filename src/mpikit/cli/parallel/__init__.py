"""Spreading work over all cores, with the results in order."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from mpikit.model.errors import MpikitError

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_WORTH_A_FORK = 20
_ITEMS_WORTH_AN_INTERPRETER = 200

_is_worker = False
"""Whether this process has a share of some work, so that the other cores are busy already."""


def map_in_order(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield `work(item)` for each item, using other processes when there are enough items.

    Where `fork` is missing, `work` is pickled: give a module's function, or a `partial` of one.
    """
    can_fork = hasattr(os, "fork") and sys.platform != "darwin"  # It is unsafe on macOS.
    worth = _ITEMS_WORTH_A_FORK if can_fork else _ITEMS_WORTH_AN_INTERPRETER
    processes = min(_cores(), len(items) // worth)
    if processes < 2 or _is_worker:
        return map(work, items)
    if can_fork:
        from mpikit.cli.parallel.forking import spread
    else:
        from mpikit.cli.parallel.pooling import spread
    return _unless_killed(spread(partial(_as_worker, work), items, processes))


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, 61)  # Windows cannot wait on more.


def _as_worker(work: Callable[[Item], Result], item: Item) -> Result:
    global _is_worker
    _is_worker = True
    try:
        return work(item)
    finally:
        _is_worker = False


def _unless_killed(results: Iterator[Result]) -> Iterator[Result]:
    try:
        yield from results
    except ChildProcessError:
        raise MpikitError("a worker process was killed, perhaps for lack of memory") from None
