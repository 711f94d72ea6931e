"""All that there is to say of a plain conversion."""

from mpikit.conversion.assumptions import note_assumed_reading
from mpikit.conversion.losses import POD_TEMPLATE, note_dead_fields, note_losses
from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.rendition import Rendition
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import is_within, value_at
from mpikit.model.shape import Shape

NOT_CONVERTED = "not-converted"


def explain(source: Rendition, to: Shape) -> list[Note]:
    """Under `strict`, raise what stands in the conversion's way."""
    try:
        _, adapted, crossing = source.plain(to)
    except InvalidJobError as error:
        if source.strict:
            raise
        reasons = "; ".join(finding.message for finding in error.findings)
        return [Note(Grade.LOSSY, NOT_CONVERTED, f"the spec is empty: {reasons}")]
    result = source.to(to)
    note_losses(adapted, result.job, crossing)
    note_dead_fields(crossing)
    if to is Shape.V1ALPHA2:
        message = "no upstream operator serves the proposal's shape of v1alpha2"
        crossing.review("proposal", ("apiVersion",), message, "run it with mpikit's controller")
    if to is Shape.V1:
        note_assumed_reading(result.job, result.checked.sound, crossing)
    elif source.shape is Shape.V1:
        note_assumed_reading(crossing.source, source.checked.sound, crossing)
    return crossing.notes


def explain_beyond(source: Rendition, result: Rendition) -> list[Note]:
    """Explain only what `result`, which has its leftovers, does not account for."""
    accounted = result.to(source.shape)
    if accounted.manifest == source.manifest:
        return []
    notes = explain(source, result.shape)
    try:
        known = explain(accounted, result.shape) if notes else []
    except InvalidJobError:
        return notes
    return [
        note
        for note in notes
        if note not in known or note.topic == NOT_CONVERTED or _loses_more(note, source, accounted)
    ]


def _loses_more(note: Note, source: Rendition, accounted: Rendition) -> bool:
    """A note names only the fields of a template that are lost, and an edit may lie in one."""
    return note.topic == POD_TEMPLATE and any(
        value_at(source.manifest, role.at) != value_at(accounted.manifest, role.at)
        for role in source.job.roles
        if is_within(note.path, role.at)
    )
