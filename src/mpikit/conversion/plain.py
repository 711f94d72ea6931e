"""The plain conversion: read, adapt, write. It knows nothing of leftovers."""

from typing import NamedTuple

from mpikit.conversion.adapting import adapt
from mpikit.conversion.assumptions import assumed_reading
from mpikit.conversion.header import require_shape
from mpikit.conversion.losses import note_dead_fields, note_losses
from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.passage import Passage
from mpikit.conversion.reading import load_job, read_job
from mpikit.conversion.shapes import LAYOUTS
from mpikit.conversion.stored import is_storable, read_stored
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Json, Object, value_at, with_value
from mpikit.model.finding import Severity
from mpikit.model.job import Job
from mpikit.model.settings import Settings
from mpikit.model.shape import KIND, Shape, shape_of
from mpikit.schemas import check


class Converter(NamedTuple):
    settings: Settings
    strict: bool
    """Whether to refuse an invalid job, rather than make what can be made of it."""

    def convert(self, manifest: Object, to: Shape) -> Object:
        """Convert without notes. A job that cannot be converted gets an empty spec."""
        try:
            passage = Passage(self._read(manifest, to), manifest, to, self.settings)
            return _write(adapt(passage), manifest, to, self.settings)
        except InvalidJobError:
            return _empty(manifest, to)

    def convert_with_notes(
        self, manifest: Object, to: Shape, job: Job | None
    ) -> tuple[Object, list[Note]]:
        """`job` is the manifest's, if the caller has read it already."""
        try:
            passage = Passage(job or self._read(manifest, to), manifest, to, self.settings)
            adapted = adapt(passage)
        except InvalidJobError as error:
            if self.strict:
                raise
            reasons = "; ".join(finding.message for finding in error.findings)
            note = Note(
                Grade.LOSSY, "not-converted", f"the spec is empty: {reasons}", "", ("spec",)
            )
            return _empty(manifest, to), [note]
        result = _write(adapted, manifest, to, self.settings)
        arrived = self._read_sound(result)
        note_losses(adapted, arrived, passage)
        note_dead_fields(passage)
        if to is Shape.V1ALPHA2:
            message = "no upstream operator serves the proposal's layout of v1alpha2"
            passage.review("proposal", ("apiVersion",), message, "run it with mpikit's controller")
        if self.settings.v1_operator is None and passage.source.shape is Shape.V1:
            passage.notes += assumed_reading(passage.source, manifest)
        elif self.settings.v1_operator is None and to is Shape.V1:
            passage.notes += assumed_reading(arrived, result, at=("apiVersion",))
        return result, passage.notes

    def accepts(self, manifest: Object, shape: Shape) -> bool:
        """Tell whether a manifest that was put together from users' input may be handed on."""
        if shape_of(manifest) is not shape:
            return False
        if not self.strict:
            findings = check(manifest, shape, False, False, self.settings.v1_operator).findings
            return all(f.severity is not Severity.ERROR or is_storable(f) for f in findings)
        try:
            load_job(manifest, self.settings)
        except InvalidJobError:
            return False
        return True

    def gives(self, manifest: Object, *outcomes: Object) -> bool:
        """Tell whether a manifest converts to the same job as one of `outcomes`, of one shape."""
        converted = self.convert(manifest, require_shape(outcomes[0]))
        if converted in outcomes:
            return True
        meaning = self._meaning(converted)
        return any(meaning == self._meaning(outcome) for outcome in outcomes)

    def _read(self, manifest: Object, to: Shape) -> Job:
        if self.strict:
            return load_job(manifest, self.settings)
        return read_stored(manifest, self.settings, will_run=to is Shape.V2BETA1)

    def _read_sound(self, manifest: Object) -> Job:
        shape, operator = require_shape(manifest), self.settings.v1_operator
        return read_job(check(manifest, shape, False, self.strict, operator).sound, self.settings)

    def _meaning(self, manifest: Object) -> object:
        """Return what is left of a manifest once spelling, such as a stated default, is gone."""
        metadata = manifest.get("metadata")
        if isinstance(metadata, dict):
            metadata = {key: value for key, value in metadata.items() if value not in (None, {})}
        try:
            job = self._read_sound(manifest)
        except InvalidJobError:
            return metadata or None, manifest.get("spec"), manifest.get("status")
        inert = {at: value_at(manifest, at) for at, _ in job.ignored}
        return metadata or None, job._replace(metadata={}, origins={}, ignored=()), inert


def as_v2beta1(job: Job) -> Job:
    """Return a job of any shape as v2beta1 runs it, or raise `InvalidJobError`."""
    if job.shape is Shape.V2BETA1:
        return job
    source, settings = {"metadata": job.metadata}, Settings()
    adapted = adapt(Passage(job, source, Shape.V2BETA1, settings))
    return read_job(_write(adapted, source, Shape.V2BETA1, settings), settings)


def _write(job: Job, source: Object, to: Shape, settings: Settings) -> Object:
    for role in job.roles:
        pod = _with_nulls(role.pod, value_at(source, (*role.at, "spec")))
        job = job.with_role(role._replace(template=with_value(role.template, ("spec",), pod)))
    return _head(source, to) | LAYOUTS[to].write(job, settings)


def _empty(source: Object, to: Shape) -> Object:
    has_roles = to not in (Shape.V1ALPHA1, Shape.V1ALPHA2)
    return _head(source, to) | {"spec": {"mpiReplicaSpecs": {}} if has_roles else {}}


def _head(source: Object, to: Shape) -> Object:
    header = {"apiVersion": to.api_version, "kind": KIND}
    return header | {key: source[key] for key in source if key == "metadata"}


def _with_nulls(value: Json, source: Json) -> Json:
    """Put back keys that have no value, such as `resources:` above commented-out lines."""
    if value is source:
        return value
    if isinstance(value, dict) and isinstance(source, dict):
        nulls = {key: None for key in source if source[key] is None and key not in value}
        keys = [key for key in source | value if key in value or key in nulls]
        return {key: _with_nulls(value.get(key), source.get(key)) for key in keys}
    if isinstance(value, list) and isinstance(source, list):
        named = {str(value_at(item, ("name",))): item for item in source}
        return [_with_nulls(item, named.get(value_at(item, ("name",), ""))) for item in value]
    return value
