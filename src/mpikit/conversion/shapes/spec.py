"""Reading a spec's fields along with their origins, and writing only those that matter."""

from mpikit.model.fields import FieldPath, Json, Object, format_path, value_at
from mpikit.model.job import Ignored, Job, Origin, Provenance

SPEC: FieldPath = ("spec",)


class SpecReader:
    """Hands out a manifest's values, and remembers where each came from and which are inert."""

    def __init__(self, manifest: Object) -> None:
        self.manifest = manifest
        self.origins: dict[str, Origin] = {}
        self.ignored: list[Ignored] = []

    @property
    def metadata(self) -> Object:
        metadata = self.manifest.get("metadata")
        return metadata if isinstance(metadata, dict) else {}

    def get(self, path: FieldPath) -> Json:
        """Return a value, or None. Go cannot tell an empty string from an absent one."""
        value = value_at(self.manifest, path)
        return None if value == "" else value

    def take(self, field: str, path: FieldPath, default: Json = None, setting: Json = None) -> Json:
        """Return the value of one of the job's fields: as written, else set, else by default."""
        value = self.get(path)
        if value is not None:
            self.origins[field] = Origin(path)
            return value
        if setting is not None:
            self.origins[field] = Origin(path, Provenance.SETTING)
            return setting
        self.origins[field] = Origin(path, Provenance.DEFAULT)
        return default

    def take_first(
        self, field: str, preferred: FieldPath, fallback: FieldPath, default: Json = None
    ) -> Json:
        """Take a field that has two places."""
        if self.get(preferred) is None and self.get(fallback) is not None:
            return self.take(field, fallback)
        value = self.take(field, preferred, default)
        if self.get(fallback) not in (None, value):
            self.ignore(fallback, f"{format_path(preferred)} overrides it")
        return value

    def ignore(self, path: FieldPath, reason: str) -> None:
        """Record that the operator never acts on a field, if the manifest states it."""
        if self.get(path) not in (None, [], {}):
            self.ignored.append(Ignored(path, reason))


def is_written(job: Job, field: str) -> bool:
    origin = job.origins.get(field)
    return origin is not None and origin.provenance is Provenance.WRITTEN


def unless_default(job: Job, field: str, value: Json, default: Json) -> Json:
    """Return None for a value that the target's default gives, unless its author spelled it out."""
    return value if value != default or is_written(job, field) else None


def present(**fields: Json) -> Object:
    """Build a mapping of those fields that have a value."""
    return {key: value for key, value in fields.items() if value is not None}
