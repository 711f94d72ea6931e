"""Render: the objects that the controller would create for each job."""

from typing import NamedTuple

from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Skipped, errors_in
from mpikit.model.job import Job
from mpikit.operations.configuration import Configuration
from mpikit.operations.resolve import ResolvedJob, resolve_file
from mpikit.pods.blueprint import RenderOptions
from mpikit.pods.objects import render
from mpikit.sources import SourceFile


class RenderedFile(NamedTuple):
    jobs: list[tuple[ResolvedJob, list[Object]]]
    findings: list[Finding]
    skipped: list[Skipped]


def render_file(
    file: SourceFile, configuration: Configuration, options: RenderOptions
) -> RenderedFile:
    if errors_in(file.findings):  # What the file means is in doubt.
        file = file._replace(sources=())
    resolved = resolve_file(file, configuration)
    rendered = RenderedFile([], resolved.findings, resolved.skipped)
    for job in resolved.jobs:
        try:
            rendered.jobs.append((job, render_job(job.resolution.job, configuration, options)))
        except InvalidJobError as error:
            rendered.findings.extend(map(job.source.located, error.findings))
    return rendered


def render_job(resolved: Job, configuration: Configuration, options: RenderOptions) -> list[Object]:
    namespace = resolved.namespace or configuration.settings.namespace
    return render(
        resolved._replace(metadata={**resolved.metadata, "namespace": namespace}), options
    )
