"""The plain conversion: read, adapt, write. It knows nothing of leftovers."""

from typing import NamedTuple

from mpikit.conversion.adapting.steps import adapt
from mpikit.conversion.crossing import Crossing
from mpikit.conversion.reading import read_job
from mpikit.conversion.shapes.catalog import SHAPES
from mpikit.model.fields import Json, Object, value_at, with_value
from mpikit.model.job import Job
from mpikit.model.settings import Settings
from mpikit.model.shape import KIND, Shape


class Plain(NamedTuple):
    manifest: Object
    adapted: Job
    crossing: Crossing


def convert_plainly(job: Job, source: Object, to: Shape, settings: Settings) -> Plain:
    """Write `job`, which was read from `source`, in another shape."""
    crossing = Crossing(job, source, to, settings)
    adapted = written = adapt(crossing)
    for role in adapted.roles:
        pod = _with_nulls(role.pod, value_at(source, (*role.at, "spec")))
        template = with_value(role.template, ("spec",), pod)
        written = written.with_role(role._replace(template=template))
    return Plain(_head(source, to) | SHAPES[to].write(written, settings), adapted, crossing)


def as_v2beta1(job: Job) -> Job:
    """Return a job of any shape as v2beta1 runs it, or raise `InvalidJobError`."""
    if job.shape is Shape.V2BETA1:
        return job
    plain = convert_plainly(job, {"metadata": job.metadata}, Shape.V2BETA1, Settings())
    return read_job(plain.manifest, Settings())


def with_empty_spec(source: Object, to: Shape) -> Object:
    """Stand in for a job that cannot be converted, with one that no operator would start."""
    has_roles = to not in (Shape.V1ALPHA1, Shape.V1ALPHA2)
    return _head(source, to) | {"spec": {"mpiReplicaSpecs": {}} if has_roles else {}}


def _head(source: Object, to: Shape) -> Object:
    header = {"apiVersion": to.api_version, "kind": KIND}
    return header | {key: source[key] for key in source if key == "metadata"}


def _with_nulls(value: Json, source: Json) -> Json:
    """Put back keys that have no value, such as `resources:` above commented-out lines."""
    if value == source:
        return value
    if isinstance(value, dict) and isinstance(source, dict):
        keys = [key for key in source | value if key in value or source[key] is None]
        return {key: _with_nulls(value.get(key), source.get(key)) for key in keys}
    if isinstance(value, list) and isinstance(source, list):
        named = {str(value_at(item, ("name",))): item for item in source}
        return [_with_nulls(item, named.get(value_at(item, ("name",), ""))) for item in value]
    return value
