"""A value read from mounted files, which outlives a broken edit of them."""

import logging
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from prometheus_client import Counter, Gauge

from mpikit.model.errors import MpikitError
from mpikit.policies import Policy, parse_policy

T = TypeVar("T")

_log = logging.getLogger(__name__)
_RELOADS = Counter("mpikit_reloads", "Changes to a mounted file", ["subject", "result"])
_STALE = Gauge("mpikit_stale", "1 while a broken edit keeps the last good one in use", ["subject"])


class Reloading(Generic[T]):
    """`parse` takes each file's bytes, and raises `MpikitError` if they will not do.

    Content is compared, not times: the kubelet updates a mount by swapping a symlink.
    """

    def __init__(self, subject: str, files: Sequence[str], parse: Callable[..., T]) -> None:
        self._subject, self._files, self._parse = subject, files, parse
        self._lock = threading.Lock()
        self._seen: list[bytes] | str = self._read()
        self.value = parse(*self._seen)
        """The last good value. It is replaced, never changed."""
        _STALE.labels(subject).set(0)

    def current(self) -> T:
        """Return the value, after a look at the files."""
        with self._lock:
            try:
                content: list[bytes] | str = self._read()
            except MpikitError as error:
                content = str(error)
            if content != self._seen:
                self._seen = content
                self._reload(content)
            return self.value

    def _reload(self, content: list[bytes] | str) -> None:
        problem = content if isinstance(content, str) else None
        if problem is None:
            try:
                self.value = self._parse(*content)
            except MpikitError as error:
                problem = str(error)
        _STALE.labels(self._subject).set(problem is not None)
        _RELOADS.labels(self._subject, "ok" if problem is None else "error").inc()
        if problem is None:
            _log.info("reloaded the %s", self._subject)
        else:
            _log.error("keeping the last good %s", self._subject, extra={"error": problem})

    def _read(self) -> list[bytes]:
        try:
            return [Path(file).read_bytes() for file in self._files]
        except OSError as error:
            message = f"{error.filename}: cannot read the {self._subject}: {error.strerror}"
            raise MpikitError(message) from error


def reloading_policy(file: str) -> Reloading[Policy]:
    return Reloading("policy", [file], lambda content: parse_policy(file, content))
