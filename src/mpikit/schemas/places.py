"""Where else in a manifest a stray field could stand."""

from collections.abc import Iterator
from functools import cache

from mpikit.model.fields import FieldPath, Json, Object, value_at
from mpikit.schemas.nodes import ListOf, MapOf, Node, Record

# A step up or down costs 2, and a step into a mapping that is not there yet costs 3.
_STEP, _NEW_STEP, _REACH = 2, 3, 10

# Fields of so many records that one more than a level away would be a wild guess.
_COMMON = frozenset(
    {"name", "key", "value", "path", "type", "kind", "port", "host", "user", "spec"}
)

# Levels that authors skip. Any other absent mapping, such as a probe, was not what they meant.
_OFTEN_LEFT_OUT = frozenset(
    {
        "affinity",
        "capabilities",
        "dnsConfig",
        "lifecycle",
        "metadata",
        "mpiReplicaSpecs",
        "resources",
        "runPolicy",
        "schedulingPolicy",
        "securityContext",
        "spec",
        "template",
        "valueFrom",
    }
)


def node_at(root: Node, path: FieldPath) -> Node | None:
    node: Node | None = root
    for step in path:
        if isinstance(node, Record):
            node = node.fields.get(str(step))
        else:
            node = node.item if isinstance(node, ListOf | MapOf) else None
    return node


def other_places(manifest: Object, root: Record, path: FieldPath, value: Json) -> list[FieldPath]:
    """Return the nearest places that have a field with this one's name and kind of value."""
    key = str(path[-1])
    reach = _STEP if key in _COMMON else _REACH
    costs: dict[FieldPath, int] = {}
    climbed = 0
    for depth in range(len(path) - 1, -1, -1):
        ancestor, node = path[:depth], node_at(root, path[:depth])
        if not isinstance(node, Record):
            continue
        # The roles are apart on purpose: no field slips from one to the other.
        is_fork = depth < len(path) - 1 and node.name == "Roles"
        limit = min(reach, climbed if is_fork else reach, *costs.values())
        records = _records(
            value_at(manifest, ancestor), node, ancestor, climbed, limit, path[depth]
        )
        for place, record, cost in records:
            if key in record.fields and _could_hold(record.fields[key], value):
                costs[(*place, key)] = cost
        climbed += _STEP
    nearest = min(costs.values(), default=0)
    return [place for place, cost in costs.items() if cost == nearest]


def _records(
    data: Json, record: Record, path: FieldPath, cost: int, reach: int, avoided: str | int = ""
) -> Iterator[tuple[FieldPath, Record, int]]:
    """Yield `record` and those below it that are within reach, each with its place and cost."""
    if cost > reach:
        return
    yield path, record, cost
    present = data if isinstance(data, dict) else {}
    for key, node in _branches(record):
        below: Json = present.get(key)
        if key == avoided:
            continue
        if isinstance(node, ListOf):
            if isinstance(node.item, Record) and _has_clear_item(key, below):
                step = _STEP if key == "containers" else _NEW_STEP
                yield from _records(below[0], node.item, (*path, key, 0), cost + step, reach)
        elif isinstance(below, dict):
            yield from _records(below, node, (*path, key), cost + _STEP, reach)
        elif below is None and key in _OFTEN_LEFT_OUT:
            yield from _records(below, node, (*path, key), cost + _NEW_STEP, reach)


@cache
def _branches(record: Record) -> list[tuple[str, Record | ListOf]]:
    fields = ((key, node) for key, node in record.fields.items() if key != "status")
    return [(key, node) for key, node in fields if isinstance(node, Record | ListOf)]


def _has_clear_item(key: str, items: Json) -> bool:
    """Tell whether a list's first item is the only candidate. The first container runs MPI."""
    if not (isinstance(items, list) and items and isinstance(items[0], dict)):
        return False
    return key == "containers" or len(items) == 1


def _could_hold(node: Node, value: Json) -> bool:
    if value is None:
        return True
    if isinstance(node, Record):
        return isinstance(value, dict) and (not value or not value.keys().isdisjoint(node.fields))
    if isinstance(node, MapOf | ListOf):
        return isinstance(value, dict if isinstance(node, MapOf) else list)
    return not isinstance(value, dict | list)
