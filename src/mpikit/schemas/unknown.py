"""What an unknown field was meant to be: another spelling, another level or another version."""

from functools import lru_cache
from typing import NamedTuple

from mpikit.model.edit import Delete, Fix, Move
from mpikit.model.fields import FieldPath, Json, Object, format_path, same, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.manual import declare
from mpikit.model.quantity import Quantity
from mpikit.model.shape import Shape
from mpikit.model.spelling import closest
from mpikit.model.wording import listed
from mpikit.schemas.catalog import has_strict_crd
from mpikit.schemas.nodes import Record, tree_of
from mpikit.schemas.places import node_at, other_places
from mpikit.schemas.values import WRONG_TYPE
from mpikit.schemas.wording import field_name

UNKNOWN_FIELD = declare(
    "unknown-field",
    Severity.ERROR,
    """This version of MPIJob has no such field in this place.

    kubectl refuses the manifest. A client that does not ask for strict validation has the field
    dropped instead, and the job runs without it.

    The finding says what was probably meant: another spelling, another level, or another
    version. `--fix` corrects a name's case, and `--unsafe-fixes` renames or moves the field.
    """,
)
UNKNOWN_ROLE = declare(
    "unknown-role",
    Severity.ERROR,
    """A key under `mpiReplicaSpecs` is neither `Launcher` nor `Worker`.

    The keys are case-sensitive, and no CRD checks them. The job is stored, and the pods of
    that role never run: under `worker`, a job has no workers.
    """,
)


_MOST_FIELDS_TO_LIST = 8

_NOUNS = {
    "PodSpec": "a pod",
    "Container": "a container",
    "PodSecurityContext": "a pod's securityContext",
    "SecurityContext": "a container's securityContext",
}

# What other versions and other kinds of job call a field, where the record has the second name.
_RENAMED = {
    "gpus": "processingUnits",
    "gpusPerNode": "processingUnitsPerNode",
    "mpiDistribution": "mpiImplementation",
    "mpiImplementation": "mpiDistribution",
    "replicaSpecs": "mpiReplicaSpecs",
    "pytorchReplicaSpecs": "mpiReplicaSpecs",
    "tfReplicaSpecs": "mpiReplicaSpecs",
    "Master": "Launcher",
    "master": "Launcher",
    "Chief": "Launcher",
    "cmd": "command",
    "entrypoint": "command",
    "environment": "env",
    "slots": "slotsPerWorker",
}

# What does the work of a spec's field in the versions that have mpiReplicaSpecs.
_SIZING = "set Worker.replicas, slotsPerWorker and a limit on the worker's container instead"
_SUCCESSORS = {
    "gpus": _SIZING,
    "gpusPerNode": _SIZING,
    "processingUnits": _SIZING,
    "processingUnitsPerNode": _SIZING,
    "processingResourceType": "name the resource in the limits of the worker's container instead",
    "replicas": "set mpiReplicaSpecs.Worker.replicas instead",
    "template": "give Launcher and Worker a template each, under mpiReplicaSpecs",
    "launcherSpec": "move it to mpiReplicaSpecs.Launcher.template",
    "workerSpec": "move it to mpiReplicaSpecs.Worker.template",
    "launcherOnMaster": "give the launcher a toleration and a node affinity instead",
    "mainContainer": "put that container first in the worker's list instead",
}


class _Guess(NamedTuple):
    hint: str
    meant: tuple[FieldPath, ...] = ()
    fix: Fix | None = None


def non_string_key(path: FieldPath) -> Finding:
    message = f"the key {path[-1]} is not a string"
    return Finding(WRONG_TYPE, Severity.ERROR, message, "put it in quotes", path, on_key=True)


def patch_directive(path: FieldPath) -> Finding:
    message = f"{path[-1]} is a directive for patches, and this job is not known to be one"
    hint = "name the file as a patch in a kustomization, or under `partial` in .mpikit.yaml"
    return Finding(UNKNOWN_FIELD, Severity.ERROR, message, hint, path, on_key=True)


def unknown_field(
    manifest: Object, shape: Shape, parent: Record, path: FieldPath, value: Json, guesses: bool
) -> tuple[Finding, tuple[FieldPath, ...]]:
    """Return the finding for the field at `path`, and the fields that it may be meant for."""
    key, root = str(path[-1]), tree_of(shape, has_strict_crd(shape))
    owner = _NOUNS.get(parent.name) or field_name(path[:-1])
    rule, message = UNKNOWN_FIELD, f"{owner} has no field {key!r}"
    if not guesses:
        return Finding(rule, Severity.ERROR, message, "remove or rename it", path, True), ()
    homes = _shapes_with(path)
    guess = (
        _renamed(manifest, parent, path, _same_field(parent, key))
        or (_succeeded(manifest, root, path) if homes else None)
        or _moved(manifest, root, path, value)
        or _renamed(manifest, parent, path, _similar_field(parent, key))
        or _as_resource(manifest, parent, path, value)
        or _without_a_guess(parent, homes)
    )
    if homes:
        message = f"{format_path(path)} is a field of {listed(homes, 'and')}, not of {shape}"
    elif parent.name == "Roles" and all(place[:-1] == path[:-1] for place in guess.meant):
        rule, message = UNKNOWN_ROLE, f"{key!r} is not a role, so its pods never run"
    return Finding(rule, Severity.ERROR, message, guess.hint, path, True, guess.fix), guess.meant


