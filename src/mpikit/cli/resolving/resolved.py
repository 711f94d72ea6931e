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
            "workers": self.workers,
            "slotsPerWorker": job.known_slots,
            "roles": {role.name.value: _role_as_json(role) for role in job.roles},
            "total": self.total.as_json(),
            "decisions": [decision.as_json() for decision in self.resolution.decisions],
        }


def _role_as_json(role: Role) -> Object:
    described: Object = {
        key: [
            {"name": container.get("name"), **footprint.written(container).as_json()}
            for container in role.pod.get(key) or ()
        ]
        for key in ("containers", "initContainers")
    }
    if role.pod.get("resources"):
        described["resources"] = footprint.written(role.pod).as_json()
    return described
