"""Changes to a manifest, as data. Only the editor knows how they become text."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from mpikit.model.fields import FieldPath, Json, is_within, value_at, with_value, without


class Set(NamedTuple):
    path: FieldPath
    value: Json


class Delete(NamedTuple):
    path: FieldPath


class CommentOut(NamedTuple):
    """Delete a mapping's entry from the data, and keep its text in place as a comment."""

    path: FieldPath


class Move(NamedTuple):
    """The entry at `source` becomes the one at `target`, and its comments go with it.

    Under one parent this is a rename, and two moves from one source are a copy.
    """

    source: FieldPath
    target: FieldPath


Edit: TypeAlias = Set | Delete | CommentOut | Move


class Fix(NamedTuple):
    """Edits that repair one finding. A safe fix cannot change what the author meant."""

    edits: tuple[Edit, ...]
    safe: bool


class Change(NamedTuple):
    """What a document must say afterwards, and where its entries came from.

    Each move leads from a path in the old data to a path in `data`, whose value may
    differ. A move carries all that lies below it, unless a deeper move says otherwise.
    The order of keys in `data` suggests where new keys go.
    """

    data: Json
    moves: tuple[Move, ...] = ()
    commented: tuple[FieldPath, ...] = ()
    """Entries of the old data that `data` lacks, and that stay as comments. JSON loses them."""
    variants: tuple[tuple[Any, "Change | None"], ...] = ()
    """For a job in a template, all that counts: the change under each choice of conditions."""

    def within(self, document: Json, prefix: FieldPath) -> "Change":
        """Return this change as one to the `document` that holds its subject at `prefix`."""
        moves = tuple(Move(prefix + source, prefix + target) for source, target in self.moves)
        commented = tuple(prefix + path for path in self.commented)
        return Change(with_value(document, prefix, self.data), moves, commented)


def apply_edits(data: Json, edits: Iterable[Edit]) -> Change:
    """Carry out `edits` in order, without touching `data`."""
    moves: list[Move] = []
    commented: list[FieldPath] = []
    for edit in edits:
        if isinstance(edit, Set):
            data = with_value(data, edit.path, edit.value)
        elif isinstance(edit, Delete):
            data = without(data, edit.path)
        elif isinstance(edit, CommentOut):
            data = without(data, edit.path)
            commented.append(edit.path)
        else:
            data = _moved(data, edit)
            moves.append(edit)
    return Change(data, tuple(moves), tuple(commented))


def apply_fixes(data: Json, fixes: Iterable[Fix]) -> Change:
    return apply_edits(data, (edit for fix in fixes for edit in fix.edits))


def _moved(data: Json, move: Move) -> Json:
    value, parent = value_at(data, move.source), move.source[:-1]
    siblings = value_at(data, parent)
    if is_within(move.target, parent) and isinstance(siblings, dict):
        old, new = move.source[-1], move.target[len(parent)]
        if new not in siblings:  # The new key takes the old one's place in the order.
            renamed = {new if key == old else key: item for key, item in siblings.items()}
            return with_value(with_value(data, parent, {**renamed, new: None}), move.target, value)
    return with_value(without(data, move.source), move.target, value)
