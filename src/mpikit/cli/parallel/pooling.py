"""Workers from the standard pool, where there is no `fork`."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any

_CHUNK = 50

_work: Callable[[Any], Any]
"""Set once in each worker, so that a policy does not travel with every chunk."""


def spread(work: Callable[[Any], Any], items: Sequence[Any], processes: int) -> Iterator[Any]:
    context = multiprocessing.get_context("spawn")
    try:
        pool = ProcessPoolExecutor(processes, context, _start_worker, (work,))
    except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
        yield from map(work, items)
        return
    try:
        yield from pool.map(_do_work, items, chunksize=_CHUNK)
    except BrokenProcessPool:
        raise ChildProcessError from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _do_work(item: Any) -> Any:
    return _work(item)


def _exit_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for work forever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
