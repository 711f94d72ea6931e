"""Print manifests in another version, with their comments and layout. Notes go to stderr.

What the target cannot express is kept in an annotation, so that converting back restores it.
YAML output has the other documents too; JSON output has only the jobs, one a line.
"""

import argparse
import os
import sys
from functools import partial
from pathlib import Path

from mpikit.cli.options import add_job_options, add_target_option, configuration_from, inputs_from
from mpikit.cli.output import Status, emit, tell, tell_findings, tell_remarks
from mpikit.cli.parallel import map_in_order
from mpikit.model.errors import MpikitError
from mpikit.model.finding import errors_in
from mpikit.model.shape import Shape
from mpikit.operations.convert import convert_input
from mpikit.operations.inputs import Input

EXAMPLE = """\
mpikit convert --to v2beta1 --units-per-node 8 job.yaml
kubectl get mpijobs -o yaml | mpikit convert --to v2beta1 -"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="FILE", help="files or folders; `-` or nothing reads stdin"
    )
    add_target_option(parser)
    parser.add_argument("--format", choices=("yaml", "json"), default="yaml", help="default: yaml")
    add_job_options(parser)


def run(arguments: argparse.Namespace) -> int:
    configuration, as_json = configuration_from(arguments), arguments.format == "json"
    if not arguments.paths and (sys.stdin is None or sys.stdin.isatty()):
        raise MpikitError("name a file to convert, or pipe manifests in")
    paths = arguments.paths or ["-"]
    inputs = _in_order_of(paths, inputs_from(paths, configuration))
    work = partial(convert_input, configuration, Shape(arguments.to), as_json)
    printed = failed = found = False
    for result in map_in_order(work, inputs):
        if result.text:
            needs_separator = printed and not as_json and not result.text.startswith("---")
            emit("---\n" * needs_separator + result.text)
        tell_remarks([*result.notes, *result.skipped])
        tell_findings(result.findings)
        printed |= bool(result.text)
        failed |= bool(errors_in(result.findings))
        failed |= bool(result.skipped and configuration.fail_on_skipped)
        found |= bool(result.jobs or result.findings or result.skipped)
    if not found:
        tell("No MPIJob found.")
    return Status.FINDINGS if failed else Status.FINE


def _in_order_of(paths: list[str], inputs: list[Input]) -> list[Input]:
    """kubectl applies a stream from the top, so a namespace that is named first must come first."""
    ranks = {Path(os.path.abspath(path)): rank for rank, path in enumerate(paths)}

    def rank_of(given: Input) -> int:
        file = Path(os.path.abspath(given.name if given.content is None else "-"))
        return next((ranks[path] for path in (file, *file.parents) if path in ranks), len(paths))

    return sorted(inputs, key=rank_of)
