"""One spell of leadership: watches fill a queue, and a few threads work it off."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from mpikit.controller import metrics
from mpikit.controller.client import Client, UnreachableError
from mpikit.controller.events import event
from mpikit.controller.intake import is_claimed
from mpikit.controller.pod_states import is_terminating
from mpikit.controller.reconciler import Reconciler
from mpikit.controller.status import State, state_of
from mpikit.controller.store import Store, key_of
from mpikit.controller.stored import owner_of
from mpikit.controller.watcher import Watcher
from mpikit.controller.workqueue import Key, WorkQueue
from mpikit.controller.writer import NotLeadingError, StaleError, Writer, watched_labels
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object, value_at
from mpikit.pods.blueprint import RenderOptions
from mpikit.pods.kinds import BATCH_JOB, CONFIG_MAP, MPI_JOB, POD, SECRET, SERVICE, pod_group_kind
from mpikit.pods.names import JOB_NAME_LABEL
from mpikit.policies import Policy

_log = logging.getLogger(__name__)
_THREADS = 8
_POLL_SECONDS = 0.05


class Remit(NamedTuple):
    """Which jobs the controller runs."""

    namespace: str | None = None
    claim_unmanaged: bool = False


class Loop:
    def __init__(
        self,
        client: Client,
        remit: Remit,
        options: RenderOptions,
        policy: Callable[[], Policy | None],
        seconds_left: Callable[[], float],
    ) -> None:
        groups = [pod_group_kind(options.gang_scheduler)] if options.gang_scheduler else []
        kinds = (MPI_JOB, POD, BATCH_JOB, SERVICE, CONFIG_MAP, SECRET, *groups)
        stores = {kind: Store(kind) for kind in kinds}
        self._remit, self._jobs = remit, stores[MPI_JOB]
        self._queue, self._stopping = WorkQueue(), threading.Event()
        writer = Writer(client, stores, lambda: 0 if self._stopping.is_set() else seconds_left())
        self._reconciler = Reconciler(stores, writer, policy, options)
        self._watchers = [
            Watcher(client, store, remit.namespace, watched_labels(kind), self._notice)
            for kind, store in stores.items()
        ]
        watching = [self._start(each.run, self._stopping) for each in self._watchers]
        self._working = [self._start(self._work) for _ in range(_THREADS)]
        self.threads = (*watching, *self._working)
        metrics.QUEUE_DEPTH.set_function(self._queue.depth)
        for state in State:
            metrics.JOBS.labels(state).set_function(partial(self._count, state))

    def stop(self) -> None:
        """Return once no write is under way. The watches only read, and are left to run out."""
        self._stopping.set()
        self._queue.close()
        for thread in self._working:
            thread.join()
        metrics.JOBS.clear()
        metrics.QUEUE_DEPTH.set_function(lambda: 0)

    def problem(self) -> str | None:
        return next(filter(None, (watcher.problem for watcher in self._watchers)), None)

    def revisit_all(self) -> None:
        for manifest in self._jobs.all():
            self._queue.add(key_of(manifest))

    def _count(self, state: State) -> int:
        ours = filter(self._is_ours, self._jobs.all())
        return sum(state_of(manifest.get("status") or {}) is state for manifest in ours)

    def _notice(self, obj: Object) -> None:
        namespace, name = key_of(obj)
        if obj["kind"] != MPI_JOB.name:
            owner = owner_of(obj)
            label = value_at(obj, ("metadata", "labels", JOB_NAME_LABEL))  # A launcher's pod.
            name = owner["name"] if owner.get("kind") == MPI_JOB.name else label
        if name:
            self._queue.add((namespace, name))

    def _work(self) -> None:
        while key := self._queue.take():
            # Planning from a cache that is not whole would recreate what exists.
            while self.problem() and not self._stopping.wait(_POLL_SECONDS):
                pass
            manifest = self._jobs.get(key)
            result = "ok"
            if manifest and self._is_ours(manifest):
                with metrics.SYNC_SECONDS.time():
                    result = self._sync(key, manifest)
                metrics.SYNCS.labels(result).inc()
            self._queue.done(key, failed=result != "ok")

    def _sync(self, key: Key, manifest: Object) -> str:
        fields = {"job": "/".join(key)}
        try:
            outcome = self._reconciler.reconcile(manifest)
        except (StaleError, NotLeadingError) as error:
            _log.debug("%s", error, extra=fields)
            return "stale"
        except UnreachableError as error:
            _log.warning("%s", error, extra=fields)
            return "error"
        except Exception as error:  # One job's trouble must not stop the others.
            if not isinstance(error, MpikitError):
                _log.exception("this is a bug in mpikit", extra=fields)
            notice = event(manifest, "SyncFailed", str(error), datetime.now(UTC), warning=True)
            self._reconciler.writer.announce(notice)
            return "error"
        if outcome.again_in is not None:
            self._queue.add(key, outcome.again_in)
        return "ok" if outcome.settled else "refused"

    def _is_ours(self, manifest: Object) -> bool:
        return is_claimed(manifest, self._remit.claim_unmanaged) and not is_terminating(manifest)

    @staticmethod
    def _start(work: Callable[..., None], *arguments: object) -> threading.Thread:
        thread = threading.Thread(target=work, args=arguments, daemon=True)
        thread.start()
        return thread
