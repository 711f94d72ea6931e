"""Run as a Helm post-renderer: lint a chart's jobs, and convert or resolve them on their way.

Objects that hold no job pass through byte for byte. An error stops the install. Helm 4 runs this
through the plugin in the folder helm-plugin; Helm 3 runs it directly.
"""

import argparse
import re

from mpikit.cli.options import configuration_from
from mpikit.cli.output import Status, emit
from mpikit.cli.piping import add_transform_options, read_stdin, steps_from, tell_of
from mpikit.operations.inputs import STDIN
from mpikit.operations.transform import transform
from mpikit.sources.headers import may_hold_job
from mpikit.sources.reading import read_output
from mpikit.text import TextFile
from mpikit.text.editing import rewrite

EXAMPLE = """\
helm install train ./chart --post-renderer mpikit --post-renderer-args --to=v2beta1
helm template train ./chart | mpikit post-render --to v2beta1 --resolve --policy policy.yaml"""

_SEPARATOR = r"(?m)^(---[ \t]*(?:#.*)?\r?\n(?:# Source: .*\n)?)"
_TEMPLATE = r"(?:^# Source: |postrenderer\.helm\.sh/postrender-filename: *['\"]?)([^'\"\r\n]+)"
"""Helm 3 names an object's template in a comment, and Helm 4 in an annotation."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_transform_options(parser)
    parser.set_defaults(schemas=())  # It lints, so the configured ones count.


def run(arguments: argparse.Namespace) -> int:
    configuration, steps = configuration_from(arguments), steps_from(arguments)
    pieces = ["", *re.split(_SEPARATOR, read_stdin(STDIN, "rendered manifests").text)]
    output, failed = "", False
    for separator, text in zip(pieces[::2], pieces[1::2], strict=True):
        if may_hold_job(text.encode()):
            file = read_output(TextFile(_name(separator + text), text))
            result = transform(file, configuration, steps)
            tell_of(result)
            failed |= result.failed
            text = rewrite(file.content, result.changes, reformat=True, documents=file.documents)
        output += separator + text
    if failed:
        return Status.FINDINGS
    emit(output if output.strip() else "# No manifests.\n")  # Helm takes silence for a failure.
    return Status.FINE


def _name(document: str) -> str:
    """The lines of a finding count from the start of the rendered object, so the name says so."""
    template = re.search(_TEMPLATE, document, re.MULTILINE)
    return f"{template[1]} (rendered)" if template else STDIN
