"""One job's way from its shape to another, and the notes taken along it."""

from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.shapes import v1
from mpikit.conversion.shapes.spec import is_written
from mpikit.model.fields import FieldPath, Json, Object, value_at
from mpikit.model.job import Job
from mpikit.model.settings import Settings, V1Operator
from mpikit.model.shape import Shape

UNIT_SHAPES = (Shape.V1ALPHA1, Shape.V1ALPHA2)
"""Those that can size a job in processing units."""


class Crossing:
    def __init__(self, source: Job, manifest: Object, target: Shape, settings: Settings) -> None:
        self.source = source
        self.target = target
        self.settings = settings
        self.notes: list[Note] = []
        self._manifest = manifest

    @property
    def from_training_operator(self) -> bool:
        return self.source.v1_operator is V1Operator.TRAINING_OPERATOR

    @property
    def to_training_operator(self) -> bool:
        operator = v1.operator(self.settings)
        return self.target is Shape.V1 and operator is V1Operator.TRAINING_OPERATOR

    @property
    def destination(self) -> str:
        """The target, for a message. A claim about v1 holds for one of its operators."""
        if self.target is Shape.V1:
            return f"v1 under {v1.operator(self.settings)}"
        return self.target.value

    def written(self, path: FieldPath) -> Json:
        """Return what the source says at `path`, whether or not its operator acted on it."""
        return value_at(self._manifest, path)

    def exact(self, topic: str, at: FieldPath, message: str) -> None:
        self.notes.append(Note(Grade.EXACT, topic, message, "", at))

    def review(self, topic: str, at: FieldPath, message: str, hint: str) -> None:
        self.notes.append(Note(Grade.REVIEW, topic, message, hint, at))

    def lossy(self, topic: str, at: FieldPath, message: str, hint: str) -> None:
        self.notes.append(Note(Grade.LOSSY, topic, message, hint, at))

    def changed(self, topic: str, field: str, message: str, hint: str) -> None:
        """Note that a field's effect is gone: a loss if the author chose it, else a new default."""
        note = self.lossy if is_written(self.source, field) else self.review
        note(topic, self.source.path_of(field), message, hint)
