"""JSON values, and paths to the fields inside them."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

Json: TypeAlias = Any
Object: TypeAlias = dict[str, Any]
FieldPath: TypeAlias = tuple[str | int, ...]
"""Keys and list indexes from a manifest's root. Not a dotted string: keys contain dots."""

_ABSENT = object()


def value_at(data: Json, path: FieldPath, default: Json = None) -> Json:
    """Return the value at `path`, or `default` where the path leads nowhere."""
    for step in path:
        if isinstance(data, dict):
            if step not in data:
                return default
        elif not (isinstance(data, list) and isinstance(step, int) and 0 <= step < len(data)):
            return default
        data = data[step]
    return data


def exists(data: Json, path: FieldPath) -> bool:
    return value_at(data, path, _ABSENT) is not _ABSENT


def with_value(data: Json, path: FieldPath, value: Json) -> Json:
    """Return `data` with `value` at `path`. Only the containers along the path are copied.

    Missing mappings are created, and the index one past a list's end appends.
    """
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(step, int):
        items = data if isinstance(data, list) else []
        item = with_value(value_at(items, (step,)), rest, value)
        return [*items[:step], item, *items[step + 1 :]]
    mapping = data if isinstance(data, dict) else {}
    return {**mapping, step: with_value(mapping.get(step), rest, value)}


def without(data: Json, path: FieldPath) -> Json:
    """Return `data` less the field at `path`. Only the containers along the path are copied."""
    if not exists(data, path):
        return data
    parent, last = value_at(data, path[:-1]), path[-1]
    if isinstance(last, int):
        return with_value(data, path[:-1], parent[:last] + parent[last + 1 :])
    return with_value(data, path[:-1], {key: item for key, item in parent.items() if key != last})


def without_and_emptied(data: Object, path: FieldPath) -> Object:
    """Remove a field, along with the mappings that held nothing else."""
    if exists(data, path):
        data = without(data, path)
        while (path := path[:-1]) and value_at(data, path) == {}:
            data = without(data, path)
    return data


def leaves(data: Json, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Json]]:
    """Yield every scalar below `data`, with its path."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from leaves(value, (*path, key))
    elif isinstance(data, list):
        for index, value in enumerate(data):
            yield from leaves(value, (*path, index))
    else:
        yield path, data


def same(left: Json, right: Json) -> bool:
    """Compare as JSON does. Python's `==` takes `true` for `1`."""
    return bool(left == right) and _has_same_booleans(left, right)


def _has_same_booleans(left: Json, right: Json) -> bool:
    if not isinstance(left, (dict, list)):
        return isinstance(left, bool) == isinstance(right, bool)
    for step, item in left.items() if isinstance(left, dict) else enumerate(left):
        if type(item) is not str and not _has_same_booleans(item, right[step]):
            return False
    return True


def unshared(data: Json) -> Json:
    """Return a copy in which no two places hold one object, as aliases and both roles may."""
    if isinstance(data, dict):
        return {key: item if type(item) is str else unshared(item) for key, item in data.items()}
    return [unshared(item) for item in data] if isinstance(data, list) else data


def is_within(path: FieldPath, ancestor: FieldPath) -> bool:
    """Tell whether `path` is `ancestor` or lies below it."""
    return path[: len(ancestor)] == ancestor


def overlap(left: FieldPath, right: FieldPath) -> bool:
    """Tell whether one of two paths lies within the other."""
    return is_within(left, right) or is_within(right, left)


class Paths:
    """Many paths, to be compared with many others in less than quadratic time."""

    def __init__(self, paths: Iterable[FieldPath] = ()) -> None:
        self._paths: set[FieldPath] = set()
        self._ancestors: set[FieldPath] = set()
        self.update(paths)

    def update(self, paths: Iterable[FieldPath]) -> None:
        for path in paths:
            self._paths.add(path)
            self._ancestors.update(path[:end] for end in range(len(path) + 1))

    def __contains__(self, path: FieldPath) -> bool:
        return path in self._paths

    def any_within(self, ancestor: FieldPath) -> bool:
        return ancestor in self._ancestors

    def any_overlaps(self, path: FieldPath) -> bool:
        if not self._paths:
            return False
        return self.any_within(path) or any(path[:end] in self for end in range(len(path)))


def format_path(path: FieldPath) -> str:
    """Spell a path for people: `spec.containers[0].resources.limits["nvidia.com/gpu"]`."""
    text = ""
    for step in path:
        if isinstance(step, int):
            text += f"[{step}]"
        elif "." in step or not step:
            text += f'["{step}"]'
        else:
            text += f".{step}" if text else step
    return text
