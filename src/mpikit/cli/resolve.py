"""Show what each job gets: workers, slots, and every container's requests and limits.

Without a policy only the size is worked out. With one, its defaults are filled in and its
bounds and rules are checked, as the webhook and the controller do in a cluster.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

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
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import Input
from mpikit.operations.resolve import Purpose, resolve_file
from mpikit.reporting.resolution.formats import FORMATS, Printout, printout_of
from mpikit.text.errors import EditError
from mpikit.text.writing import Destination, FileEdit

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
    tally: Counter[str] = Counter()
    request = _Request(arguments.format, arguments.explain, arguments.write, arguments.reformat)
    results = map_in_order(partial(_resolve, configuration, request), inputs)
    printouts = _written(results, Destination(arguments.paths, write=True), tally)
    if request.format != "json":  # That report holds the findings itself.
        printouts = _told(printouts)
    for text in FORMATS[request.format](printouts):
        emit(text)
    if request.write:
        tell(f"Wrote {counted(tally['written'], 'file')}.")
    if request.format != "json" and tally["refused"]:
        verb = "Refused" if request.explain else "Left out"  # It shows those that it can.
        tell(f"{verb} {counted(tally['refused'], 'job')} with errors.")
    elif request.format != "json" and not tally["shown"]:
        tell(f"No job was resolved in {counted(len(inputs), 'file')}.")
    has_failed = tally["errors"] or (tally["skipped"] and configuration.fail_on_skipped)
    return Status.FINDINGS if has_failed else Status.FINE


class _Request(NamedTuple):
    format: str
    explain: bool
    write: bool
    reformat: bool


def _resolve(
    configuration: Configuration, request: _Request, given: Input
) -> tuple[Printout, FileEdit | EditError | None]:
    """This may run in another process, so it returns text and no jobs."""
    as_manifest = Purpose.PRINT if request.format == "yaml" else Purpose.SHOW
    file = resolve_file(given.read(), configuration, Purpose.KEEP if request.write else as_manifest)
    printout = printout_of(file, request.format, request.explain)
    try:
        return printout, file.edit(request.reformat) if request.write else None
    except EditError as error:
        return printout, error


def _written(
    results: Iterable[tuple[Printout, FileEdit | EditError | None]],
    destination: Destination,
    tally: Counter[str],
) -> Iterator[Printout]:
    for printout, edit in results:
        yield printout
        tally.update(shown=len(printout.jobs), refused=printout.refused)
        tally.update(errors=len(errors_in(printout.findings)), skipped=len(printout.skipped))
        try:
            if isinstance(edit, EditError):
                raise edit
            if edit:
                destination.put(edit)
                tally.update(written=1)
        except EditError as error:
            tell(str(error))
            tally.update(errors=1)


def _told(printouts: Iterable[Printout]) -> Iterator[Printout]:
    for printout in printouts:
        tell_findings(printout.findings)
        tell_skipped(printout.skipped)
        yield printout
