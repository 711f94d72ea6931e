"""The jsonschema library's verdict under the published schemas: the oracle for our own checker."""

from functools import cache

from mpikit.schemas import schema_for
from mpikit.schemas.authority import JsonSchema


def jsonschema_errors(manifest, shape):
    return _published(shape).check(manifest)


@cache
def _published(shape):
    return JsonSchema(schema_for(shape), f"the {shape} schema")
