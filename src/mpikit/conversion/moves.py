"""Where each entry of the source went, so that its comments can follow it."""

from collections.abc import Iterator

from mpikit.conversion.shapes.replica_specs import RUN_POLICY
from mpikit.conversion.shapes.roles import FIRST_CONTAINER
from mpikit.conversion.shapes.spec import is_written
from mpikit.model.edit import Move
from mpikit.model.fields import FieldPath, Object, exists, is_within
from mpikit.model.job import Job
from mpikit.model.shape import Shape

_STAND_INS = {
    "total": "workers",
    "workers": "total",
    "per_node": "slots_per_worker",
    "slots_per_worker": "per_node",
}


def moves_between(before: Job, source: Object, after: Job, result: Object) -> tuple[Move, ...]:
    return tuple(
        move
        for move in (
            *_field_moves(before, after),
            *_template_moves(before, after),
            *_folded(before, after),
        )
        if move.source != move.target
        and exists(source, move.source)
        and exists(result, move.target)
    )


def _field_moves(before: Job, after: Job) -> Iterator[Move]:
    for field in before.origins:
        stand_in = _STAND_INS.get(field, field)
        if is_written(after, field):
            yield Move(before.path_of(field), after.path_of(field))
        elif is_written(after, stand_in) and not is_written(before, stand_in):
            yield Move(before.path_of(field), after.path_of(stand_in))
        elif field not in after.origins:  # It may be there, and inert.
            yield Move(before.path_of(field), (*RUN_POLICY, before.path_of(field)[-1]))


def _template_moves(before: Job, after: Job) -> Iterator[Move]:
    if after.shape is Shape.V1ALPHA1 and before.worker:
        yield Move(before.worker.at, after.launcher.at)
        yield Move(before.launcher.at, after.launcher.at)
        for key in ("command", "args"):
            within = (*FIRST_CONTAINER, key)
            yield Move(before.launcher.at + within, after.launcher.at + within)
        return
    for old, new in zip(before.roles, after.roles, strict=False):
        yield Move(old.at, new.at)


def _folded(before: Job, after: Job) -> Iterator[Move]:
    """Follow the fields that one shape has, and another expresses within a pod."""
    tolerations = ("spec", "tolerations")
    if before.launcher_on_master and not after.launcher_on_master:
        yield Move(before.path_of("launcher_on_master"), after.launcher.at + tolerations)
    elif after.launcher_on_master and not before.launcher_on_master:
        yield Move(before.launcher.at + tolerations, after.path_of("launcher_on_master"))
    if before.main_container and not after.main_container and after.worker:
        yield Move(before.path_of("main_container"), (*after.worker.main_at, "name"))


def source_of(path: FieldPath, source: Object, moves: tuple[Move, ...]) -> FieldPath:
    """Return the place in the source that a place in the result came from."""
    for move in moves:
        if is_within(path, move.target):
            return move.source + path[len(move.target) :]
    moved_out = ("spec", *path[-1:])
    return moved_out if not exists(source, path) and exists(source, moved_out) else path
