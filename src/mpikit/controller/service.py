"""The controller as a process: it leads when it may, reports its health, and stops cleanly."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from mpikit import __version__
from mpikit.controller.client import REQUEST_SECONDS, Client
from mpikit.controller.credentials import Credentials
from mpikit.controller.health import serving_health
from mpikit.controller.lease import Elector
from mpikit.controller.loop import Loop, Remit
from mpikit.controller.metrics import LEADER
from mpikit.controller.reloading import reloading_policy
from mpikit.model.errors import MpikitError
from mpikit.pods.blueprint import RenderOptions
from mpikit.policies import Policy

_log = logging.getLogger(__name__)
_TICK_SECONDS = 0.25
_STUCK_SECONDS = 3 * REQUEST_SECONDS


class ControllerOptions(NamedTuple):
    remit: Remit
    rendering: RenderOptions
    policy_file: str | None = None
    lease_seconds: int | None = None
    """None is no election: this is the only replica."""
    health_address: tuple[str, int] | None = None


class Controller:
    def __init__(self, options: ControllerOptions) -> None:
        self._options = options
        self._policy = reloading_policy(options.policy_file) if options.policy_file else None
        self._client = Client(Credentials())
        seconds = options.lease_seconds
        self._elector = Elector(self._client, seconds) if seconds else None
        self._election: threading.Thread | None = None
        self._loop: Loop | None = None
        self._ticked_at = time.monotonic()

    def run(self, stopping: threading.Event) -> None:
        remit = self._options.remit._asdict()
        _log.info("starting", extra={"version": __version__, **remit})
        with ExitStack() as stack:
            if address := self._options.health_address:
                stack.enter_context(serving_health(address, self._unhealthy, self._unready))
            if self._elector:
                self._election = stack.enter_context(_electing(self._elector))
            while not self._wait(stopping):
                term = self._elector.term if self._elector else 0
                if self._seconds_left(term) > 0:
                    self._lead(term, stopping)
        _log.info("stopped")

    def _lead(self, term: int, stopping: threading.Event) -> None:
        _log.info("leading")
        LEADER.set(1)
        policy = self._current_policy()
        self._loop = loop = Loop(
            self._client,
            self._options.remit,
            self._options.rendering,
            self._current_policy,
            lambda: self._seconds_left(term),
        )
        try:
            while not self._wait(stopping) and self._seconds_left(term) > 0:
                if (latest := self._current_policy()) is not policy:
                    policy = latest
                    loop.revisit_all()  # An edit that was refused may be allowed now.
        finally:
            loop.stop()
            self._loop = None
            LEADER.set(0)
            _log.info("no longer leading")

    def _wait(self, stopping: threading.Event) -> bool:
        self._ticked_at = time.monotonic()
        threads = (self._election, *(self._loop.threads if self._loop else ()))
        if any(thread and not thread.is_alive() for thread in threads):
            raise MpikitError("a thread of the controller has died; see the log above")
        self._current_policy()  # A standby, too, says at once that an edit is broken.
        return stopping.wait(_TICK_SECONDS)

    def _current_policy(self) -> Policy | None:
        return self._policy.current() if self._policy else None

    def _seconds_left(self, term: int) -> float:
        return self._elector.seconds_left(term) if self._elector else math.inf

    def _unhealthy(self) -> str | None:
        is_stuck = time.monotonic() - self._ticked_at > _STUCK_SECONDS
        return "the main loop is stuck" if is_stuck else None

    def _unready(self) -> str | None:
        """A standby is ready, or a rolling update would wait for ever."""
        if loop := self._loop:
            return loop.problem()
        return self._elector.problem if self._elector else "starting"


@contextmanager
def _electing(elector: Elector) -> Iterator[threading.Thread]:
    """The lease is kept until the last write has returned."""
    finished = threading.Event()
    thread = threading.Thread(target=elector.run, args=(finished,), daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        finished.set()
        thread.join()
