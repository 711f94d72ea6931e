"""Resolving the jobs of one file. It may run in another process, so it returns text, not jobs."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from mpikit.cli.inputs import Input
from mpikit.cli.options import Context
from mpikit.cli.resolving import table
from mpikit.cli.resolving.resolved import ResolvedJob
from mpikit.cli.resolving.story import story
from mpikit.enforcement import Resolution, resolve_manifest
from mpikit.manifests import Manifest, ManifestFile
from mpikit.model.errors import InvalidJobError, MpikitError
from mpikit.model.finding import Finding, Severity, Skipped
from mpikit.policies.policy import SCOPE_SKIPPED
from mpikit.resolver.overrides import Override


class Request(NamedTuple):
    context: Context
    overrides: tuple[Override, ...]
    format: str
    explain: bool
    write: bool
    reformat: bool
    paths: tuple[str, ...]
    """What the user named. No link is written through that leads outside them."""


class Outcome(NamedTuple):
    shown: list[str]
    """Each resolved job in the format that was asked for."""
    totals: list[table.Row]
    findings: list[Finding]
    skipped: list[Skipped]
    refused: int
    written: bool = False
    failure: str = ""
    """Why the file could not be written."""
    marks: frozenset[str] = frozenset()


def resolve_file(request: Request, given: Input) -> Outcome:
    file = given.read()
    jobs, findings, skipped, refused = [], [*file.findings], [*file.skipped], 0
    for manifest in file.manifests:
        if reason := _reason_to_skip(manifest, request):
            skipped.append(Skipped(given.name, reason, manifest.locate(()).span.line))
            continue
        try:
            resolution = _resolve(manifest, request)
        except InvalidJobError as error:
            findings += map(manifest.located, error.findings)
            refused += 1
        else:
            findings += map(manifest.located, resolution.findings)
            namespace = resolution.job.namespace or request.context.settings.namespace
            jobs.append(ResolvedJob(given.name, manifest, resolution, namespace))
    findings = [each for each in findings if request.explain or each.severity is not Severity.HINT]
    outcome = _shown(Outcome([], [], findings, skipped, refused), file, jobs, request)
    return _written(outcome, file, jobs, request) if request.write and jobs else outcome


def _reason_to_skip(manifest: Manifest, request: Request) -> str:
    if manifest.partial:
        return "a patch is only part of a job; pipe `kustomize build` to `mpikit resolve -`"
    if manifest.embedded_in and request.write:
        return f"a job inside a {manifest.embedded_in} is not edited; see --format yaml"
    return ""


def _resolve(manifest: Manifest, request: Request) -> Resolution:
    context = request.context
    resolution = resolve_manifest(
        manifest.data, context.settings, context.policy, request.overrides
    )
    if request.write or request.format == "yaml":
        resolution = resolution._replace(findings=tuple(_for_a_manifest(resolution, request)))
        if resolution.rejected:
            raise InvalidJobError(*resolution.findings)
    return resolution


def _for_a_manifest(resolution: Resolution, request: Request) -> Iterator[Finding]:
    for finding in resolution.findings:
        if request.write and finding.rule == SCOPE_SKIPPED:
            # A value written now would later count as the author's, and shut the scope out.
            message = f"{finding.message}; the job was not written"
            finding = finding._replace(severity=Severity.ERROR, message=message)
        yield finding
    yield from resolution.unwritable


def _shown(
    outcome: Outcome, file: ManifestFile, jobs: list[ResolvedJob], request: Request
) -> Outcome:
    if request.format == "json":
        return outcome._replace(shown=[json.dumps(job.as_json()) for job in jobs])
    if request.format == "yaml":
        from mpikit.cli.resolving.manifests import as_yaml

        return outcome._replace(shown=as_yaml(file, jobs) if jobs else [])
    tables = [(job, table.rows_of(job)) for job in jobs]
    shown = [
        table.job_table(job, rows) + (f"\n{story(job)}" if request.explain else "")
        for job, rows in tables
    ]
    marks = table.marks_in(row for _, rows in tables for row in rows)
    return outcome._replace(shown=shown, totals=[rows[-1] for _, rows in tables], marks=marks)


def _written(
    outcome: Outcome, file: ManifestFile, jobs: list[ResolvedJob], request: Request
) -> Outcome:
    from mpikit.cli.resolving.manifests import write

    try:
        return outcome._replace(written=write(file, jobs, request.reformat, request.paths))
    except MpikitError as error:
        return outcome._replace(failure=str(error))
