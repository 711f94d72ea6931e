"""The questions that one conversion asks, often twice, about the manifests that it handles."""

from collections.abc import Callable
from typing import Any, TypeVar

from mpikit.conversion.assumptions import note_assumed_reading
from mpikit.conversion.losses import note_dead_fields, note_losses
from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.plain import Plain, convert_plainly, with_empty_spec
from mpikit.conversion.reading import read_job, read_valid_job
from mpikit.conversion.stored import is_storable, read_stored
from mpikit.conversion.validation import validate
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, value_at
from mpikit.model.job import Job
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape, shape_of
from mpikit.schemas import Checked

T = TypeVar("T")


class Converter:
    def __init__(self, settings: Settings, strict: bool) -> None:
        self.settings = settings
        self.strict = strict
        self._answers: dict[tuple[str, int], tuple[Object, Any]] = {}

    def remember(self, manifest: Object, checked: Checked) -> None:
        self._once("checked", manifest, lambda: checked)

    def checked(self, manifest: Object) -> Checked:
        return self._once(
            "checked", manifest, lambda: validate(manifest, self.settings, placeholders=self.strict)
        )

    def job(self, manifest: Object) -> Job:
        """Return the job that a manifest holds. Under `strict`, only a valid one."""
        if not self.strict:
            return self.sound_job(manifest)
        checked = self.checked(manifest)
        return self._once("job", manifest, lambda: read_valid_job(checked, self.settings))

    def sound_job(self, manifest: Object) -> Job:
        """Return what can be read of a manifest, valid or not."""
        sound = self.checked(manifest).sound
        return self._once("sound job", manifest, lambda: read_job(sound, self.settings))

    def convert(self, manifest: Object, to: Shape) -> Object:
        """Convert plainly. A job that cannot be converted gets an empty spec."""
        try:
            return self._plain(manifest, to).manifest
        except InvalidJobError:
            return with_empty_spec(manifest, to)

    def notes(self, manifest: Object, to: Shape) -> list[Note]:
        """Explain the plain conversion. Under `strict`, raise what stands in its way."""
        try:
            result, adapted, passage = self._plain(manifest, to)
        except InvalidJobError as error:
            if self.strict:
                raise
            reasons = "; ".join(finding.message for finding in error.findings)
            return [Note(Grade.LOSSY, "not-converted", f"the spec is empty: {reasons}")]
        arrived = self.sound_job(result)
        note_losses(adapted, arrived, passage)
        note_dead_fields(passage)
        if to is Shape.V1ALPHA2:
            message = "no upstream operator serves the proposal's shape of v1alpha2"
            passage.review("proposal", ("apiVersion",), message, "run it with mpikit's controller")
        if to is Shape.V1:
            note_assumed_reading(arrived, self.checked(result).sound, passage)
        elif passage.source.shape is Shape.V1:
            note_assumed_reading(passage.source, self.checked(manifest).sound, passage)
        return passage.notes

    def accepts(self, manifest: Object, shape: Shape) -> bool:
        """Tell whether a manifest that was put together from users' input may be handed on."""
        if shape_of(manifest) is not shape:
            return False
        if not self.strict:
            return is_storable(manifest, shape, self.settings)
        try:
            self.job(manifest)
        except InvalidJobError:
            return False
        return True

    def agree(self, left: Object, right: Object) -> bool:
        """Tell whether two manifests of one shape are the same job, however they spell it."""
        return left == right or self._meaning(left) == self._meaning(right)

    def _plain(self, manifest: Object, to: Shape) -> Plain:
        def run() -> Plain:
            if self.strict:
                job = self.job(manifest)
            else:
                job = read_stored(manifest, self.settings, will_run=to is Shape.V2BETA1)
            return convert_plainly(job, manifest, to, self.settings)

        return self._once(to, manifest, run)

    def _meaning(self, manifest: Object) -> object:
        metadata = manifest.get("metadata")
        if isinstance(metadata, dict):
            metadata = {key: value for key, value in metadata.items() if value not in (None, {})}
        try:
            job = self.job(manifest)
        except InvalidJobError:
            return metadata or None, manifest.get("spec"), manifest.get("status")
        inert = {at: value_at(manifest, at) for at, _ in job.ignored}
        return metadata or None, job._replace(metadata={}, origins={}, ignored=()), inert

    def _once(self, question: str, manifest: Object, answer: Callable[[], T]) -> T:
        key = (question, id(manifest))
        if key not in self._answers:
            self._answers[key] = (manifest, answer())  # Held, so that its id is not used again.
        known: T = self._answers[key][1]
        return known
