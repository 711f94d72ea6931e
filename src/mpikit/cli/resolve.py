"""Show what each job gets: workers, slots, and every container's requests and limits.

Without a policy only the size is worked out. With one, its defaults are filled in and its
bounds and rules are checked, as the webhook and the controller do in a cluster.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from mpikit.cli.options import (
    add_job_options,
    add_override_option,
    add_policy_options,
    add_variable_options,
    configuration_from,
    inputs_from,
    refuse_variables,
)
from mpikit.cli.output import Status, emit, tell, tell_findings, tell_skipped
from mpikit.cli.parallel import map_in_order
from mpikit.model.errors import MpikitError
from mpikit.model.finding import errors_in
from mpikit.model.wording import counted
from mpikit.operations.resolve import FileOutcome, Purpose, resolve
from mpikit.reporting.resolution.formats import FORMATS, Printout, printout_of
from mpikit.text.writing import Destination

EXAMPLE = """
mpikit resolve jobs/
mpikit resolve --policy policy.yaml --namespace research --explain job.yaml
mpikit resolve --set Worker.limits.memory=64Gi --format yaml job.yaml | kubectl apply -f -
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", default=["."], metavar="PATH", help="files, folders, or - for stdin"
    )
    add_override_option(parser)
    parser.add_argument(
        "--explain", action="store_true", help="say where each value came from, and show hints"
    )
    parser.add_argument(
        "--format",
        choices=tuple(FORMATS),
        default="text",
        help="a table (the default), a JSON report, or the resolved manifests",
    )
    parser.add_argument("--write", action="store_true", help="put the values into the files")
    parser.add_argument(
        "--reformat",
        action="store_true",
        help="with --write: lay a document out anew if it cannot be edited in place",
    )
    add_variable_options(parser)
    add_policy_options(parser)
    add_job_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.write and "-" in arguments.paths:
        raise MpikitError(
            "--write cannot change stdin; --format yaml prints the resolved manifests"
        )
    if arguments.write:
        refuse_variables(arguments, "--write")
    if arguments.reformat and not arguments.write:
        raise MpikitError("--reformat has no effect without --write")
    configuration = configuration_from(arguments)._replace(overrides=arguments.set)
    inputs = inputs_from(arguments.paths, configuration)
    as_json = arguments.format == "json"
    outcomes = resolve(
        inputs,
        configuration,
        _purpose(arguments),
        partial(printout_of, format=arguments.format, explain=arguments.explain),
        Destination(arguments.paths, write=True),
        reformat=arguments.reformat,
        mapper=map_in_order,
    )
    tally: Counter[str] = Counter()
    for text in FORMATS[arguments.format](_told(outcomes, tally, as_json)):
        emit(text)
    if arguments.write:
        tell(f"Wrote {counted(tally['written'], 'file')}.")
    if not as_json and tally["refused"]:
        verb = "Refused" if arguments.explain else "Left out"  # It shows those that it can.
        tell(f"{verb} {counted(tally['refused'], 'job')} with errors.")
    elif not as_json and not tally["shown"]:
        tell(f"No job was resolved in {counted(len(inputs), 'file')}.")
    has_failed = tally["errors"] or (tally["skipped"] and configuration.fail_on_skipped)
    return Status.FINDINGS if has_failed else Status.FINE


def _purpose(arguments: argparse.Namespace) -> Purpose:
    if arguments.write:
        return Purpose.KEEP
    return Purpose.PRINT if arguments.format == "yaml" else Purpose.SHOW


def _told(
    outcomes: Iterable[FileOutcome[Printout]], tally: Counter[str], as_json: bool
) -> Iterator[Printout]:
    """Pass on what is for stdout, tell the rest, and count it all."""
    for printout, is_written, error in outcomes:
        if not as_json:  # That report holds the findings itself.
            tell_findings(printout.findings)
            tell_skipped(printout.skipped)
        yield printout
        if error:
            tell(str(error))
        tally.update(
            shown=len(printout.jobs),
            refused=printout.refused,
            skipped=len(printout.skipped),
            errors=len(errors_in(printout.findings)) + bool(error),
            written=int(is_written),
        )
