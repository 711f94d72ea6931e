"""What a webhook must know of a write, beyond the job that it converts to."""

from mpikit.conversion.converting import Conversion, convert
from mpikit.conversion.explaining import NOT_CONVERTED
from mpikit.conversion.leftovers.annotation import surely_has_room, without_annotation
from mpikit.conversion.leftovers.keeping import Keeper, served_shape
from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.stored import STORED
from mpikit.conversion.variant import Variant
from mpikit.model.fields import Object, same, value_at
from mpikit.model.settings import Settings
from mpikit.model.shape import VERSIONS, Shape
from mpikit.schemas import Checked


def refusals(conversion: Conversion, before: Object, after: Object) -> list[Note]:
    """Say why an update from `before` to `after` cannot take effect as written, if it cannot.

    `conversion` is that of `after`, to the shape in which it is stored.
    """
    return [
        note
        for note in conversion.notes
        if (note.grade is Grade.LOSSY and note.topic in (NOT_CONVERTED, "leftovers"))
        or (
            (note.grade is Grade.LOSSY or note.topic == "no-effect")
            and not same(value_at(before, note.path), value_at(after, note.path))
        )
    ]


def shapes_without_room(stored: Object, settings: Settings) -> list[Shape]:
    """Return the shapes in which a stored job could be read, but not written back."""
    if surely_has_room(without_annotation(stored)):
        return []
    shapes = (served_shape(stored, version) for version in VERSIONS)
    return [to for to in shapes if convert(stored, to, settings, strict=False).lost_leftovers]


def standing_for(
    view: Object, stored: Object, settings: Settings, checked: Checked | None = None
) -> Object | None:
    """Return `view` with the leftovers that lead to `stored`, or None if there is no room for them.

    The two must differ only in what the view cannot show. `checked` is the view's validation.
    """
    keeper = Keeper(view, STORED, settings, False, checked)
    return keeper.lead_to(Variant(without_annotation(stored), keeper.source.settings, strict=False))
