from mpikit.controller.workqueue import WorkQueue, backoff

A, B, C = (("team", name) for name in "abc")


def test_a_job_waits_once_and_is_never_handed_out_twice():
    queue = WorkQueue()
    for key in (A, A, B):
        queue.add(key)
    assert queue.take() == A
    queue.add(A)
    queue.add(C)

    assert [queue.take(), queue.take()] == [B, C]
    queue.done(A, failed=False)
    assert queue.take() == A
    assert queue.depth() == 0


def test_news_overtakes_a_timer_however_often():
    queue = WorkQueue()
    queue.add(B, delay=10**9)
    for _ in range(300):
        queue.add(A, delay=10**9)
        queue.add(A)
        assert queue.take() == A
        queue.done(A, failed=False)

    queue.close()
    assert queue.take() is None


def test_a_failed_job_returns_by_itself():
    queue = WorkQueue()
    queue.add(A)

    queue.done(queue.take(), failed=True)

    assert queue.take() == A


def test_the_delay_grows_and_is_capped():
    assert backoff(1) < backoff(4) < backoff(10**6) <= 30
