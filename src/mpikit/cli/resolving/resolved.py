"""A job that has been resolved, together with the text that it came from."""

from typing import NamedTuple

from mpikit.enforcement import Resolution
from mpikit.manifests import Manifest
from mpikit.model import footprint
from mpikit.model.edit import apply_edits
from mpikit.model.fields import FieldPath, Object
from mpikit.model.job import Role, RoleName


class ResolvedJob(NamedTuple):
    file: str
    manifest: Manifest
    resolution: Resolution
    namespace: str | None

    @property
    def workers(self) -> int:
        return self.resolution.job.known_workers or 0

    @property
    def total(self) -> footprint.Footprint:
        return footprint.of_job(self.resolution.job, self.workers)

    @property
    def data(self) -> Object:
        """The manifest with the resolved values in it."""
        data: Object = apply_edits(self.manifest.data, self.resolution.edits).data
        return data

    def pods(self, role: Role) -> int:
        return self.workers if role.name is RoleName.WORKER else 1

    def place(self, path: FieldPath) -> str:
        location = self.manifest.locate(path)
        return f"{location.file}:{location.span.line}"

    def as_json(self) -> Object:
        job = self.resolution.job
        return {
            "file": self.file,
            "name": job.name or job.metadata.get("generateName"),
            "namespace": self.namespace,
            **self.resolution.as_json(),
        }
