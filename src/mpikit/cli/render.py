"""Print the objects that the controller would create for each job.

A job of any shape is resolved under the policy, and runs as v2beta1 does: over ssh.
The Secret is printed empty, since the controller makes each job's keys itself.
"""

import argparse
import json

from mpikit.cli.cluster_flags import add_cluster_options, rendering_from
from mpikit.cli.options import add_job_options, add_policy_options, configuration_from, inputs_from
from mpikit.cli.output import Status, emit, tell, tell_findings, tell_skipped
from mpikit.linting.unknowns import find_unknowns
from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Severity, Skipped, errors_in
from mpikit.model.placeholder import data_as_written
from mpikit.operations.render import render_file
from mpikit.operations.resolve import ResolvedJob
from mpikit.reporting.escaping import printable
from mpikit.text.dumping import dump_yaml

EXAMPLE = """
mpikit render job.yaml
mpikit render --policy policy.yaml --namespace research --format json job.yaml
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", default=["-"], metavar="FILE", help="files, folders, or - for stdin"
    )
    parser.add_argument(
        "--format",
        choices=("yaml", "json"),
        default="yaml",
        help="yaml (the default), or json with one object a line",
    )
    add_cluster_options(parser)
    add_policy_options(parser)
    add_job_options(parser)


def run(arguments: argparse.Namespace) -> int:
    configuration, options = configuration_from(arguments), rendering_from(arguments)
    objects: list[Object] = []
    findings: list[Finding] = []
    skipped: list[Skipped] = []
    for given in inputs_from(arguments.paths, configuration):
        file = render_file(given.read(), configuration, options)
        findings += file.findings
        skipped += file.skipped
        for job, own_objects in file.jobs:
            objects += map(data_as_written, own_objects)
            _warn_of_ssh(job)
            _warn_of_placeholders(job)
    if arguments.format == "json":
        emit("".join(json.dumps(each) + "\n" for each in objects))
    else:
        emit("---\n".join(map(dump_yaml, objects)))
    tell_findings(finding for finding in findings if finding.severity is not Severity.HINT)
    tell_skipped(skipped)
    if not (objects or findings or skipped):
        tell("No MPIJob was found.")
    failed = errors_in(findings) or (skipped and configuration.fail_on_skipped)
    return Status.FINDINGS if failed else Status.FINE


def _warn_of_ssh(resolved: ResolvedJob) -> None:
    job = resolved.resolution.job
    if not job.uses_ssh:
        place = printable(str(resolved.source.locate(("apiVersion",))))
        tell(f"{place}: this {job.shape} job will run over ssh, so its worker image needs sshd")


def _warn_of_placeholders(resolved: ResolvedJob) -> None:
    if unknowns := find_unknowns(resolved.source.manifest):
        place = printable(str(resolved.source.locate(unknowns[0])))
        tell(f"{place}: this job has placeholders; fill them in before its objects are applied")
