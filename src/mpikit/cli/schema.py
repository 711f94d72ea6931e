"""Print the JSON Schema of a shape, or export all of them for editors and kubeconform."""

import argparse
import os

from mpikit.cli.output import Status, emit, tell
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object
from mpikit.model.shape import Shape
from mpikit.schemas import schema_for
from mpikit.schemas.exports import exported_files, schema_text
from mpikit.text.writing import write_file

EXAMPLE = """\
mpikit schema v2beta1 > mpijob.json
mpikit schema --export schemas"""

_PYDANTIC_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_OWN_FILES = ("configuration", "policy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument(
        "shape",
        nargs="?",
        choices=[*(shape.value for shape in Shape), *_OWN_FILES],
        metavar="SHAPE",
        help=f"{', '.join(Shape)}; or configuration for .mpikit.yaml, or policy",
    )
    choice.add_argument("--export", metavar="DIR", help="write every schema into this folder")


def run(arguments: argparse.Namespace) -> int:
    if arguments.export is None:
        emit(schema_text(_schema(arguments.shape)))
        return Status.FINE
    if not arguments.export:
        raise MpikitError("--export needs the name of a folder")
    files = exported_files() | {f"{name}.json": schema_text(_schema(name)) for name in _OWN_FILES}
    for name, text in files.items():
        write_file(os.path.join(arguments.export, *name.split("/")), text)
    tell(f"wrote {len(files)} schemas to {arguments.export}")
    return Status.FINE


def _schema(name: str) -> Object:
    if name == "policy":
        from mpikit.policies.document import json_schema

        return json_schema()
    if name == "configuration":
        from mpikit.operations.configuration_file import ConfigurationFile

        schema = ConfigurationFile.model_json_schema()
        return {"$schema": _PYDANTIC_DIALECT, **schema, "title": ".mpikit.yaml"}
    return schema_for(Shape(name))
