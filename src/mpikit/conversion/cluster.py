"""What a webhook must know of a write, beyond the job that it converts to."""

from functools import cached_property

from mpikit.conversion.converting import Conversion, convert
from mpikit.conversion.explaining import NOT_CONVERTED, explain
from mpikit.conversion.leftovers.annotation import (
    ANNOTATION,
    UnfitError,
    read_annotation,
    surely_has_room,
    without_annotation,
)
from mpikit.conversion.leftovers.keeping import Keeper, served_shape
from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.rendition import Rendition
from mpikit.conversion.stored import STORED
from mpikit.model.fields import Object, exists, same, value_at
from mpikit.model.settings import Settings
from mpikit.model.shape import VERSIONS, Shape
from mpikit.schemas import Checked

_REWRITING = ("worker-command", "worker-restarts", "exec-remnant", "launcher-as-worker")
"""Topics of exact notes on a value that is not stored as it was written."""


def refusals(conversion: Conversion, before: Object, after: Object) -> list[Note]:
    """Say why an update from `before` to `after` cannot take effect as written, if it cannot.

    `conversion` is that of `after`, to the shape in which it is stored.
    """
    if value_at(before, ANNOTATION) != value_at(after, ANNOTATION):
        try:
            read_annotation(after)
        except UnfitError as error:
            message = f"what {ANNOTATION[-1]} kept would be lost, since {error}"
            return [Note(Grade.LOSSY, "leftovers", message, "leave it as it was", ANNOTATION)]
    return [
        note
        for note in conversion.notes
        if (note.grade is Grade.LOSSY and note.topic in (NOT_CONVERTED, "leftovers"))
        or (
            (note.grade is Grade.LOSSY or note.topic == "no-effect")
            and _is_edited(note, before, after)
        )
    ]


def _is_edited(note: Note, before: Object, after: Object) -> bool:
    paths = [note.path]
    if note.topic == "worker-command":  # Its arguments too decide whether a command is idle.
        paths.append((*note.path[:-1], "args"))
    return not all(same(value_at(before, path), value_at(after, path)) for path in paths)


def shapes_without_room(stored: Object, settings: Settings) -> list[Shape]:
    """Return the shapes in which a stored job could be read, but not written back."""
    if surely_has_room(without_annotation(stored)):
        return []
    shapes = (served_shape(stored, version) for version in VERSIONS)
    return [to for to in shapes if convert(stored, to, settings, strict=False).lost_leftovers]


class Storing:
    """An old version's view on its way into a cluster. All answers rest on one plain conversion."""

    def __init__(self, view: Object, settings: Settings, checked: Checked | None = None) -> None:
        self._view = view
        self._keeper = Keeper(view, STORED, settings, False, checked)

    @cached_property
    def conversion(self) -> Conversion:
        """Its own leftovers are worked out only where they might not fit."""
        keeper = self._keeper
        result = keeper.convert()
        stored, fits = (
            (result.manifest, True) if surely_has_room(self._view) else keeper.annotate(result)
        )
        return Conversion(stored, tuple(dict.fromkeys(keeper.notes)), (), result.checked, not fits)

    def first_notes(self) -> list[Note]:
        """What the author of a new job is to know, even if it has leftovers already."""
        notes = self.conversion.notes
        if exists(self._view, ANNOTATION):
            plain = explain(self._keeper.source, STORED)
            notes += tuple(note for note in plain if note.topic != NOT_CONVERTED)
        return [note for note in dict.fromkeys(notes) if note.grade is not Grade.EXACT]

    def notes_since(self, old: "Storing") -> list[Note]:
        """What the author of an edit is to know, where the stored job will not say the same."""
        return [
            note
            for note in self.conversion.notes
            if (note.grade is not Grade.EXACT or note.topic in _REWRITING)
            and note not in old.conversion.notes
            and _is_edited(note, old._view, self._view)
        ]

    def leading_to(self, stored: Object) -> Object | None:
        """Return the view with leftovers that lead to `stored`, or None if there is no room.

        The two must differ only in what the view cannot show.
        """
        settings = self._keeper.source.settings
        return self._keeper.lead_to(Rendition(without_annotation(stored), settings, strict=False))
