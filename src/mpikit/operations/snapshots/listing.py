"""Reading a running cluster: only lists, a page at a time."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import TypeAlias
from urllib.parse import quote

from mpikit.fitting.objects import KINDS, Kind
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object, value_at
from mpikit.operations.snapshots.entries import with_header
from mpikit.operations.snapshots.reading import Collector

Get: TypeAlias = Callable[[str, Mapping[str, str | int]], Object]
"""Takes a path and a query. Raises `ForbiddenError` or `NotServedError`."""

_PAGE = 500


class ForbiddenError(MpikitError):
    pass


class NotServedError(MpikitError):
    pass


def list_cluster(get: Get, namespaces: Collection[str]) -> Collector:
    """What may not be listed everywhere is still listed in the jobs' own `namespaces`."""
    collector = Collector()
    for kind in KINDS.values():
        try:
            _list(get, kind, "", collector)
        except ForbiddenError:
            collector.forbidden.add(kind.name)
            for namespace in namespaces if kind.namespaced else ():
                with suppress(ForbiddenError):
                    _list(get, kind, namespace, collector)
    if not collector.objects:
        raise MpikitError("you may list nothing that fit needs: no nodes, pods, quotas or queues")
    return collector


def _list(get: Get, kind: Kind, namespace: str, collector: Collector) -> None:
    """List a kind in the best version that the cluster serves, if there is any."""
    scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
    for version in kind.versions:
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        with suppress(NotServedError):
            _read_pages(get, f"{root}{scope}/{kind.plural}", collector)
            collector.listed.add(f"{kind.name}/{namespace}" if namespace else kind.name)
            return


def _read_pages(get: Get, path: str, collector: Collector) -> None:
    query: dict[str, str | int] = {"limit": _PAGE}
    while True:
        page = get(path, query)
        collector.add_all(path, (with_header(item, page) for item in page.get("items") or ()))
        if not (token := value_at(page, ("metadata", "continue"))):
            return
        query["continue"] = token
