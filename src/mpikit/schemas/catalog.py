"""The schema files in `data/`, which are the truth about each shape.

They use a small part of JSON Schema, and leave null out: `publishing` and `checker` both add
the API server's rule that a null field is an absent one. A string's `examples` are all the
values that its operator knows, where another value is not refused.
"""

import json
import os
from functools import cache

from mpikit.model.fields import Object
from mpikit.model.settings import V1Operator
from mpikit.model.shape import Shape

INTEGER_RANGES = {"int32": range(-(2**31), 2**31), "int64": range(-(2**63), 2**63)}


def has_strict_crd(shape: Shape, v1_operator: V1Operator | None = None) -> bool:
    """Tell whether the CRD describes pods, and so refuses some that Kubernetes itself takes."""
    if shape is Shape.V1:
        return v1_operator is not V1Operator.MPI_OPERATOR
    return shape is Shape.V2BETA1


def root_of(shape: Shape) -> Object:
    return {key: value for key, value in _file(shape.value).items() if key != "definitions"}


def definitions_of(shape: Shape, strict: bool) -> Object:
    """Return all that a shape's references may name. No name stands for two things."""
    files = ("pod", "common", shape.value) if strict else ("pod", "common", "lenient", shape.value)
    return {
        name: schema
        for file in files
        for name, schema in _file(file).get("definitions", {}).items()
    }


def referenced_name(schema: Object) -> str:
    """Return the name of the definition that `schema` refers to, or "" if it stands alone."""
    return str(schema.get("$ref", "")).rpartition("/")[2]


def resolved(schema: Object, definitions: Object) -> Object:
    """Follow references to the schema that has a type."""
    while name := referenced_name(schema):
        schema = definitions[name]
    return schema


@cache
def _file(name: str) -> Object:
    # importlib.resources would cost more to import than a whole lint takes.
    with open(os.path.join(os.path.dirname(__file__), "data", f"{name}.json"), "rb") as file:
        document: Object = json.loads(file.read())
    return document