def _shapes_with(path: FieldPath) -> list[str]:
    if len(path) > 3:  # Below that the versions agree.
        return []
    return [shape.value for shape in Shape if node_at(tree_of(shape, has_strict_crd(shape)), path)]


@lru_cache(maxsize=256)  # A repository repeats its mistakes.
def _same_field(parent: Record, key: str) -> str | None:
    """Return the field that `key` names in another case, or by a synonym."""
    if _RENAMED.get(key) in parent.fields:
        return _RENAMED[key]
    return next((name for name in parent.fields if _letters(name) == _letters(key)), None)


@lru_cache(maxsize=256)
def _similar_field(parent: Record, key: str) -> str | None:
    return closest(key, parent.fields)


def _renamed(manifest: Object, parent: Record, path: FieldPath, name: str | None) -> _Guess | None:
    if name is None:
        return None
    target = (*path[:-1], name)
    if value_at(manifest, target) is not None:
        return None if parent.name == "Roles" else _already_set(manifest, path, target, name)
    is_same_word = _letters(name) == _letters(str(path[-1]))
    return _Guess(f"did you mean {name}?", (target,), Fix((Move(path, target),), is_same_word))


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, word.lower()))


def _succeeded(manifest: Object, root: Record, path: FieldPath) -> _Guess | None:
    roles = ("spec", "mpiReplicaSpecs")
    if path[:-1] != ("spec",) or not node_at(root, roles):
        return None
    workers = (*roles, "Worker", "replicas")
    if path[-1] == "replicas" and isinstance(value_at(manifest, workers[:-1]), dict):
        return _move_to(manifest, path, workers)
    hint = _SUCCESSORS.get(str(path[-1]))
    return _Guess(hint, (workers,) if hint == _SIZING else ()) if hint else None


def _moved(manifest: Object, root: Record, path: FieldPath, value: Json) -> _Guess | None:
    places = other_places(manifest, root, path, value)
    if path[:-1] in places:
        return _Guess(f"{path[-1]} stands inside itself; move its fields up a level", (path[:-1],))
    if len(places) > 1:
        names = [_place_name(path, place) for place in places]
        return _Guess(f"it belongs at {listed(names)}", tuple(places))
    return _move_to(manifest, path, places[0]) if places else None


def _move_to(manifest: Object, path: FieldPath, target: FieldPath) -> _Guess:
    name = _place_name(path, target)
    if value_at(manifest, target) is not None:
        return _already_set(manifest, path, target, name)
    return _Guess(f"move it to {name}", (target,), Fix((Move(path, target),), safe=False))


def _already_set(manifest: Object, path: FieldPath, target: FieldPath, name: str) -> _Guess:
    if same(value_at(manifest, path), value_at(manifest, target)):
        return _Guess(f"remove it: {name} says the same", fix=Fix((Delete(path),), safe=False))
    return _Guess(f"it belongs at {name}, which is set too; merge them, or keep one", (target,))


def _place_name(path: FieldPath, target: FieldPath) -> str:
    """Spell `target` from the last key that it shares with `path`, or from the template."""
    steps = enumerate(zip(path, target, strict=False))
    shared = next((at for at, (a, b) in steps if a != b), min(len(path), len(target)) - 1)
    start = max(shared - 1, 0)
    while start and (isinstance(target[start], int) or target[start] == "spec"):
        start -= 1
    return format_path(target[start:])


def _as_resource(manifest: Object, parent: Record, path: FieldPath, value: Json) -> _Guess | None:
    """Recognise `cpu: 2` that stands beside `limits`, or beside `resources`."""
    is_resource = path[-1] in ("cpu", "memory", "ephemeral-storage") or "/" in str(path[-1])
    if not is_resource or Quantity.parse_or_none(value) is None:
        return None
    owner = (*path[:-1], "resources") if parent.name == "Container" else path[:-1]
    if owner[-1:] != ("resources",):
        return None
    return _Guess("move it under resources.limits or resources.requests", (owner,))


def _without_a_guess(parent: Record, homes: list[str]) -> _Guess:
    if homes:
        return _Guess("remove it, or give the job that version and let `mpikit migrate` convert it")
    if parent.name == "Roles":
        return _Guess("the roles are Launcher and Worker; merge it into one, or remove it")
    if len(parent.fields) <= _MOST_FIELDS_TO_LIST:
        return _Guess(f"remove it, or use {listed(list(parent.fields))}")
    return _Guess("remove it, or check its indentation")
