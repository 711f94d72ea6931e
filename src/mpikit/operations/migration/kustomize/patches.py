"""Rewriting a patch, so that it does to the migrated job what it did to the old one.

What the author wrote is carried to its new place. Then whatever is still missing is added, as
when `gpus: 32` has become a number of workers.
"""

from collections.abc import Iterator, Sequence

from mpikit.model.edit import Change, Move
from mpikit.model.fields import (
    FieldPath,
    Json,
    Object,
    Paths,
    exists,
    is_within,
    same,
    value_at,
    with_value,
)
from mpikit.model.shape import Shape
from mpikit.operations.job_migration.places import targets_of
from mpikit.operations.migration.kustomize.applying import (
    DIRECTIVE,
    PatchError,
    differences,
    operated_on,
    operation_for,
    pointer_to,
    steps_of,
)
from mpikit.operations.migration.kustomize.replaying import Effect, patched
from mpikit.operations.migration.kustomize.selectors import is_a_job

_HEADER = ("apiVersion", "kind", "metadata", DIRECTIVE)
_NOTHING = {"op": "test", "path": "/kind", "value": "MPIJob"}
"""kustomize refuses a patch without operations."""


def rewritten_patch(patch: Json, effects: Sequence[Effect], to: Shape) -> Change | None:
    """Return a patch that is right for every job that it applies to, if there is one."""
    rewrite = _operations if isinstance(patch, list) else _merge_patch
    for effect in effects:
        change = rewrite(patch, effect)
        if all(_leads_on(change.data, each) for each in effects):
            header = {"apiVersion": to.api_version} if is_a_job(patch) else None
            return change._replace(data=change.data | header) if header else change
    return None


def _leads_on(patch: Json, effect: Effect) -> bool:
    try:
        result = patched(effect.before.change.data, patch)
    except PatchError:
        return False
    return same(result, effect.after.change.data if effect.after else None)


def _merge_patch(patch: Object, effect: Effect) -> Change:
    if effect.after is None:
        return Change(patch)
    before, (wanted, moves, commented, _) = effect.before.change, effect.after.change
    new = {key: value for key, value in patch.items() if key in _HEADER}
    body = {key: value for key, value in patch.items() if key not in _HEADER}
    for path, value in _statements(body, ()):
        if any(is_within(path, each) for each in commented):
            continue
        for target in targets_of(path, (*moves, *before.moves)):
            if path[-1] == DIRECTIVE or (value is None and not exists(wanted, target)):
                if exists(before.data, target[:-1]):
                    new = with_value(new, target, value)
            elif exists(wanted, target):
                new = with_value(new, target, value if value == {} else value_at(wanted, target))
    for _, path in differences(patched(before.data, new), wanted):
        lists = (depth for depth, key in enumerate(path) if isinstance(key, int))
        path = path[: next(lists, None)]
        new = with_value(new, path, value_at(wanted, path))
    return Change(new, moves, tuple(path for path in commented if exists(patch, path)))


def _statements(data: Object, path: FieldPath) -> Iterator[tuple[FieldPath, Json]]:
    for key, value in data.items():
        if isinstance(value, dict) and value:
            yield from _statements(value, (*path, key))
        else:
            yield (*path, key), value


def _operations(patch: list[Object], effect: Effect) -> Change:
    assert effect.after
    before, wanted = effect.before.change.data, effect.after.change.data
    carried = list(
        _carried(patch, effect, (*effect.after.change.moves, *effect.before.change.moves))
    )
    result = operated_on(before, [operation for _, operation in carried])
    wrong = Paths(path for _, path in differences(result, wanted))
    kept, result = [], before
    for index, operation in carried:
        path = steps_of(operation["path"], result)
        if wrong.any_overlaps(path):
            value = value_at(wanted, path)
            has_shifted = isinstance(path[-1], int) and not isinstance(value, dict)
            is_idle = value is None or same(value, value_at(result, path))
            if "value" not in operation or has_shifted or is_idle:
                continue
            operation = operation | {"value": value}
        if (tried := _tried(result, operation)) is not None:
            kept.append((index, operation))
            result = tried
    added = [operation_for(kind, path, wanted) for kind, path in differences(result, wanted)]
    moves = tuple(Move((old,), (new,)) for new, (old, _) in enumerate(kept))
    places = (place_in(patch, path, effect) for path in effect.after.change.commented)
    staying = {index for index, _ in kept}
    commented = tuple(at for at in places if len(at) > 2 and at[0] in staying)
    return Change([operation for _, operation in kept] + added or [_NOTHING], moves, commented)


def _carried(
    patch: list[Object], effect: Effect, moves: Sequence[Move]
) -> Iterator[tuple[int, Object]]:
    """Yield each operation for each new place of its field where it fits, with its old index."""
    job = effect.before.change.data
    for index, operation in enumerate(patch):
        if "from" in operation:
            source = targets_of(steps_of(operation["from"], effect.old), moves)[-1]
            operation = operation | {"from": pointer_to(source)}
        for target in targets_of(steps_of(operation["path"], effect.old), moves):
            new = _with_parents(operation | {"path": pointer_to(target)}, target, job)
            if (tried := _tried(job, new)) is not None:
                job = tried
                yield index, new


def _with_parents(operation: Object, path: FieldPath, job: Object) -> Object:
    """A field may have moved into a mapping that the job does not have yet."""
    depth = next((n for n in range(1, len(path)) if not exists(job, path[:n])), len(path))
    is_keys = all(isinstance(step, str) and step != "-" for step in path[depth - 1 :])
    if depth == len(path) or not is_keys or operation["op"] not in ("add", "replace"):
        return operation
    value = with_value({}, path[depth:], operation.get("value"))
    return operation | {"op": "add", "path": pointer_to(path[:depth]), "value": value}


def _tried(job: Object, operation: Object) -> Json:
    try:
        return operated_on(job, [operation])
    except PatchError:
        return None


def place_in(patch: Json, path: FieldPath, effect: Effect) -> FieldPath:
    """Return where a patch states the old job's field at `path`."""
    if not isinstance(patch, list):
        return path
    for index, operation in reversed(list(enumerate(patch))):
        if is_within(path, at := steps_of(operation["path"], effect.old)):
            return index, "value", *path[len(at) :]
    return ()
