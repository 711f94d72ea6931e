"""Run as a Helm post-renderer: lint a chart's jobs, and convert or resolve them on their way.

Objects that hold no job pass through byte for byte. An error stops the install. Helm 4 runs this
through the plugin in the folder helm-plugin; Helm 3 runs it directly.
"""

import argparse

from mpikit.cli.options import configuration_from
from mpikit.cli.output import Status, emit
from mpikit.cli.piping import add_transform_options, read_stdin, steps_from, tell_of
from mpikit.operations.inputs import STDIN
from mpikit.operations.post_render import post_render

EXAMPLE = """\
helm install train ./chart --post-renderer mpikit --post-renderer-args --to=v2beta1
helm template train ./chart | mpikit post-render --to v2beta1 --resolve --policy policy.yaml"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_transform_options(parser)
    parser.set_defaults(schemas=())  # It lints, so the configured ones count.


def run(arguments: argparse.Namespace) -> int:
    configuration, steps = configuration_from(arguments), steps_from(arguments)
    output, failed = "", False
    for each in post_render(read_stdin(STDIN, "rendered manifests").text, configuration, steps):
        if each.transformed:
            tell_of(each.transformed)
            failed |= each.transformed.failed
        output += each.output()
    if failed:
        return Status.FINDINGS
    emit(output if output.strip() else "# No manifests.\n")  # Helm takes silence for a failure.
    return Status.FINE
