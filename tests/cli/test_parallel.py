import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.process import BaseProcess

import pytest

from mpikit.cli.parallel import map_in_order
from mpikit.model.errors import MpikitError

ITEMS = range(500)


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(3), raising=False)


def with_process(item):
    return item, os.getpid()


def is_running(process):
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


def fail(item):
    raise MpikitError("the schema cannot be applied")


def die(item):
    os.kill(os.getpid(), signal.SIGKILL)


def test_other_processes_do_the_work_and_the_order_is_kept():
    items, processes = zip(*map_in_order(with_process, ITEMS), strict=True)
    assert items == tuple(ITEMS)
    assert os.getpid() not in processes


def test_a_small_run_starts_no_process():
    assert {process for _, process in map_in_order(with_process, range(100))} == {os.getpid()}


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(MpikitError, match="the schema cannot be applied"):
        list(map_in_order(fail, ITEMS))


def test_a_killed_worker_is_an_error_and_not_a_shorter_report():
    with pytest.raises(MpikitError, match="was killed"):
        list(map_in_order(die, ITEMS))


def test_stopping_early_leaves_no_worker_behind():
    results = map_in_order(with_process, range(100_000))
    workers = {next(results)[1] for _ in range(1000)}
    results.close()
    assert not any(map(is_running, workers))


@pytest.mark.parametrize(
    ("owner", "step"), [(BaseProcess, "start"), (ProcessPoolExecutor, "shutdown")]
)
def test_ctrl_c_as_the_pool_starts_or_stops_leaves_no_worker_behind(owner, step, monkeypatch):
    proceed = getattr(owner, step)

    def interrupted(self, **keywords):
        if step == "start":
            proceed(self)
        signal.raise_signal(signal.SIGINT)
        if step == "shutdown":
            proceed(self, **keywords)

    monkeypatch.setattr(owner, step, interrupted)
    others = set(multiprocessing.active_children())
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        list(map_in_order(with_process, ITEMS))
    signal.signal(signal.SIGINT, previous)
    assert set(multiprocessing.active_children()) == others
