"""One conversion's dealings with the annotation: what it takes out, and what it puts in."""

from mpikit.conversion.explaining import explain
from mpikit.conversion.header import require_shape
from mpikit.conversion.leftovers.annotation import (
    ANNOTATION,
    Leftovers,
    MalformedError,
    annotations_fit,
    read_annotation,
    with_annotation,
    without_annotation,
)
from mpikit.conversion.leftovers.differences import differences
from mpikit.conversion.leftovers.guard import agree, fits
from mpikit.conversion.leftovers.restoring import restore
from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.variant import Variant
from mpikit.model.fields import Object, exists, same, value_at
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape

_V1ALPHA2_SHAPES = (Shape.V1ALPHA2, Shape.V1ALPHA2_RELEASED)


def served_shape(manifest: Object, version: str) -> Shape:
    """Return the shape in which a stored job is served: v1alpha2 keeps the shape it came in."""
    if version != Shape.V1ALPHA2.version:
        return Shape(version)
    shape = require_shape(manifest)
    if shape in _V1ALPHA2_SHAPES:
        return shape
    try:
        was_released = Shape.V1ALPHA2_RELEASED in read_annotation(manifest)
    except MalformedError:
        was_released = False
    return Shape.V1ALPHA2_RELEASED if was_released else Shape.V1ALPHA2


class Keeper:
    def __init__(self, manifest: Object, target: Shape, settings: Settings, strict: bool) -> None:
        self._source = require_shape(manifest)
        self._target = target
        self._given = settings
        self._notes: list[Note] = []
        try:
            self._carried = read_annotation(manifest)
        except MalformedError as error:
            self._carried = {}
            hint = "check that the job needs nothing that it kept"
            self._note(Grade.REVIEW, f"{ANNOTATION[-1]} is ignored, since {error}", hint)
        self._due = self._carried.pop(target, None)
        self._strict = strict
        self.settings = self._settings()

    def convert(self, visible: Variant) -> tuple[Variant, list[Note]]:
        """Convert plainly, and add what an earlier conversion away from the target left over."""
        result = base = visible.to(self._target)
        if self._due:
            changes = self._due.differences
            manifest, dropped = restore(base.manifest, changes, lambda m: fits(m, visible, base))
            result = base.with_manifest(manifest)
            if dropped:
                self._note(Grade.EXACT, f"these leftovers no longer fit: {_some(dropped)}")
            elif agree(result.to(self._source), visible):
                self._note(Grade.EXACT, f"the job is again as it was in {self._target}")
                return result, self._notes
        return result, self._notes + explain(visible, self._target)

    def annotate(self, visible: Object, arrived: Variant) -> tuple[Object, list[Note]]:
        """Record in the result how `visible` differs from what converting back would give."""
        entries = {shape: entry for shape, entry in self._carried.items() if self._stays(shape)}
        result, back = arrived.manifest, arrived.to(self._source).manifest
        if entries or self._must_record() or not same(back, visible):
            # Taking an annotation off also takes an empty mapping that was there before it.
            changes = list(differences(without_annotation(with_annotation(back, {})), visible))
            if changes or self._must_record():
                entries[self._source] = Leftovers(changes, self._used(visible, result))
        if not entries:
            return result, []
        annotated = with_annotation(result, entries)
        if obstacle := _obstacle(result, annotated):
            message = f"the leftovers are not kept, since {obstacle}"
            return result, [Note(Grade.REVIEW, "leftovers", message, "keep the source", ANNOTATION)]
        return annotated, []

    def _settings(self) -> Settings:
        """A job that was sized once keeps its size, whatever the flag says by now."""
        given = self._given
        if self._due is None:
            return given
        recorded = self._due.settings
        if self._has_other_units():
            message = (
                f"the job was sized for {recorded.units_per_node} units per node, and still is"
            )
            self._note(Grade.REVIEW, message, "state that number in the job")
        return given._replace(
            units_per_node=recorded.units_per_node or given.units_per_node,
            processing_resource=given.processing_resource or recorded.processing_resource,
            v1_operator=given.v1_operator or recorded.v1_operator,
        )

    def _has_other_units(self) -> bool:
        recorded = self._due and self._due.settings.units_per_node
        return bool(recorded) and self._given.units_per_node not in (None, recorded)

    def _stays(self, shape: Shape) -> bool:
        """A cluster serves one shape of v1alpha2: the one that was written last."""
        is_rival = shape.version == self._source.version and not self._strict
        return shape is not self._source and not is_rival

    def _must_record(self) -> bool:
        is_released = self._source is Shape.V1ALPHA2_RELEASED
        return self._has_other_units() or (is_released and not self._strict)

    def _used(self, *manifests: Object) -> Settings:
        settings, shapes = self.settings, (self._source, self._target)
        has_total = any(
            exists(manifest, ("spec", total)) and not exists(manifest, ("spec", f"{total}PerNode"))
            for manifest in manifests
            for total in ("gpus", "processingUnits")
        )
        has_units = Shape.V1ALPHA1 in shapes or Shape.V1ALPHA2 in shapes
        return Settings(
            settings.units_per_node if has_total else None,
            settings.processing_resource if has_units else None,
            settings.v1_operator if Shape.V1 in shapes else None,
        )

    def _note(self, grade: Grade, message: str, hint: str = "") -> None:
        self._notes.append(Note(grade, "leftovers", message, hint, ANNOTATION))


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _obstacle(plain: Object, annotated: Object) -> str | None:
    parents = (value_at(plain, ANNOTATION[:depth]) for depth in (1, 2))
    if not all(isinstance(parent, dict | None) for parent in parents):
        return "the annotations are not written out"
    return None if annotations_fit(annotated) else "they are too large for an annotation"
