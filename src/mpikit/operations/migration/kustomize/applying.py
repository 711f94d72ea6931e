"""What kustomize's two kinds of patch do to a job, and how two jobs differ."""

import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from mpikit.model.fields import FieldPath, Json, Object, exists, same, value_at, with_value, without

DIRECTIVE = "$patch"


class PatchError(Exception):
    """An operation does not fit the job."""


def merged(data: Json, patch: Json) -> Json:
    """kustomize has no schema for an MPIJob, so it merges mappings and replaces lists."""
    if not isinstance(patch, dict):
        return patch
    if patch.get(DIRECTIVE) == "delete":
        return None
    result = dict(data) if isinstance(data, dict) and patch.get(DIRECTIVE) != "replace" else {}
    for key, value in patch.items():
        result[key] = merged(result.get(key), value)
        if result[key] is None or key == DIRECTIVE:
            del result[key]
    return result


def operated_on(data: Json, operations: Sequence[Json]) -> Json:
    """Apply a JSON patch. As in kustomize, `replace` may name a key that is not there yet."""
    for operation in operations:
        kind, path = value_at(operation, ("op",)), steps_of(value_at(operation, ("path",)), data)
        value = operation.get("value")
        if kind in ("move", "copy"):
            source = steps_of(operation.get("from"), data)
            value = _existing(data, source)
            data = without(data, source) if kind == "move" else data
        if kind == "remove":
            _existing(data, path)
            data = without(data, path)
        elif kind != "test":
            data = _put(data, path, value, inserts=kind != "replace")
        elif not same(value_at(data, path), value):
            raise PatchError(f"the test of {pointer_to(path)} fails")
    return data


def _existing(data: Json, path: FieldPath) -> Json:
    if not exists(data, path):
        raise PatchError(f"the job has no {pointer_to(path)}")
    return value_at(data, path)


def _put(data: Json, path: FieldPath, value: Json, *, inserts: bool) -> Json:
    parent, last = _existing(data, path[:-1]), path[-1]
    if isinstance(parent, dict):
        return with_value(data, (*path[:-1], str(last)), value)
    index = len(parent) if last == "-" and isinstance(parent, list) else last
    if not (isinstance(parent, list) and isinstance(index, int) and index < len(parent) + inserts):
        raise PatchError(f"the job has no {pointer_to(path)}")
    return with_value(data, path[:-1], [*parent[:index], value, *parent[index + (not inserts) :]])


def steps_of(pointer: Json, data: Json) -> FieldPath:
    """Digits are an index, unless `data` has a mapping there."""
    if not isinstance(pointer, str) or not pointer.startswith("/"):
        raise PatchError(f"{pointer!r} is not a path to a field")
    path: FieldPath = ()
    for step in pointer.split("/")[1:]:
        is_index = step.isdecimal() and not isinstance(value_at(data, path), dict)
        path += (int(step) if is_index else step.replace("~1", "/").replace("~0", "~"),)
    return path


def pointer_to(path: FieldPath) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def differences(old: Json, new: Json, path: FieldPath = ()) -> Iterator[tuple[str, FieldPath]]:
    """Yield the operations, each with its path, that turn `old` into `new`."""
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (("remove", (*path, key)) for key in old if key not in new)
        for key in new:
            at = (*path, key)
            yield from differences(old[key], new[key], at) if key in old else [("add", at)]
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_differences(old, new, path)
    else:
        yield "replace", path


def _list_differences(
    old: list[Json], new: list[Json], path: FieldPath
) -> Iterator[tuple[str, FieldPath]]:
    """Each index is one of the list as the earlier operations leave it."""
    before, after = ([json.dumps(each, sort_keys=True) for each in items] for items in (old, new))
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        pairs = list(zip(old[start:end], new[new_start:new_end], strict=False))
        for index, pair in enumerate(pairs, new_start):
            yield from differences(pair[0], pair[1], (*path, index))
        yield from (("add", (*path, index)) for index in range(new_start + len(pairs), new_end))
        yield from [("remove", (*path, new_end))] * (end - start - len(pairs))


def operation_for(kind: str, path: FieldPath, wanted: Json) -> Object:
    operation = {"op": kind, "path": pointer_to(path)}
    return operation if kind == "remove" else operation | {"value": value_at(wanted, path)}
