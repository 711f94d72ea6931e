"""The module of each shape."""

from collections.abc import Iterator
from typing import Protocol

from mpikit.conversion.shapes import v1, v1alpha1, v1alpha2, v1alpha2_released, v2beta1
from mpikit.model.fields import Object
from mpikit.model.finding import Finding
from mpikit.model.job import Job
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape


class ShapeModule(Protocol):
    def check(self, manifest: Object, settings: Settings) -> Iterator[Finding]:
        """Yield what the schema cannot say. Types are sound, placeholders aside."""

    def read(self, manifest: Object, settings: Settings) -> Job:
        """Return what the operator would run."""

    def write(self, job: Job, settings: Settings) -> Object:
        """Return the `spec`, and perhaps `status`, that come closest to an adapted job."""


SHAPES: dict[Shape, ShapeModule] = {
    Shape.V1ALPHA1: v1alpha1,
    Shape.V1ALPHA2: v1alpha2,
    Shape.V1ALPHA2_RELEASED: v1alpha2_released,
    Shape.V1: v1,
    Shape.V2BETA1: v2beta1,
}
