"""Find what would make an MPIJob fail or waste resources, before it is submitted."""

import argparse
import sys
from functools import partial

from mpikit.cli.inputs import STDIN, Input, find_inputs, would_replace_input
from mpikit.cli.lint.arguments import add_arguments, request_from
from mpikit.cli.lint.request import Outcome, Request, outcome_of
from mpikit.cli.output import Status, emit, tell, tell_findings, wants_color, write_file
from mpikit.cli.parallel import map_in_order
from mpikit.linting.rule import REGISTRY
from mpikit.linting.selection import Selection
from mpikit.model.errors import MpikitError
from mpikit.model.finding import Finding
from mpikit.model.plurals import counted
from mpikit.model.report import Report
from mpikit.reporting import render

__all__ = ["EXAMPLE", "add_arguments", "run"]

EXAMPLE = """\
mpikit lint .
mpikit lint --policy policy.yaml --output sarif=mpikit.sarif jobs/
mpikit lint --fix --unsafe-fixes --diff jobs/
kubectl get mpijobs -A -o yaml | mpikit lint -"""


def run(arguments: argparse.Namespace) -> int:
    request = request_from(arguments)
    inputs = find_inputs(request.paths, request.context.configuration)
    if request.fix and not request.diff and any(each.name == STDIN for each in inputs):
        raise MpikitError("--fix rewrites files, and stdin is none; name a file, or add --diff")
    _check_outputs([file for _, file in arguments.output])
    outcomes: list[Outcome] = []
    if arguments.render:
        outcomes, inputs = _rendered(inputs, arguments, request)
    outcomes += map_in_order(partial(_lint_input, request), inputs)

    for outcome in outcomes:
        if outcome.remarks:
            tell_findings(outcome.remarks)
    report = _report(outcomes, request)
    if request.baseline:
        from mpikit.cli.lint.baselines import with_baseline, write_baseline

        if arguments.write_baseline:
            write_baseline(report, request.baseline)
        report = with_baseline(report, request.baseline)
    report = _as_shown(report, request.selection)
    if request.diff:
        return _show_diffs(outcomes, report)
    for format, file in arguments.output:
        write_file(file, render(format, report))
    emit(render(arguments.format, report, wants_color(sys.stdout)))
    return Status.FINDINGS if report.failed else Status.FINE


def _check_outputs(files: list[str]) -> None:
    for index, file in enumerate(files):
        if file in files[:index]:
            raise MpikitError(f"--output names {file} twice; give each report its own file")
        if would_replace_input(file):
            raise MpikitError(f"--output would overwrite {file}; name a new file")


def _lint_input(request: Request, given: Input) -> Outcome:
    file = given.read()
    if not (request.fix and file.manifests):
        return outcome_of(file, request)
    from mpikit.cli.lint.fixing import fix_file

    return fix_file(file, request)


def _rendered(
    inputs: list[Input], arguments: argparse.Namespace, request: Request
) -> tuple[list[Outcome], list[Input]]:
    """Lint what the charts and kustomizations produce. Return the inputs that are part of none."""
    from mpikit.manifests.rendering import read_rendered

    names = [each.name for each in inputs if each.piped is None]
    namespace = request.context.settings.namespace or ""
    files, remaining = read_rendered(names, arguments.helm_values, arguments.helm_set, namespace)
    covered = set(names) - set(remaining)
    outcomes = [outcome_of(file, request) for file in files]
    return outcomes, [each for each in inputs if each.name not in covered]


def _show_diffs(outcomes: list[Outcome], report: Report) -> Status:
    diffs = [outcome.diff for outcome in outcomes if outcome.diff]
    emit("".join(diffs))
    left = f" {counted(len(report.findings), 'finding')} would remain." if report.findings else ""
    tell(f"Fixes: {report.fixed}. Nothing was written.{left}")
    return Status.FINDINGS if diffs or report.failed else Status.FINE


def _report(outcomes: list[Outcome], request: Request) -> Report:
    # Two overlays of one base say the same of it.
    distinct = {_identity(each): each for outcome in outcomes for each in outcome.findings}
    return Report(
        sorted(distinct.values(), key=_position),
        [each for outcome in outcomes for each in outcome.skipped],
        [each for outcome in outcomes for each in outcome.jobs],
        files=len(outcomes),
        fixed=sum(outcome.fixed for outcome in outcomes),
        fail_on=request.fail_on,
        fail_on_skipped=request.context.fail_on_skipped,
    )


def _as_shown(report: Report, selection: Selection) -> Report:
    """Hide hints last, so that a baseline knows them when they are asked for."""
    shown = list(filter(selection.shows, report.findings))
    broken = {finding.rule for finding in shown}
    return report._replace(
        findings=shown,
        rules={name: rule.info for name, rule in REGISTRY.items() if name in broken},
        hidden_hints=len(report.findings) - len(shown),
    )


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.location, finding.job, finding.rule, finding.path, finding.message


def _position(finding: Finding) -> tuple[object, ...]:
    return finding.location or ()
