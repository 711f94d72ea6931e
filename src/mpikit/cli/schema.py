"""Print the JSON Schema of a shape, or export all of them for editors and kubeconform."""

import argparse
import os

from mpikit.cli.output import Status, emit, tell
from mpikit.model.errors import MpikitError
from mpikit.model.shape import Shape
from mpikit.schemas import schema_for
from mpikit.schemas.exports import exported_files, schema_text

EXAMPLE = """\
mpikit schema v2beta1 > mpijob.json
mpikit schema --export schemas"""

_CONFIGURATION, _POLICY = "configuration", "policy"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument(
        "shape",
        nargs="?",
        choices=[shape.value for shape in Shape],
        metavar="SHAPE",
        help=f"the schema to print: {', '.join(Shape)}",
    )
    choice.add_argument("--export", metavar="DIR", help="write every schema into this folder")


def run(arguments: argparse.Namespace) -> int:
    if arguments.export is None:
        emit(schema_text(schema_for(Shape(arguments.shape))))
        return Status.FINE
    files = exported_files()
    for name, text in files.items():
        _write(os.path.join(arguments.export, *name.split("/")), text)
    tell(f"wrote {len(files)} schemas to {arguments.export}")
    return Status.FINE


def _write(path: str, text: str) -> None:
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "wb") as file:
            file.write(text.encode())
    except OSError as error:
        raise MpikitError(f"cannot write {path}: {error.strerror}") from None
