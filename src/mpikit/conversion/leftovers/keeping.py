"""One conversion's dealings with the annotation: what it takes out, and what it puts in."""

from contextlib import suppress

from mpikit.conversion.explaining import explain, explain_beyond
from mpikit.conversion.header import require_shape
from mpikit.conversion.leftovers.annotation import (
    ANNOTATION,
    Leftovers,
    UnfitError,
    read_annotation,
    with_annotation,
    without_annotation,
)
from mpikit.conversion.leftovers.guard import Guard
from mpikit.conversion.leftovers.restoring import Restored, lent_by, restore
from mpikit.conversion.leftovers.taking import settings_used, take
from mpikit.conversion.leftovers.view import View
from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.rendition import Rendition
from mpikit.conversion.stored import STORED
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object
from mpikit.model.settings import Settings, V1Operator
from mpikit.model.shape import Shape
from mpikit.schemas import Checked

_V1ALPHA2_SHAPES = (Shape.V1ALPHA2, Shape.V1ALPHA2_RELEASED)


def served_shape(manifest: Object, version: str) -> Shape:
    """Return the shape in which a stored job is served: v1alpha2 keeps the shape it came in."""
    if version != Shape.V1ALPHA2.version:
        return Shape(version)
    shape = require_shape(manifest)
    if shape in _V1ALPHA2_SHAPES:
        return shape
    with suppress(UnfitError):
        if Shape.V1ALPHA2_RELEASED in read_annotation(manifest):
            return Shape.V1ALPHA2_RELEASED
    return Shape.V1ALPHA2


