"""Spreading work over all cores, with the results in order."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from mpikit.model.errors import MpikitError
from mpikit.text.writing import uninterrupted

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_WORTH_A_PROCESS = 150
_CHUNKS_A_PROCESS = 32

_share: tuple[Callable[[Any], Any], Sequence[Any]] | None = None
"""Set once in each worker, so that only indexes travel to it."""


def map_in_order(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield `work(item)` for each item. Both may be pickled, for other processes to do it."""
    processes = min(_cores(), len(items) // _ITEMS_WORTH_A_PROCESS)
    return map(work, items) if processes < 2 or _share else _spread(work, items, processes)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, 61)  # Windows cannot wait on more.


def _spread(work: Callable[[Any], Any], items: Sequence[Any], processes: int) -> Iterator[Any]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes, initializer=_start_worker, initargs=(work, items))
    chunk = min(len(items) // (processes * _CHUNKS_A_PROCESS) + 1, 200)
    try:
        with uninterrupted():  # A pool that is half started or half stopped cannot be stopped.
            results = pool.map(_work_on, range(len(items)), chunksize=chunk)
        yield from results
    except BrokenProcessPool:
        raise MpikitError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        with uninterrupted():
            pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any], items: Sequence[Any]) -> None:
    import signal
    from threading import Thread

    global _share
    _share = work, items
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Whatever a forked worker has inherited.
    Thread(target=_exit_with_parent, daemon=True).start()


def _work_on(index: int) -> Any:
    assert _share
    work, items = _share
    return work(items[index])


def _exit_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for work for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
