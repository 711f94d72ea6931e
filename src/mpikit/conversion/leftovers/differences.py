"""The difference between two JSON values, in a form that still applies after edits elsewhere."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from mpikit.model.fields import FieldPath, Json, Object, exists, same, value_at, with_value, without

Difference: TypeAlias = Object
"""`{"path": [...], "value": ...}`; with no value, a removal. A step of the path is a key, or
`{"name": ...}` for the item of a list: an index would point elsewhere once the list is edited."""

_ABSENT: Json = object()


def differences(base: Json, wanted: Json, path: tuple[Json, ...] = ()) -> Iterator[Difference]:
    """Yield what turns `base` into `wanted`."""
    if base is wanted or (base == wanted and same(base, wanted)):
        return
    if _has_keys(wanted) or (_has_keys(base) and wanted is _ABSENT):
        old, new = (side if isinstance(side, dict) else {} for side in (base, wanted))
        for key in sorted(old | new):
            yield from differences(old.get(key, _ABSENT), new.get(key, _ABSENT), (*path, key))
    elif wanted is _ABSENT:
        yield {"path": list(path)}
    elif (names := _names(wanted)) and names == _names(base):
        for name, old, new in zip(names, base, wanted, strict=True):
            yield from differences(old, new, (*path, {"name": name}))
    else:
        yield {"path": list(path), "value": wanted}


def apply_differences(data: Object, changes: Iterable[Difference]) -> Object:
    """Apply those changes whose place still exists. Removals go first, and take emptied parents."""
    for change in sorted(changes, key=lambda change: "value" in change):
        path = _located(data, change["path"])
        if path is None:
            continue
        if "value" in change:
            data = with_value(data, path, change["value"])
        elif exists(data, path):
            data = without(data, path)
            while (path := path[:-1]) and value_at(data, path) == {}:
                data = without(data, path)
    return data


def _has_keys(value: Json) -> bool:
    return isinstance(value, dict) and bool(value)


def _names(items: Json) -> list[str]:
    """Return the names of a list's items, if each has one of its own."""
    names = [value_at(item, ("name",)) for item in items] if isinstance(items, list) else []
    are_keys = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return names if are_keys else []


def _located(data: Json, steps: list[Json]) -> FieldPath | None:
    path: FieldPath = ()
    for step in steps:
        if isinstance(step, dict):
            names = _names(value_at(data, path))
            if step["name"] not in names:
                return None
            step = names.index(step["name"])
        path += (step,)
    return path
