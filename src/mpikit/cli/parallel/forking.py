"""Workers by bare `fork`. The standard pool takes longer to import than 50 files take to lint."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple, NoReturn

_CHUNK = 10  # Small, so that a pipe holds many results and no worker waits for its turn.


class _Worker(NamedTuple):
    process: int
    results: BinaryIO


def spread(work: Callable[[Any], Any], items: Sequence[Any], processes: int) -> Iterator[Any]:
    """Deal chunks out in turn. This process keeps one share, and any that it could not fork for."""
    chunks = [items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK)]
    workers: dict[int, _Worker] = {}
    try:
        for share in range(1, processes):
            if worker := _fork(work, chunks[share::processes], list(workers.values())):
                workers[share] = worker
        for number, chunk in enumerate(chunks):
            worker = workers.get(number % processes)
            yield from _receive(worker) if worker else map(work, chunk)
    finally:
        for worker in workers.values():
            worker.results.close()
        for worker in workers.values():
            os.waitpid(worker.process, 0)


def _fork(
    work: Callable[[Any], Any], chunks: list[Sequence[Any]], siblings: list[_Worker]
) -> _Worker | None:
    reading, writing = os.pipe()
    try:
        process = os.fork()
    except OSError:
        os.close(reading)
        os.close(writing)
        return None
    if process == 0:
        # With the parent as its pipe's only reader, a worker's next write fails once that is gone.
        for inherited in (reading, *(sibling.results.fileno() for sibling in siblings)):
            os.close(inherited)
        _serve(work, chunks, writing)
    os.close(writing)
    return _Worker(process, open(reading, "rb"))


def _serve(work: Callable[[Any], Any], chunks: list[Sequence[Any]], pipe: int) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
        with open(pipe, "wb") as results:
            for chunk in chunks:
                try:
                    message = pickle.dumps([work(item) for item in chunk])
                except Exception as error:
                    message = pickle.dumps(error)
                results.write(message)
                results.flush()
    finally:
        os._exit(0)  # The parent's buffers and exit handlers are not this process's to run.


def _receive(worker: _Worker) -> list[Any]:
    try:
        message: list[Any] | Exception = pickle.load(worker.results)
    except (EOFError, pickle.UnpicklingError):
        raise ChildProcessError from None
    if isinstance(message, Exception):
        raise message
    return message
