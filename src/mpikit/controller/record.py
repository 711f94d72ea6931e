"""What a job resolved to when it started, kept in a ConfigMap that the job owns.

Not in the job's annotations: its author could rewrite those, and so escape the policy.
"""

import hashlib
import json
from typing import NamedTuple

from mpikit.conversion import validate
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, Object
from mpikit.model.finding import errors_in
from mpikit.model.settings import Settings
from mpikit.pods.kinds import CONFIG_MAP, MPI_JOB
from mpikit.pods.names import Names

_KEY = "resolved.json"
_VERSION = 1


class DamagedRecordError(MpikitError):
    def __init__(self, config_map: Object) -> None:
        super().__init__(
            f"ConfigMap {config_map['metadata']['name']} is damaged, or from a newer mpikit; "
            "restore it, or delete it to have the job resolved under today's policy"
        )


class Record(NamedTuple):
    spec: Object
    """The resolved v2beta1 spec, with the edits that were accepted since."""
    source: str
    """A digest of the part of the author's spec that cannot change while the job runs."""

    @staticmethod
    def read(config_map: Object) -> "Record":
        try:
            stored = json.loads(config_map["data"][_KEY])
            version, record = stored["version"], Record(stored["spec"], stored["source"])
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise DamagedRecordError(config_map) from error
        if version != _VERSION or not isinstance(record.source, str) or not _is_valid(record.spec):
            raise DamagedRecordError(config_map)
        return record

    def as_config_map(self, names: Names) -> Object:
        stored = {"version": _VERSION, "source": self.source, "spec": self.spec}
        data = {_KEY: _canonical(stored)}
        return {**CONFIG_MAP.header, "metadata": names.metadata(names.record), "data": data}


def _is_valid(spec: Json) -> bool:
    manifest = {**MPI_JOB.header, "metadata": {"name": "recorded"}, "spec": spec}
    return not errors_in(validate(manifest, Settings(), placeholders=False).findings)


def digest(value: Json) -> str:
    return hashlib.sha256(_canonical(value).encode()).hexdigest()[:32]


def _canonical(value: Json) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
