"""Carrying out a plan's writes, and only while this replica is allowed to."""

import logging
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from http import HTTPStatus

from mpikit.controller.actions import Action, Create, Delete, Patch
from mpikit.controller.client import REQUEST_SECONDS, ApiError, Client, Query
from mpikit.controller.keys import fresh_key_pair
from mpikit.controller.observed import Refusal
from mpikit.controller.status import timestamp
from mpikit.controller.store import Store
from mpikit.controller.stored import collection_of, kind_of, owner_of, path_of
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, Object, with_value
from mpikit.pods.kinds import MPI_JOB, POD, SECRET, Kind
from mpikit.pods.names import OPERATOR_LABELS

_log = logging.getLogger(__name__)
_SHORTEST_USEFUL_SECONDS = 0.5
_MANAGED_LABELS = {"app.kubernetes.io/managed-by": "mpikit"}


class StaleError(MpikitError):
    """The plan rested on a view that has changed since. The next one will do better."""


class NotLeadingError(MpikitError):
    """This replica's time to act is over."""


def watched_labels(kind: Kind) -> Mapping[str, str]:
    """The labels that keep other people's objects, their Secrets above all, out of the cache."""
    return {} if kind == MPI_JOB else OPERATOR_LABELS if kind == POD else _MANAGED_LABELS


class Writer:
    def __init__(
        self, client: Client, stores: Mapping[Kind, Store], seconds_left: Callable[[], float]
    ) -> None:
        self._client, self._stores, self._seconds_left = client, stores, seconds_left

    def perform(self, action: Action) -> Refusal | None:
        """Return the refusal, if the job's author should hear of it. Other failures raise."""
        target = action.target
        try:
            if isinstance(action, Create):
                return self._create(target)
            if isinstance(action, Patch):
                self._patch(target, action.changes)
            elif isinstance(action, Delete):
                self._delete(target)
            else:
                self._send("POST", collection_of(target), target, {"dryRun": "All"})
        except ApiError as error:
            is_new = not isinstance(action, Patch | Delete)
            if error.code == HTTPStatus.CONFLICT or (
                error.code == HTTPStatus.NOT_FOUND and not is_new
            ):
                raise StaleError(str(error)) from error
            is_final = isinstance(action, Create) and _finds_invalid(error, target)
            return Refusal(f"{target['kind']}Refused", str(error), is_final)
        return None

    def write_status(self, manifest: Object, status: Object) -> None:
        version = manifest["metadata"]["resourceVersion"]
        operations = [
            {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
            {"op": "add", "path": "/status", "value": status},
        ]
        try:
            answer = self._send("PATCH", f"{path_of(manifest)}/status", operations)
        except ApiError as error:
            if error.code in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                raise StaleError(str(error)) from error
            raise
        self._stores[MPI_JOB].wrote(answer)

    def announce(self, event: Object) -> None:
        """Events are a courtesy: the status says the same, and no job waits for one."""
        subject = event["involvedObject"]
        fields = {"job": f"{subject['namespace']}/{subject['name']}", "reason": event["reason"]}
        level = logging.WARNING if event["type"] == "Warning" else logging.INFO
        _log.log(level, "%s", event["message"], extra=fields)
        try:
            self._send("POST", collection_of(event), event)
        except MpikitError as error:
            if not (isinstance(error, ApiError) and error.code == HTTPStatus.CONFLICT):
                _log.warning("cannot record the event", extra={**fields, "error": str(error)})

    def _create(self, obj: Object) -> Refusal | None:
        kind = kind_of(obj)
        labels = {**obj["metadata"].get("labels", {}), **watched_labels(kind)}
        obj = with_value(obj, ("metadata", "labels"), labels)
        if kind == SECRET:
            obj = {**obj, "data": fresh_key_pair()}
        try:
            self._stores[kind].wrote(self._send("POST", collection_of(obj), obj))
        except ApiError as error:
            if error.code != HTTPStatus.CONFLICT:
                raise
            return self._meet_namesake(obj)
        return None

    def _meet_namesake(self, wanted: Object) -> Refusal | None:
        """The name is taken: by somebody else, or by an object of ours that we do not see."""
        kind, name = kind_of(wanted), wanted["metadata"]["name"]
        try:
            found = self._send("GET", path_of(wanted))
        except ApiError as error:
            raise StaleError(str(error)) from error
        theirs, ours = owner_of(found), owner_of(wanted)
        if theirs.get("uid") != ours["uid"]:
            if {**theirs, "uid": ours["uid"]} == ours:
                return Refusal("EarlierJobRemains", f"{kind.name} {name} is yet to be deleted")
            message = (
                f"{kind.name} {name} exists and is not this job's; delete it or rename the job"
            )
            return Refusal("ErrResourceExists", message)
        labels = watched_labels(kind)
        if not labels.items() <= (found["metadata"].get("labels") or {}).items():
            if kind == SECRET:  # Not worth the right to patch every Secret in the cluster.
                self._stores[kind].remember(found)
                return None
            self._patch(found, {"metadata": {"labels": labels}})
        raise StaleError(f"{kind.name} {name} exists already")

    def _patch(self, obj: Object, changes: Object) -> None:
        guarded = with_value(changes, ("metadata", "uid"), obj["metadata"]["uid"])
        self._stores[kind_of(obj)].wrote(self._send("PATCH", path_of(obj), guarded))

    def _delete(self, obj: Object) -> None:
        guard = {"uid": obj["metadata"]["uid"]}
        self._send(
            "DELETE", path_of(obj), {"preconditions": guard, "propagationPolicy": "Background"}
        )
        self._stores[kind_of(obj)].deleting(obj, timestamp(datetime.now(UTC)))

    def _send(
        self, method: str, path: str, body: Json = None, query: Query | None = None
    ) -> Object:
        left = self._seconds_left()
        if left < _SHORTEST_USEFUL_SECONDS:
            raise NotLeadingError("this replica no longer leads")
        _log.debug("%s %s", method, path)
        return self._client.request(method, path, body, query, min(left, REQUEST_SECONDS))


def _finds_invalid(error: ApiError, obj: Object) -> bool:
    """Admission policies and webhooks answer 422 too, but in other words, and may relent."""
    kind = kind_of(obj)
    subject = f"{kind.name}.{kind.group}" if kind.group else kind.name
    verdict = f'{subject} "{obj["metadata"]["name"]}" is invalid'
    return error.code == HTTPStatus.UNPROCESSABLE_ENTITY and str(error).startswith(verdict)
