"""A manifest as a flat mapping from places to values, which stay put when it is edited elsewhere.

A place holds what stands or falls as one, such as a probe or a variable: halves of two of them
would make nonsense. The item of a list goes by its name, as an index would shift.
"""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from mpikit.model.fields import Json, Object, value_at
from mpikit.model.shape import Shape

Place: TypeAlias = tuple[str, ...]
Places: TypeAlias = dict[Place, Json]

ABSENT: Json = object()
MAIN = "main"
"""The step to the container that runs MPI, whatever it is called. Other items have `[NAME]`."""
ORDER = "order"
"""The step to the order of a list's items."""


class _List(NamedTuple):
    key: str = "name"
    item: Object | None = None
    """How an item divides into places, if it does."""
    has_main: bool = False


_CONTAINER: Object = {
    "resources": {"limits": {}, "requests": {}},
    "securityContext": {},
    **dict.fromkeys(("env", "ports", "volumeMounts"), _List()),
}
_METADATA: Object = {"labels": {}, "annotations": {}}
_TEMPLATE: Object = {
    "metadata": _METADATA,
    "spec": {
        "containers": _List(item=_CONTAINER, has_main=True),
        "initContainers": _List(item=_CONTAINER),
        "nodeSelector": {},
        "securityContext": {},
        **dict.fromkeys(("volumes", "imagePullSecrets"), _List()),
    },
}
_MANIFEST: Object = {
    "metadata": _METADATA,
    "spec": {
        "runPolicy": {},
        "mpiReplicaSpecs": {role: {"template": _TEMPLATE} for role in ("Launcher", "Worker")},
        **dict.fromkeys(("template", "launcherSpec", "workerSpec"), _TEMPLATE),
    },
    "status": {"conditions": _List("type"), "replicaStatuses": {}},
}


def template_of(role: str, shape: Shape) -> Place:
    if shape is Shape.V1ALPHA1:
        return ("spec", "template")
    if shape is Shape.V1ALPHA2:
        return ("spec", f"{role.lower()}Spec")
    return ("spec", "mpiReplicaSpecs", role, "template")


def places_of(manifest: Object) -> Places:
    places: Places = {}
    _divide(manifest, _MANIFEST, (), places, value_at(manifest, ("spec", "mainContainer")))
    return places


def manifest_of(places: Places) -> Object:
    """Undo `places_of`. A value counts only while there is nothing below its place."""
    root = _Node()
    for place, value in places.items():
        node = root
        for step in place:
            node = node[step]
        node.value = value
    manifest: Object = _joined(root, _MANIFEST)
    return manifest


def is_blank(value: Json) -> bool:
    return value is None or value in ({}, [])


def format_place(place: Place) -> str:
    """Spell a place for people, with the main container as the first, where it nearly always is."""
    steps = ("[0]" if pair == ("containers", MAIN) else pair[1] for pair in pairwise(("", *place)))
    return "".join(step if step.startswith("[") else f".{step}" for step in steps).lstrip(".")


def _divide(value: Json, parts: Json, place: Place, places: Places, main: Json) -> None:
    if value and isinstance(parts, dict) and isinstance(value, dict):
        for key, item in value.items():
            if key in parts:
                _divide(item, parts[key], (*place, key), places, main)
            else:
                places[(*place, key)] = item
    elif isinstance(parts, _List) and _has_items(value):
        steps = _steps(value, parts, main if "Worker" in place else None)
        counts = Counter(steps)
        for step, item in zip(steps, value, strict=True):
            if parts.item and counts[step] == 1 and step != "[]":
                _divide(item, parts.item, (*place, step), places, main)
            else:  # Items of one name share a place.
                places.setdefault((*place, step), []).append(item)
        places[(*place, ORDER)] = steps
    else:
        places[place] = value


def _has_items(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, dict) and x for x in value)


def _steps(items: list[Object], parts: _List, main: Json) -> list[str]:
    names = [item.get(parts.key) for item in items]
    steps = [f"[{name}]" if isinstance(name, str) else "[]" for name in names]
    if parts.has_main:
        steps[names.index(main) if main and main in names else 0] = MAIN
    return steps


class _Node(dict[str, "_Node"]):
    """The value at a place, and the places below it."""

    value: Json = ABSENT

    def __missing__(self, step: str) -> "_Node":
        return self.setdefault(step, _Node())


def _joined(node: _Node, parts: Json) -> Json:
    if isinstance(parts, _List):
        return _joined_list(node, parts) or node.value
    joined: Object = {}
    for key, below in node.items():
        value = _joined(below, parts.get(key, {})) if below else below.value
        if value is not ABSENT:
            joined[key] = value
    return joined or node.value


def _joined_list(node: _Node, parts: _List) -> list[Json]:
    """An item that the order does not know follows all that stood before it."""
    order = node.pop(ORDER, _Node()).value
    ranks: dict[str, list[int]] = {}
    for rank, step in enumerate(order if isinstance(order, list) else ()):
        ranks.setdefault(str(step), []).append(rank)
    ranked, highest = [], -1
    for step, below in node.items():
        items = below.value if isinstance(below.value, list) else []
        if (
            below and not items and (step == MAIN or parts.key in below)
        ):  # Without a name it is gone.
            items = [item for item in [_joined(below, parts.item or {})] if item is not ABSENT]
        known = ranks.get(step, [])
        for index, item in enumerate(items):
            rank = known[index] if index < len(known) else highest
            highest = max(highest, rank)
            ranked.append((rank, item))
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]
