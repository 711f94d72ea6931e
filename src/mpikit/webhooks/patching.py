"""From a mutated job to the JSON Patch that the API server applies."""

import json

from mpikit.model.fields import FieldPath, Object, same, value_at

_MUTABLE: tuple[FieldPath, ...] = (("spec",), ("metadata", "annotations"))
_OWNERS: FieldPath = ("metadata", "managedFields")


def json_patch(request: Object, mutated: Object) -> list[Object]:
    given, old = request["object"], request.get("oldObject")
    values = {at: value_at(mutated, at, {}) for at in _MUTABLE}
    changes = {
        at: value for at, value in values.items() if not same(value, value_at(given, at, {}))
    }
    is_undone = changes and all(same(value, value_at(old, at, {})) for at, value in values.items())
    if is_undone and _owners(old) and _owners(old) == _owners(given):
        # The API server has stamped the writer's entry, which alone would make a new revision.
        changes[_OWNERS] = value_at(old, _OWNERS)
    return [
        {"op": "add", "path": "".join(f"/{key}" for key in at), "value": value}
        for at, value in changes.items()
    ]


def _owners(obj: Object | None) -> set[str]:
    entries = value_at(obj, _OWNERS) or ()
    return {json.dumps({**entry, "time": None}, sort_keys=True) for entry in entries}
