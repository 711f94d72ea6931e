"""Reading a running cluster: nothing is written, and lists come a page at a time."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import TypeAlias
from urllib.parse import quote

from mpikit.fitting.objects import KINDS, ListedKind
from mpikit.fitting.objects.core import Namespace
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object, value_at
from mpikit.operations.snapshots.entries import DumpEntry, with_header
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
        for version in kind.versions:  # The best that the cluster serves, if there is any.
            with suppress(NotServedError):
                _list(get, kind, version, namespaces, collector)
                break
    if not collector.objects:
        raise MpikitError("you may list nothing that fit needs: no nodes, pods, quotas or queues")
    return collector


def _list(
    get: Get, kind: ListedKind, version: str, namespaces: Collection[str], collector: Collector
) -> None:
    root = f"/apis/{version}" if "/" in version else f"/api/{version}"
    with suppress(ForbiddenError):
        _read_pages(get, f"{root}/{kind.plural}", collector)
        collector.listed.add(kind.name)
        return
    with suppress(ForbiddenError):
        get(root, {})  # The server forbids even what it does not serve. Anyone may ask which is so.
    for namespace in namespaces:
        own = f"{root}/namespaces/{quote(namespace, safe='')}"
        with suppress(ForbiddenError):
            if kind.namespaced:
                _read_pages(get, f"{own}/{kind.plural}", collector)
                collector.listed.add(f"{kind.name}/{namespace}")
            elif kind.type is Namespace:
                with suppress(NotServedError):
                    collector.add(DumpEntry(own, get(own, {})))
    collector.forbidden.add(kind.name)


def _read_pages(get: Get, path: str, collector: Collector) -> None:
    query: dict[str, str | int] = {"limit": _PAGE}
    while True:
        page = get(path, query)
        collector.add_all(path, (with_header(item, page) for item in page.get("items") or ()))
        if not (token := value_at(page, ("metadata", "continue"))):
            return
        query["continue"] = token
