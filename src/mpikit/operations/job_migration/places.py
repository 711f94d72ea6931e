"""Where a field of the old job is in the new one."""

from collections.abc import Sequence

from mpikit.model.edit import Move
from mpikit.model.fields import FieldPath, is_within


def targets_of(path: FieldPath, moves: Sequence[Move]) -> list[FieldPath]:
    """The deepest move decides. A field has two places where one template has become two."""
    carrying = [move for move in moves if is_within(path, move.source)]
    depth = max((len(move.source) for move in carrying), default=0)
    targets = (move.target + path[depth:] for move in carrying if len(move.source) == depth)
    return list(dict.fromkeys(targets)) or [path]
