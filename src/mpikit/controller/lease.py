"""Leader election on a Lease. A leader's right to write ends before another's can begin.

No wall clocks are compared. The holder counts from before it asked for a renewal; a rival
counts from after it first saw that renewal; so the holder's time always runs out first.
"""

import logging
import secrets
import socket
import threading
import time
from datetime import UTC, datetime
from http import HTTPStatus

from mpikit.controller.client import ApiError, Client
from mpikit.controller.rbac import LEASE_NAME
from mpikit.controller.stored import LEASE, collection
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object

_log = logging.getLogger(__name__)
_USABLE_SHARE = 0.8  # The rest covers clocks that drift, and a write that is still on its way.
_ATTEMPTS_PER_DURATION = 8


class Elector:
    def __init__(self, client: Client, duration: int) -> None:
        self.identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self.problem: str | None = "the lease has not been read yet"
        self._client, self._duration = client, duration
        self._path = f"{collection(LEASE, client.namespace)}/{LEASE_NAME}"
        self._valid_until = 0.0
        self._seen: Object | None = None
        self._seen_at = 0.0
        self.term = 0
        """Grows with each spell of leadership. What was cached in an earlier one is stale."""

    def seconds_left(self, term: int) -> float:
        """How long writes of the given term are still safe; not positive once they are not."""
        left = self._valid_until - time.monotonic()
        return left if term == self.term else 0.0

    def run(self, stopping: threading.Event) -> None:
        """Take the lease when it is free, keep it, and hand it back at the end."""
        while True:
            try:
                self._attempt()
                self.problem = None
            except MpikitError as error:
                if not (isinstance(error, ApiError) and error.code == HTTPStatus.CONFLICT):
                    self.problem = f"cannot read or renew the lease: {error}"
                    _log.warning(self.problem)
            if stopping.wait(self._duration / _ATTEMPTS_PER_DURATION):
                self._release()
                return

    def _attempt(self) -> None:
        lease = self._read()
        spec = lease.get("spec") or {}
        if spec != self._seen:
            self._seen, self._seen_at = spec, time.monotonic()
        holder = spec.get("holderIdentity")
        is_ours = holder == self.identity
        if not is_ours:
            self._valid_until = 0.0
            expiry = self._seen_at + spec.get("leaseDurationSeconds", self._duration)
            if holder and time.monotonic() < expiry:
                return

        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {**spec, "leaseDurationSeconds": self._duration, "renewTime": now}
        if not is_ours:
            transitions = spec.get("leaseTransitions", -1) + 1
            spec.update(holderIdentity=self.identity, acquireTime=now, leaseTransitions=transitions)
        asked_at = time.monotonic()
        self._write({**lease, "spec": spec})
        if time.monotonic() >= self._valid_until:
            self.term += 1
        self._valid_until = asked_at + self._duration * _USABLE_SHARE

    def _release(self) -> None:
        self._valid_until = 0.0
        try:
            lease = self._read()
            if (lease.get("spec") or {}).get("holderIdentity") == self.identity:
                self._write({**lease, "spec": {**lease["spec"], "holderIdentity": None}})
        except MpikitError as error:
            _log.warning("cannot hand back the lease, so it will expire: %s", error)

    def _read(self) -> Object:
        try:
            return self._client.request("GET", self._path, timeout=self._duration / 3)
        except ApiError as error:
            if error.code != HTTPStatus.NOT_FOUND:
                raise
            return {**LEASE.header, "metadata": {"name": LEASE_NAME}}

    def _write(self, lease: Object) -> None:
        """Both ways fail with a conflict if a rival wrote first."""
        exists = "resourceVersion" in lease["metadata"]
        method, path = ("PUT", self._path) if exists else ("POST", self._path.rpartition("/")[0])
        self._client.request(method, path, lease, timeout=self._duration / 3)
