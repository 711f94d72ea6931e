"""Which job to reconcile next. No job is handed to two threads, and none waits twice."""

import heapq
import random
import threading
import time
from collections import Counter
from typing import TypeAlias

Key: TypeAlias = tuple[str, str]
"""A job's namespace and name."""

_FIRST_DELAY = 0.1
_LONGEST_DELAY = 30.0


def backoff(failures: int) -> float:
    """Double the delay with each failure in a row. Jitter spreads out those who failed together."""
    return min(_FIRST_DELAY * 2.0 ** min(failures, 16), _LONGEST_DELAY) * random.uniform(0.5, 1)


class WorkQueue:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._due: dict[Key, float] = {}
        self._order: list[tuple[float, Key]] = []
        """A heap. An entry that `_due` no longer agrees with is skipped."""
        self._busy: set[Key] = set()
        self._failures: Counter[Key] = Counter()
        self._closed = False

    def add(self, key: Key, delay: float = 0) -> None:
        due = time.monotonic() + delay
        with self._changed:
            if due < self._due.get(key, float("inf")):
                self._due[key] = due
                self._schedule(key)

    def take(self) -> Key | None:
        """Wait for a job that is due, which must then be given to `done`. None once closed."""
        with self._changed:
            while not self._closed:
                wait = self._order[0][0] - time.monotonic() if self._order else None
                if wait is None or wait > 0:
                    self._changed.wait(wait and min(wait, _LONGEST_DELAY))
                    continue
                due, key = heapq.heappop(self._order)
                if self._due.get(key) == due and key not in self._busy:
                    del self._due[key]
                    self._busy.add(key)
                    self._changed.notify()  # Another thread takes over the watch on the clock.
                    return key
            return None

    def done(self, key: Key, *, failed: bool) -> None:
        """A job that failed comes up again after a delay of its own."""
        with self._changed:
            self._busy.remove(key)
            if key in self._due:
                self._schedule(key)
            if failed:
                self._failures[key] += 1
                self.add(key, backoff(self._failures[key]))
            else:
                del self._failures[key]

    def depth(self) -> int:
        now = time.monotonic()
        with self._changed:
            return sum(due <= now for due in self._due.values())

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _schedule(self, key: Key) -> None:
        if len(self._order) > 2 * len(self._due) + 100:  # Distant timers that were overtaken.
            self._order = sorted((due, each) for each, due in self._due.items())
        heapq.heappush(self._order, (self._due[key], key))
        self._changed.notify()
