"""How the controller and the webhook are told to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stop_signal() -> Iterator[threading.Event]:
    """Yield an event that SIGTERM and SIGINT set."""
    stopping = threading.Event()
    # A handler runs between two steps of the main thread, which may hold the event's lock.
    former = {
        number: signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
        for number in (signal.SIGTERM, signal.SIGINT)
    }
    try:
        yield stopping
    finally:
        for number, handler in former.items():
            signal.signal(number, handler)
