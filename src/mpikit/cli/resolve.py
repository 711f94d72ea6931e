"""Show what each job gets: workers, slots, and every container's requests and limits.

Without a policy only the size is worked out. With one, its defaults are filled in and its
bounds and rules are checked, as the webhook and the controller do in a cluster.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from mpikit.cli.inputs import find_inputs
from mpikit.cli.options import add_job_options, add_policy_options, context_from
from mpikit.cli.output import Status, tell
from mpikit.cli.parallel import map_in_order
from mpikit.cli.resolving.printers import PRINTERS
from mpikit.cli.resolving.work import Outcome, Request, resolve_file
from mpikit.model.errors import MpikitError
from mpikit.model.finding import Severity
from mpikit.model.plurals import counted
from mpikit.resolver.overrides import Override, OverrideError

EXAMPLE = """
mpikit resolve jobs/
mpikit resolve --policy policy.yaml --namespace research --explain job.yaml
mpikit resolve --set Worker.limits.memory=64Gi --format yaml job.yaml | kubectl apply -f -
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", default=["."], metavar="PATH", help="files, folders, or - for stdin"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_override,
        metavar="OVERRIDE",
        help="supersede a main container's value, as in Worker.limits.memory=64Gi",
    )
    parser.add_argument(
        "--explain", action="store_true", help="say where each value came from, and show hints"
    )
    parser.add_argument(
        "--format",
        choices=tuple(PRINTERS),
        default="text",
        help="a table (the default), a JSON report, or the resolved manifests",
    )
    parser.add_argument("--write", action="store_true", help="put the values into the files")
    parser.add_argument(
        "--reformat",
        action="store_true",
        help="with --write: lay a document out anew if it cannot be edited in place",
    )
    add_policy_options(parser)
    add_job_options(parser)


def _override(text: str) -> Override:
    try:
        return Override.parse(text)
    except OverrideError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def run(arguments: argparse.Namespace) -> int:
    if arguments.write and "-" in arguments.paths:
        raise MpikitError(
            "--write cannot change stdin; --format yaml prints the resolved manifests"
        )
    if arguments.reformat and not arguments.write:
        raise MpikitError("--reformat has no effect without --write")
    context = context_from(arguments)
    request = Request(
        context,
        tuple(arguments.set),
        arguments.format,
        arguments.explain,
        arguments.write,
        arguments.reformat,
        tuple(arguments.paths),
    )
    inputs = find_inputs(arguments.paths, context.configuration)
    tally: Counter[str] = Counter()
    outcomes = map_in_order(partial(resolve_file, request), inputs)
    PRINTERS[request.format](_tallied(outcomes, tally))

    if request.write:
        tell(f"Wrote {counted(tally['written'], 'file')}.")
    if request.format != "json" and tally["refused"]:
        tell(f"Left out {counted(tally['refused'], 'job')} with errors.")
    elif request.format != "json" and not tally["shown"]:
        tell(f"No job was resolved in {counted(len(inputs), 'file')}.")
    has_failed = tally["errors"] or (tally["skipped"] and context.fail_on_skipped)
    return Status.FINDINGS if has_failed else Status.FINE


def _tallied(outcomes: Iterable[Outcome], tally: Counter[str]) -> Iterator[Outcome]:
    for outcome in outcomes:
        yield outcome
        if outcome.failure:
            tell(outcome.failure)
        errors = sum(finding.severity is Severity.ERROR for finding in outcome.findings)
        tally.update(
            shown=len(outcome.shown),
            refused=outcome.refused,
            skipped=len(outcome.skipped),
            written=outcome.written,
            errors=errors + bool(outcome.failure),
        )
