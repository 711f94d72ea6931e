"""Spreading work over all cores, with the results in order."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from mpikit.model.errors import MpikitError

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_WORTH_A_PROCESS = 100
_LARGEST_CHUNK = 100


def map_in_order(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield `work(item)` for each item, using other processes when there are enough items.

    Where `fork` is missing, `work` is pickled: give a module's function, or a `partial` of one.
    """
    processes = min(_cores(), len(items) // _ITEMS_WORTH_A_PROCESS)
    if processes < 2 or _work is not None:  # In a worker, the other cores are busy already.
        return map(work, items)
    return _in_processes(work, items, processes)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, 61)  # Windows cannot wait on more.


def _in_processes(
    work: Callable[[Item], Result], items: Sequence[Item], processes: int
) -> Iterator[Result]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    try:
        pool = ProcessPoolExecutor(processes, initializer=_start_worker, initargs=(work,))
    except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
        yield from map(work, items)
        return
    chunk = min(len(items) // (processes * 4), _LARGEST_CHUNK)
    try:
        yield from pool.map(_do_work, items, chunksize=chunk)
    except BrokenProcessPool:
        raise MpikitError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


_work: Callable[[Any], Any] | None = None
"""Set once in each worker, so that a policy does not travel with every chunk."""


def _start_worker(work: Callable[[Any], Any]) -> None:
    import signal
    import threading

    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _do_work(item: Any) -> Any:
    assert _work, "the worker was started"
    return _work(item)


def _exit_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for work forever."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
