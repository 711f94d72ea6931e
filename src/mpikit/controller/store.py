"""The controller's copy of one kind of object, fed by a watch and by its own writes.

A watch lags. Without its own writes the controller would act twice on the same absence.
"""

import threading
from collections.abc import Iterable

from mpikit.controller.stored import owner_of
from mpikit.controller.workqueue import Key
from mpikit.model.fields import Object
from mpikit.pods.kinds import POD, SECRET, Kind


def key_of(obj: Object) -> Key:
    return obj["metadata"]["namespace"], obj["metadata"]["name"]


class Store:
    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self._lock = threading.Lock()
        self._objects: dict[Key, Object] = {}
        self._by_owner: dict[str, dict[str, Object]] = {}
        self._watched = 0
        """The resourceVersion that the watch has reached."""
        self._written_during_list: set[Key] | None = None

    def get(self, key: Key) -> Object | None:
        return self._objects.get(key)

    def all(self) -> list[Object]:
        with self._lock:
            return list(self._objects.values())

    def owned_by(self, owner: Object) -> dict[str, Object]:
        """Return by name what `owner` controls. An owner is always in its object's namespace."""
        namespace, uid = owner["metadata"]["namespace"], owner["metadata"]["uid"]
        with self._lock:
            return dict(self._by_owner.get(f"{namespace}/{uid}", {}))

    def saw(self, obj: Object, *, deleted: bool) -> bool:
        """Take a watch event, and tell whether it is news."""
        with self._lock:
            self._watched = _version(obj)
            known = self._objects.get(key_of(obj))
            if deleted and known and _version(known) <= _version(obj):
                self._remove(key_of(obj))
                return True
            return not deleted and self._put_if_newer(obj)

    def wrote(self, obj: Object) -> None:
        """Take the answer to a write, unless the watch has been there and perhaps beyond."""
        with self._lock:
            if _version(obj) > self._watched:
                self._put_if_newer(obj)
                if self._written_during_list is not None:
                    self._written_during_list.add(key_of(obj))

    def remember(self, obj: Object) -> None:
        """Take an object that the watch does not cover. It is kept until the next list."""
        with self._lock:
            self._put_if_newer(obj)

    def deleting(self, obj: Object, since: str) -> None:
        """Note that `obj` is on its way out, so that it is not deleted again."""
        with self._lock:
            known = self._objects.get(key_of(obj))
            if known and known["metadata"]["uid"] == obj["metadata"]["uid"]:
                self._put({**known, "metadata": {"deletionTimestamp": since, **known["metadata"]}})

    def begin_list(self) -> None:
        with self._lock:
            self._written_during_list = set()

    def finish_list(self, listed: Iterable[Object], version: str) -> None:
        """Forget all but the list, and the writes that it came too early for."""
        with self._lock:
            recent = filter(None, map(self._objects.get, self._written_during_list or ()))
            kept = [obj for obj in recent if _version(obj) > int(version)]
            objects = {key_of(obj): obj for obj in (*listed, *kept)}
            for key in self._objects.keys() - objects.keys():
                self._remove(key)
            for obj in objects.values():
                self._put(obj)
            self._watched, self._written_during_list = int(version), None

    def trimmed(self, obj: Object) -> Object:
        """Drop what no plan reads, private keys above all. A listed object lacks its header."""
        unread = {POD: "spec", SECRET: "data"}.get(self.kind)
        metadata = {key: value for key, value in obj["metadata"].items() if key != "managedFields"}
        rest = {key: value for key, value in obj.items() if key != unread}
        return {**rest, **self.kind.header, "metadata": metadata}

    def _put_if_newer(self, obj: Object) -> bool:
        known = self._objects.get(key_of(obj))
        is_newer = known is None or _version(known) < _version(obj)
        if is_newer:
            self._put(self.trimmed(obj))
        return is_newer

    def _put(self, obj: Object) -> None:
        key = key_of(obj)
        if known := self._objects.get(key):
            self._unindex(known)
        self._objects[key] = obj
        self._by_owner.setdefault(_owner(obj), {})[key[1]] = obj

    def _remove(self, key: Key) -> None:
        self._unindex(self._objects.pop(key))

    def _unindex(self, obj: Object) -> None:
        siblings = self._by_owner[_owner(obj)]
        del siblings[obj["metadata"]["name"]]
        if not siblings:
            del self._by_owner[_owner(obj)]


def _owner(obj: Object) -> str:
    return f"{obj['metadata']['namespace']}/{owner_of(obj).get('uid')}"


def _version(obj: Object) -> int:
    """Within one kind, Kubernetes' resourceVersions are integers that grow."""
    return int(obj["metadata"]["resourceVersion"])
