"""Waiting on a condition, so that no test depends on the speed of the machine."""

import time

PATIENCE = 120


def wait_until(condition, what, timeout=PATIENCE):
    """Poll `condition` and return its first true result.

    `what` names the thing awaited. A callable is asked only on failure, and can add the logs.
    """
    deadline, pause = time.monotonic() + timeout, 0.02
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.3, 0.25)
    return result
