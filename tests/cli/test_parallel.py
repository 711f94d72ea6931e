import os
import signal

import pytest

from mpikit.cli.parallel import map_in_order
from mpikit.model.errors import MpikitError

ITEMS = range(205)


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


def test_every_core_works_and_the_order_is_kept():
    items, processes = zip(*map_in_order(with_process, ITEMS), strict=True)
    assert (items, len(set(processes))) == (tuple(ITEMS), 3)


def test_the_work_is_done_where_no_process_can_be_started(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert list(map_in_order(with_process, ITEMS)) == [(item, os.getpid()) for item in ITEMS]


def test_a_workers_error_reaches_the_caller():
    parent = os.getpid()

    def fail_elsewhere(item):
        if os.getpid() != parent:
            raise MpikitError("the schema cannot be applied")

    with pytest.raises(MpikitError, match="the schema cannot be applied"):
        list(map_in_order(fail_elsewhere, ITEMS))


def test_a_killed_worker_is_an_error_and_not_a_shorter_report():
    parent = os.getpid()

    def die_elsewhere(item):
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(MpikitError, match="was killed"):
        list(map_in_order(die_elsewhere, ITEMS))


def test_stopping_early_leaves_no_worker_behind():
    results = map_in_order(lambda item: (os.getpid(), "x" * 10_000), range(10_000))
    workers = {next(results)[0] for _ in range(100)} - {os.getpid()}
    results.close()
    assert [is_running(worker) for worker in workers] == [False, False]
