"""Version 1 of the annotation, whose differences have paths, and say nothing of edits.

Each is `{"path": [...], "value": ...}`, or with no value a removal. A step of the path is a key,
or `{"name": ...}` for the item of a list.
"""

from collections.abc import Iterable

from mpikit.model.fields import (
    FieldPath,
    Json,
    Object,
    value_at,
    with_value,
    without_and_emptied,
)


def with_paths_applied(data: Object, changes: Iterable[Object]) -> Object:
    """Apply those changes whose place still exists. Removals go first."""
    for change in sorted(changes, key=lambda change: "value" in change):
        path = _located(data, change["path"])
        if path is None:
            continue
        if "value" in change:
            data = with_value(data, path, change["value"])
        else:
            data = without_and_emptied(data, path)
    return data


def _located(data: Json, steps: list[Json]) -> FieldPath | None:
    path: FieldPath = ()
    for step in steps:
        if isinstance(step, dict):
            items = value_at(data, path)
            names = [value_at(item, ("name",)) for item in items] if isinstance(items, list) else []
            if names.count(step["name"]) != 1:
                return None
            step = names.index(step["name"])
        path += (step,)
    return path
