"""Rewrite MPIJob manifests to another version, in place, keeping behaviour, comments and layout.

A job that is invalid, or would lose something, is refused and stays as it is. A kustomize tree
moves with all of its patches, or not at all.
"""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from mpikit.cli.options import (
    add_job_options,
    add_render_options,
    add_target_option,
    configuration_from,
)
from mpikit.cli.output import Status, emit, wants_color
from mpikit.cli.parallel import map_in_order
from mpikit.cli.progress import with_progress
from mpikit.model.errors import MpikitError
from mpikit.model.shape import Shape
from mpikit.operations.inputs import find_inputs
from mpikit.operations.migrate import Order, migrate
from mpikit.reporting.migration.report import check_report_path, write_report
from mpikit.reporting.migration.summary import summary
from mpikit.text.writing import Destination

EXAMPLE = """\
mpikit migrate --to v2beta1 --diff .
mpikit migrate --to v2beta1 --units-per-node 8 --report migration.md jobs/"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files and folders")
    add_target_option(parser)
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing; exit 1 if a job, a template or a patch still has another version",
    )
    parser.add_argument(
        "--diff", action="store_true", help="write nothing; print a patch, and exit 1 if any"
    )
    parser.add_argument(
        "--allow-loss", action="store_true", help="drop values that the target cannot express"
    )
    parser.add_argument(
        "--reformat",
        action="store_true",
        help="lay a document out afresh if it cannot be edited as it is written",
    )
    parser.add_argument(
        "--report", metavar="FILE", help="write a report: JSON if FILE ends in .json, else Markdown"
    )
    add_render_options(parser, "let helm prove each chart before it is written")
    add_job_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if "-" in arguments.paths:
        raise MpikitError("migrate rewrites files in place; for a pipe, use `mpikit convert -`")
    if arguments.report is not None:
        check_report_path(arguments.report)
    configuration = configuration_from(arguments)
    order = Order(
        Shape(arguments.to),
        arguments.allow_loss,
        arguments.reformat,
        exact_notes=arguments.report is not None,
    )
    destination = Destination(
        arguments.paths,
        write=not (arguments.check or arguments.diff),
        diff_from=os.getcwd() if arguments.diff else None,
    )
    inputs = find_inputs(arguments.paths, configuration)
    migration = migrate(inputs, configuration, order, destination, _mapped_with_progress)
    try:
        emit(destination.diff)
        print(summary(migration, wants_color(sys.stderr)), file=sys.stderr)
    finally:  # Ctrl-C also ends the other programs of a pipe.
        if arguments.report is not None:
            write_report(migration, arguments.report)
    if migration.stopped_by:
        raise migration.stopped_by
    failed = migration.failed(check=arguments.check, fail_on_skipped=configuration.fail_on_skipped)
    return Status.FINDINGS if failed else Status.FINE


def _mapped_with_progress(work: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """Ctrl-C and SIGTERM end the run between two files. A second one does not wait."""
    stops: list[BaseException] = []

    def hold(number: int, _: object) -> None:
        signal.signal(number, handlers[number])
        stops.append(KeyboardInterrupt() if number == signal.SIGINT else MpikitError("terminated"))

    handlers = {int(each): signal.signal(each, hold) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        for result in with_progress(map_in_order(partial(_then_swept, work), items), len(items)):
            if stops:
                raise stops[0]
            yield result
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _then_swept(work: Callable[[Any], Any], item: Any) -> Any:
    """The editor's trees have cycles, which are quickest to free while they are in the cache."""
    result = work(item)
    gc.collect(0)
    return result
