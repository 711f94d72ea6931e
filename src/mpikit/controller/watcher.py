"""Keeping a store current: list, watch from there, and after any failure list again."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from http import HTTPStatus

from mpikit.controller.client import ApiError, Client
from mpikit.controller.metrics import LISTS
from mpikit.controller.store import Store, key_of
from mpikit.controller.stored import collection
from mpikit.controller.workqueue import backoff
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object

_log = logging.getLogger(__name__)
_PAGE = 200
_SHORTEST_WATCH_SECONDS = 1  # A proxy that ends each watch at once must not cause a storm.
_MOST_FAILURES_COUNTED = 5  # Caps the delay at about 3 s: while a watch is down, all jobs wait.


class Watcher:
    def __init__(
        self,
        client: Client,
        store: Store,
        namespace: str | None,
        labels: Mapping[str, str],
        on_change: Callable[[Object], None],
    ) -> None:
        self._client, self._store, self._on_change = client, store, on_change
        self._path = collection(store.kind, namespace)
        self._selector = {"labelSelector": ",".join(map("=".join, labels.items()))}
        self.problem: str | None = f"{store.kind.plural} are not listed yet"
        """Why the store cannot be trusted at the moment."""

    def run(self, stopping: threading.Event) -> None:
        failures = 0
        while not stopping.wait(failures and backoff(min(failures, _MOST_FAILURES_COUNTED))):
            try:
                version = self._list()
                while not stopping.is_set():
                    not_before = time.monotonic() + _SHORTEST_WATCH_SECONDS
                    version = self._watch(version, stopping)
                    failures = 0
                    stopping.wait(not_before - time.monotonic())
            except MpikitError as error:
                failures += 1
                self._note(error)

    def _list(self) -> str:
        self._store.begin_list()
        listed: list[Object] = []
        position: dict[str, str] = {}
        while True:
            query = {**self._selector, "limit": str(_PAGE), **position}
            page = self._client.request("GET", self._path, query=query)
            listed += map(self._store.trimmed, page["items"])
            if not page["metadata"].get("continue"):
                break
            position = {"continue": page["metadata"]["continue"]}
        version: str = page["metadata"]["resourceVersion"]
        former = self._store.all()
        self._store.finish_list(listed, version)
        LISTS.labels(self._store.kind.name).inc()
        self.problem = None
        for obj in (*former, *listed):
            self._on_change(obj)
        return version

    def _watch(self, version: str, stopping: threading.Event) -> str:
        for event in self._client.watch(self._path, {**self._selector, "resourceVersion": version}):
            obj = event["object"]
            version = obj["metadata"]["resourceVersion"]
            if stopping.is_set():
                break
            if event["type"] == "BOOKMARK":
                continue
            former = self._store.get(key_of(obj))
            if self._store.saw(obj, deleted=event["type"] == "DELETED"):
                for changed in filter(None, (former, obj)):  # Its owner may have changed.
                    self._on_change(changed)
        return version

    def _note(self, error: MpikitError) -> None:
        plural = self._store.kind.plural
        code = error.code if isinstance(error, ApiError) else None
        if code == HTTPStatus.GONE:
            _log.info("the watch of %s has expired; listing again", plural)
            return
        advice = "; is its CRD installed?" if code == HTTPStatus.NOT_FOUND else ""
        problem = f"cannot watch {plural} of {self._store.kind.api_version}: {error}{advice}"
        _log.log(logging.DEBUG if problem == self.problem else logging.WARNING, problem)
        self.problem = problem
