"""One manifest of a job, and all that follows from it. Each answer is worked out once."""

from functools import cached_property
from weakref import ref

from mpikit.conversion.header import require_shape
from mpikit.conversion.plain import Plain, convert_plainly, with_empty_spec
from mpikit.conversion.reading import read_job, read_valid_job
from mpikit.conversion.stored import is_fatal, unstorable, without_crd_defaults
from mpikit.conversion.validation import validate
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, same
from mpikit.model.finding import Finding, errors_in
from mpikit.model.job import Job
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape
from mpikit.schemas import Checked


class Rendition:
    """Unless it is `strict`, the manifest is one that a cluster holds, and need not be valid."""

    def __init__(
        self, manifest: Object, settings: Settings, strict: bool, checked: Checked | None = None
    ) -> None:
        self.manifest = manifest
        self.settings = settings
        self.strict = strict
        self.shape = require_shape(manifest)
        self._plain: dict[Shape, Plain] = {}
        self._converted: dict[Shape, Rendition] = {}
        self._family = [ref(self)]
        if checked:
            self.checked = checked

    @cached_property
    def checked(self) -> Checked:
        return validate(self.manifest, self.settings, placeholders=self.strict)

    @cached_property
    def errors(self) -> list[Finding]:
        return errors_in(self.checked.findings)

    @cached_property
    def unstorable(self) -> list[Finding]:
        return unstorable(self.manifest, self.shape, self.settings) if self.errors else []

    @cached_property
    def job(self) -> Job:
        """What can be read of the manifest. Raises `InvalidJobError` if it has no launcher."""
        sound = self.checked.sound
        if not self.strict and self.shape is Shape.V2BETA1:
            sound = without_crd_defaults(sound)
        return read_job(sound, self.settings)

    @cached_property
    def is_readable(self) -> bool:
        try:
            return bool(self.job)
        except InvalidJobError:
            return False

    @cached_property
    def valid_job(self) -> Job:
        return read_valid_job(self.checked, self.settings)

    def with_manifest(self, manifest: Object) -> "Rendition":
        """Return another rendition of the job. Trips often end at one that is known already."""
        for known in self._family:
            if (rendition := known()) and same(rendition.manifest, manifest):
                return rendition
        rendition = Rendition(manifest, self.settings, self.strict)
        rendition._family = self._family
        self._family.append(ref(rendition))
        return rendition

    def under(self, settings: Settings) -> "Rendition":
        return (
            self if settings == self.settings else Rendition(self.manifest, settings, self.strict)
        )

    def plain(self, to: Shape) -> Plain:
        """Convert plainly, or raise `InvalidJobError`."""
        if to not in self._plain:
            job = self.valid_job if self.strict else self._stored_job(will_run=to is Shape.V2BETA1)
            self._plain[to] = convert_plainly(job, self.manifest, to, self.settings)
        return self._plain[to]

    def to(self, shape: Shape) -> "Rendition":
        """Convert plainly. A job that cannot be converted gets an empty spec."""
        if shape not in self._converted:
            try:
                manifest = self.plain(shape).manifest
            except InvalidJobError:
                manifest = with_empty_spec(self.manifest, shape)
            self._converted[shape] = self.with_manifest(manifest)
        return self._converted[shape]

    def _stored_job(self, will_run: bool) -> Job:
        """A job that `will_run` may have no fault but stray fields."""
        if (will_run and any(map(is_fatal, self.errors))) or not all(
            role.main for role in self.job.roles
        ):
            raise InvalidJobError(*self.errors)
        return self.job
