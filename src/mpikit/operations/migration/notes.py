"""A conversion's notes, each with its place in the user's file."""

import json
from collections.abc import Iterable

from mpikit.conversion import Grade, Note
from mpikit.model.fields import FieldPath, value_at
from mpikit.model.placeholder import as_written
from mpikit.operations.job_migration.strays import KEPT
from mpikit.operations.migration.results import Remark, RemarkKind
from mpikit.sources import Source


def remarks_on(source: Source, notes: Iterable[Note], *, exact: bool = True) -> list[Remark]:
    remarks = []
    for note in notes:
        if exact or note.grade is not Grade.EXACT:
            file, span, _ = source.locate(note.path, on_key=True)
            words = as_written(message_in(source, note)), as_written(note.hint)
            kind = RemarkKind(note.grade)
            remarks.append(Remark(kind, note.topic, *words, file, span.line, source.name))
    return remarks


def message_in(source: Source, note: Note) -> str:
    """JSON cannot keep a field as a comment, so there the note keeps its value."""
    if KEPT in note.message and _first_sign(source, ()) + _first_sign(source, note.path) in (
        '{"',
        '["',
    ):
        value = json.dumps(value_at(source.manifest, note.path))
        return note.message.replace(KEPT, f"is removed (JSON has no comments; it was {value})", 1)
    return note.message


def _first_sign(source: Source, path: FieldPath) -> str:
    _, span, line = source.locate(path, on_key=bool(path))
    return line[span.column - 1 : span.column]
