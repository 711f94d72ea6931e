"""Show what each job gets: workers, slots, and every container's requests and limits.

Without a policy only the size is worked out. With one, its defaults are filled in and its
bounds and rules are checked, as the webhook and the controller do in a cluster.
"""

import argparse
import json
from collections.abc import Sequence
from functools import partial

from mpikit.cli.inputs import find_inputs
from mpikit.cli.options import add_job_options, add_policy_options, context_from
from mpikit.cli.output import Status, emit, tell, tell_findings, tell_skipped
from mpikit.cli.parallel import map_in_order
from mpikit.cli.resolving import table
from mpikit.cli.resolving.work import Outcome, Request, resolve_file
from mpikit.model.errors import MpikitError
from mpikit.model.finding import Severity
from mpikit.reporting.json_report import finding_as_json
from mpikit.reporting.summary import counted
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
        choices=("text", "json", "yaml"),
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
    context = context_from(arguments)
    request = Request(
        context,
        tuple(arguments.set),
        arguments.format,
        arguments.explain,
        arguments.write,
        arguments.reformat,
    )
    inputs = find_inputs(arguments.paths, context.configuration)
    outcomes = list(map_in_order(partial(resolve_file, request), inputs))
    findings = [finding for outcome in outcomes for finding in outcome.findings]
    skipped = [each for outcome in outcomes for each in outcome.skipped]
    shown = [job for outcome in outcomes for job in outcome.shown]

    if request.format == "json":
        report = {
            "version": 1,
            "jobs": shown,
            "findings": [finding_as_json(finding) for finding in findings],
            "skipped": [{"file": each.file, "reason": each.reason} for each in skipped],
        }
        emit(json.dumps(report, indent=2) + "\n")
    else:
        emit("---\n".join(shown) if request.format == "yaml" else _tables(shown, outcomes))
        tell_findings(findings)
        tell_skipped(skipped)
    _tell_summary(outcomes, request)

    failed = any(outcome.failure for outcome in outcomes)
    has_errors = any(finding.severity is Severity.ERROR for finding in findings)
    is_fine = not (failed or has_errors or (skipped and context.fail_on_skipped))
    return Status.FINE if is_fine else Status.FINDINGS


def _tables(shown: list[str], outcomes: Sequence[Outcome]) -> str:
    totals = [row for outcome in outcomes for row in outcome.totals]
    grand_total = [table.grand_total(totals)] if len(totals) > 1 else []
    return "\n".join([*shown, *grand_total, table.legend(totals)]) if totals else ""


def _tell_summary(outcomes: Sequence[Outcome], request: Request) -> None:
    for outcome in outcomes:
        if outcome.failure:
            tell(outcome.failure)
    if request.write:
        tell(f"Wrote {counted(sum(outcome.written for outcome in outcomes), 'file')}.")
    if request.format == "json":
        return
    if refused := sum(outcome.refused for outcome in outcomes):
        tell(f"Left out {counted(refused, 'job')} with errors.")
    elif not any(outcome.shown for outcome in outcomes):
        tell(f"No job was resolved in {counted(len(outcomes), 'file')}.")
