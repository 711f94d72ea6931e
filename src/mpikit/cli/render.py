"""Print the objects that the controller would create for each job.

A job of any shape is resolved under the policy, and runs as v2beta1 does: over ssh.
The Secret is printed empty, since the controller makes each job's keys itself.
"""

import argparse
import json
import re
from collections.abc import Iterator

from mpikit.cli.inputs import find_inputs
from mpikit.cli.options import Context, add_job_options, add_policy_options, context_from
from mpikit.cli.output import Status, emit, tell, tell_findings, tell_skipped
from mpikit.controller.layout import RenderOptions
from mpikit.controller.render import render
from mpikit.enforcement import resolve_manifest
from mpikit.manifests import Manifest, ManifestFile
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Severity, Skipped
from mpikit.reporting.escaping import printable

EXAMPLE = """
mpikit render job.yaml
mpikit render --policy policy.yaml --namespace research --format json job.yaml
"""

_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"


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


def add_cluster_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the cluster")
    group.add_argument(
        "--gang-scheduling",
        type=dns_name,
        metavar="SCHEDULER",
        help="make a PodGroup for each job: volcano, or the name of a scheduler-plugins scheduler",
    )
    group.add_argument(
        "--cluster-domain",
        type=dns_name,
        metavar="DOMAIN",
        help="end the names in the hostfile with this, such as cluster.local",
    )


def rendering_from(arguments: argparse.Namespace) -> RenderOptions:
    return RenderOptions(arguments.gang_scheduling, arguments.cluster_domain)


def dns_name(text: str) -> str:
    if not re.fullmatch(rf"{_LABEL}(\.{_LABEL})*", text):
        raise argparse.ArgumentTypeError(f"expected a lowercase DNS name, found {text!r}")
    return text


def run(arguments: argparse.Namespace) -> int:
    context, options = context_from(arguments), rendering_from(arguments)
    objects: list[Object] = []
    findings: list[Finding] = []
    skipped: list[Skipped] = []
    for file in (each.read() for each in find_inputs(arguments.paths, context.configuration)):
        findings += file.findings
        skipped += (*file.skipped, *_patches(file))
        if any(map(_is_error, file.findings)):  # What the file means is in doubt.
            continue
        for manifest in file.manifests:
            if not manifest.partial:
                rendered, found = _render(manifest, context, options)
                objects += rendered
                findings += map(manifest.located, found)

    emit(_formatted(objects, arguments.format))
    tell_findings(finding for finding in findings if finding.severity is not Severity.HINT)
    tell_skipped(skipped)
    if not (objects or findings or skipped):
        tell("No MPIJob was found.")
    failed = any(map(_is_error, findings)) or (skipped and context.fail_on_skipped)
    return Status.FINDINGS if failed else Status.FINE


def _render(
    manifest: Manifest, context: Context, options: RenderOptions
) -> tuple[list[Object], tuple[Finding, ...]]:
    try:
        resolution = resolve_manifest(manifest.data, context.settings, context.policy)
        job = resolution.job
        namespace = job.namespace or context.settings.namespace
        objects = render(job._replace(metadata={**job.metadata, "namespace": namespace}), options)
    except InvalidJobError as error:
        return [], error.findings
    if not job.uses_ssh:
        place = printable(str(manifest.locate(("apiVersion",))))
        tell(f"{place}: this {job.shape} job will run over ssh, so its worker image needs sshd")
    return objects, resolution.findings


def _patches(file: ManifestFile) -> Iterator[Skipped]:
    for manifest in file.manifests:
        if manifest.partial:
            reason = "a patch is no whole job; pipe in the output of `kustomize build`"
            yield Skipped(file.source.name, reason, manifest.locate(()).span.line)


def _formatted(objects: list[Object], format: str) -> str:
    if format == "json":
        return "".join(json.dumps(obj) + "\n" for obj in objects)
    from mpikit.manifests.editing import dump_yaml

    return "---\n".join(map(dump_yaml, objects))


def _is_error(finding: Finding) -> bool:
    return finding.severity is Severity.ERROR