class Keeper:
    """The annotation has an entry for each shape that the job has left.

    The target's is used up. The others are restored and taken anew, so that none misses an edit.
    In a cluster that is needless: all entries lead from the stored job, which sees every edit.
    """

    def __init__(
        self, manifest: Object, to: Shape, settings: Settings, strict: bool, checked: Checked | None
    ) -> None:
        self.notes: list[Note] = []
        self._to = to
        self._given = settings
        try:
            entries = read_annotation(manifest)
        except UnfitError as error:
            entries = {}
            hint = "check that the job needs nothing that it kept"
            self._note(Grade.REVIEW, f"{ANNOTATION[-1]} is ignored, since {error}", hint)
        self._is_home = next(iter(entries), None) is to
        self._due = entries.pop(to, None)
        self.source = self._read(manifest, strict, checked)
        self._carried = {shape: entry for shape, entry in entries.items() if self._stays(shape)}
        self._others: list[Rendition] = []

    def convert(self) -> Rendition:
        """Convert plainly, and add what earlier conversions left over."""
        source, due = self.source, self._due
        self._restore_others()
        if not due and not self._others:
            self.notes += explain(source, self._to)
            return source.to(self._to)

        view = View(source, self._to, due.shared if due else ())
        is_complete = due and due.view in (source.shape, None)
        behind = {shape for shape, each in self._carried.items() if each.view is not source.shape}
        lent = [] if is_complete else lent_by(self._others, view, behind)
        restored = restore(view, due or Leftovers(source.settings), lent)
        self.notes += restored.notes
        if due:
            self._explain_return(view, due, restored)
        else:
            self.notes += explain(source, self._to)
            if restored.result is not view.plain:
                shapes = ", ".join(other.shape for other in self._others)
                self._note(Grade.EXACT, f"values come back from earlier shapes: {shapes}")
        return restored.result

    def annotate(self, result: Rendition) -> tuple[Object, bool]:
        """Return the result with its leftovers, and whether the way back is sure."""
        source = self.source
        must_record = self._must_record(result)
        if not (self._carried or must_record) and result.to(source.shape) is source:
            return result.manifest, True
        own, is_needed = take(source, result)
        is_needed |= must_record
        entries = self._retaken(result, own)
        is_over = source.strict and self._is_home and not any(map(_says_more, entries.values()))
        if not is_needed and (is_over or not entries):
            return result.manifest, True
        if is_needed or self._others:  # Even an empty entry says that the others have no say.
            entries[source.shape] = own
        is_sure = source.strict or all(error.path[:1] == ("status",) for error in source.unstorable)
        with suppress(UnfitError):
            return with_annotation(result.manifest, entries), is_sure

        self.let_go(result)  # No other entry may crowd out the one that the way back needs.
        if not is_needed:
            return result.manifest, True
        try:
            return with_annotation(result.manifest, {source.shape: own}), is_sure
        except UnfitError as error:
            self._note(Grade.LOSSY, f"the leftovers are not kept, since {error}", "keep the source")
            return result.manifest, False

    def lead_to(self, target: Rendition) -> Object | None:
        """Return the source with a new entry for the target, or None if there is no room."""
        entry = {self._to: take(target, self.source)[0]}
        for entries in (self._carried | entry, entry):
            with suppress(UnfitError):
                return with_annotation(self.source.manifest, entries)
        return None

    def let_go(self, result: Rendition) -> None:
        """Say what is lost along with the entries of other shapes."""
        for other in self._others:
            with suppress(InvalidJobError):
                for note in explain_beyond(other, result.under(other.settings)):
                    if note.grade is Grade.LOSSY:
                        self.notes.append(note._replace(path=ANNOTATION))

    def _restore_others(self) -> None:
        source = self.source
        for shape, entry in self._carried.items():
            is_current = entry.view is source.shape
            if source.strict or (is_current and source.shape is not STORED):
                view = View(source.under(self._settings_for(entry)), shape, entry.shared)
                restored = restore(view, entry)
                self._others.append(restored.result)
                self.notes += restored.notes if is_current and source.strict else ()

    def _retaken(self, result: Rendition, own: Leftovers) -> dict[Shape, Leftovers]:
        """An entry that leads from elsewhere, or that the result contradicts, stays as it is.

        It still serves a job that retraces its steps. All entries share what the source's `own`
        does, or they would disagree on whom an edit reaches.
        """
        entries = dict(self._carried)
        for other in self._others:
            view = result.under(other.settings)
            if entries[other.shape].view is self.source.shape and Guard(view).fits(other):
                entries[other.shape], _ = take(other, view, own.shared)
        return entries

    def _explain_return(self, view: View, due: Leftovers, restored: Restored) -> None:
        if not restored.notes and due.digest == view.digest:
            self._note(Grade.EXACT, f"the job is again as it was in {self._to}")
            if not self.source.strict:
                return  # All else was said when the job was written.
        elif not restored.notes:
            self._note(Grade.EXACT, f"the job is as it was in {self._to}, but for any edits since")
        for note in explain_beyond(self.source, restored.result):
            if note.path in restored.passed:
                continue
            if note.topic == "no-effect" and due.view and view.is_edited(note.path, due.stated):
                hint = f"make the edit in {self._to}, or undo it"
                note = note._replace(grade=Grade.LOSSY, topic="edit", hint=hint)
            self.notes.append(note)

    def _read(self, manifest: Object, strict: bool, checked: Checked | None) -> Rendition:
        settings = self._settings_for(self._due) if self._due else self._given
        if self._given.units_per_node not in (None, units := settings.units_per_node):
            message = f"the job was sized for {units} units per node, and still is"
            self._note(Grade.REVIEW, message, "state that number in the job")
        bare = without_annotation(manifest)
        if checked is None or bare is manifest:
            return Rendition(bare, settings, strict, checked)
        if settings != self._given or any(each.path == ANNOTATION for each in checked.findings):
            return Rendition(bare, settings, strict)
        sound = bare if checked.sound is manifest else without_annotation(checked.sound)
        return Rendition(bare, settings, strict, checked._replace(sound=sound))

    def _settings_for(self, entry: Leftovers) -> Settings:
        """A job that was sized once keeps its size, whatever the flag says by now."""
        given, recorded = self._given, entry.settings
        return given._replace(
            units_per_node=recorded.units_per_node or given.units_per_node,
            processing_resource=given.processing_resource or recorded.processing_resource,
            v1_operator=given.v1_operator or recorded.v1_operator,
        )

    def _stays(self, shape: Shape) -> bool:
        """A cluster serves one shape of v1alpha2: the one that was written last."""
        source = self.source
        is_rival = shape.version == source.shape.version and not source.strict
        return shape is not source.shape and not is_rival

    def _must_record(self, result: Rendition) -> bool:
        """Tell whether the way back needs an entry, even one without differences."""
        source, given, used = self.source, self._given, self.source.settings
        if source.strict:
            return given.units_per_node not in (None, used.units_per_node)
        # Only with an entry does a suspend get past a view that ignores its runPolicy.
        is_deaf = self._to is Shape.V1 and used.v1_operator is V1Operator.MPI_OPERATOR
        return (
            is_deaf
            or source.shape is Shape.V1ALPHA2_RELEASED
            or settings_used(used, source, result) != settings_used(given, source, result)
        )

    def _note(self, grade: Grade, message: str, hint: str = "") -> None:
        self.notes.append(Note(grade, "leftovers", message, hint, ANNOTATION))


def _says_more(entry: Leftovers) -> bool:
    return bool(entry.differences or entry.paths)
