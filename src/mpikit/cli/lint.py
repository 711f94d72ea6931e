"""Find what would make an MPIJob fail or waste resources, before it is submitted."""

import argparse
import os
import sys

from mpikit.cli.cache import cache_from
from mpikit.cli.lint_flags import add_arguments, check_arguments, wants_fixes
from mpikit.cli.options import configuration_from, inputs_from
from mpikit.cli.output import Status, emit, tell, tell_findings, wants_color
from mpikit.cli.parallel import map_in_order
from mpikit.model.errors import MpikitError
from mpikit.model.report import LintedFile, Report
from mpikit.model.wording import counted
from mpikit.operations.configuration import Configuration
from mpikit.operations.lint import distinct_findings, lint, lint_built, report_of
from mpikit.reporting import format_report
from mpikit.text.writing import Destination, write_file

__all__ = ["EXAMPLE", "add_arguments", "run"]

EXAMPLE = """\
mpikit lint .
mpikit lint --policy policy.yaml --output sarif=mpikit.sarif jobs/
mpikit lint --fix --unsafe-fixes --diff jobs/
kubectl get mpijobs -A -o yaml | mpikit lint -"""


def run(arguments: argparse.Namespace) -> int:
    with cache_from(arguments) as cache:
        return _lint(arguments, configuration_from(arguments, cache))


def _lint(arguments: argparse.Namespace, configuration: Configuration) -> Status:
    if arguments.write_baseline and not configuration.baseline:
        raise MpikitError("--write-baseline needs a file: add --baseline mpikit-baseline.json")
    check_arguments(arguments)
    files, diff = _linted(arguments, configuration)
    tell_findings(remark for file in files for remark in file.remarks)
    if arguments.write_baseline and configuration.baseline:
        configuration.baseline.write(findings := distinct_findings(files))
        tell(f"Recorded {counted(len(findings), 'finding')} in {configuration.baseline.file}.")
    report = report_of(files, configuration)
    if arguments.diff:
        return _show_diff(diff, report)
    for format, file in arguments.output:
        write_file(file, format_report(format, report))
    emit(format_report(arguments.format, report, wants_color(sys.stdout)))
    return Status.FINDINGS if report.failed else Status.FINE


def _linted(
    arguments: argparse.Namespace, configuration: Configuration
) -> tuple[list[LintedFile], str]:
    """Return what there is to say of each file, and the patch that `--diff` asks for."""
    inputs = inputs_from(arguments.paths, configuration)
    if configuration.render and not wants_fixes(arguments):
        return lint_built(inputs, configuration, map_in_order), ""
    if not wants_fixes(arguments):
        return lint(inputs, configuration, map_in_order), ""
    from mpikit.operations.fix import fix

    folder = os.getcwd() if arguments.diff else None
    destination = Destination(arguments.paths, write=not arguments.diff, diff_from=folder)
    files = fix(
        inputs, configuration, destination, unsafe=arguments.unsafe_fixes, mapper=map_in_order
    )
    return files, destination.diff


def _show_diff(diff: str, report: Report) -> Status:
    emit(diff)
    left = f" {counted(len(report.findings), 'finding')} would remain." if report.findings else ""
    tell(f"Fixes: {report.fixed}. Nothing was written.{left}")
    return Status.FINDINGS if diff or report.failed else Status.FINE
