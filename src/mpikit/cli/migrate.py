"""Rewrite MPIJob manifests to another version, in place, keeping behaviour, comments and layout.

A job that is invalid, or would lose something, is refused and stays as it is. Templates, patches
and jobs inside other objects are listed, to be updated by hand.
"""

import argparse
import os
import sys
from functools import partial

from mpikit.cli.inputs import find_inputs, would_replace_input
from mpikit.cli.migration.files import Order, migrate_file
from mpikit.cli.migration.outcome import Kind, Migration, State
from mpikit.cli.migration.progress import with_progress
from mpikit.cli.migration.report import as_json, as_markdown
from mpikit.cli.migration.summary import summary
from mpikit.cli.options import add_job_options, add_target_option, context_from
from mpikit.cli.output import Status, emit, wants_color, write_file
from mpikit.cli.parallel import map_in_order
from mpikit.manifests.editing import Boundary
from mpikit.model.errors import MpikitError
from mpikit.model.shape import Shape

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
    add_job_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if "-" in arguments.paths:
        raise MpikitError("migrate rewrites files in place; for a pipe, use `mpikit convert -`")
    if arguments.report is not None:
        _check_report_path(arguments.report)
    order = Order(
        Shape(arguments.to),
        context_from(arguments),
        Boundary(arguments.paths),
        write=not (arguments.check or arguments.diff),
        diff=arguments.diff,
        report=arguments.report is not None,
        allow_loss=arguments.allow_loss,
        reformat=arguments.reformat,
    )
    inputs = find_inputs(arguments.paths, order.context.configuration)
    outcomes = map_in_order(partial(migrate_file, order), inputs)
    files = list(with_progress(outcomes, len(inputs)))
    migration = Migration(order.target, files, order.write)
    emit("".join(file.diff for file in files))
    print(summary(migration, wants_color(sys.stderr)), file=sys.stderr)
    if arguments.report is not None:
        render = as_json if arguments.report.lower().endswith(".json") else as_markdown
        write_file(arguments.report, render(migration))
    return _status(migration, arguments.check, order.context.fail_on_skipped)


def _check_report_path(path: str) -> None:
    """Fail before any file has changed: a second run could not repeat the notes."""
    if would_replace_input(path):
        raise MpikitError(f"--report would overwrite {path}; name a new .md or .json file")
    folder = os.path.dirname(path) or "."
    if not path or os.path.isdir(path) or not os.path.isdir(folder):
        raise MpikitError(f"--report needs a file in an existing folder, not {path!r}")
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise MpikitError(f"{path}: the report cannot be written there; name another place")


def _status(migration: Migration, check: bool, fail_on_skipped: bool) -> Status:
    totals = migration.totals
    by_hand = any(remark.kind is Kind.MANUAL for remark in migration.remarks)
    failed = (
        totals[State.REFUSED]
        or (totals[State.MIGRATED] and not migration.written)
        or (by_hand and check)
        or (totals[State.SKIPPED] and fail_on_skipped)
    )
    return Status.FINDINGS if failed else Status.FINE
