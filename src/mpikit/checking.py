"""Linting a file that has been read: each finding gets its place, and comments have their say."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from mpikit.linting.engine import LintOptions, lint_manifest
from mpikit.linting.omissions import explain_omissions, find_omissions
from mpikit.linting.rule import REGISTRY
from mpikit.linting.suppression import MARKER, Directive, read_comment
from mpikit.linting.unknowns import why_partly
from mpikit.manifests import Document, Manifest, ManifestFile, check_header
from mpikit.manifests.kustomizations import kustomization_in, resources_of
from mpikit.model.fields import Object
from mpikit.model.finding import Finding
from mpikit.model.report import CheckedJob
from mpikit.model.shape import display_name
from mpikit.schemas import with_written_text

Directives: TypeAlias = dict[tuple[str, int], set[Directive]]
"""By file and line: a rendered job comes from several files."""
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""`map`, or something that does its work in other processes."""


class Verdict(NamedTuple):
    manifest: Manifest
    findings: list[Finding]
    job: CheckedJob


class CheckedFile(NamedTuple):
    file: ManifestFile
    verdicts: list[Verdict]
    about_text: list[Finding]
    """What is wrong with the file's text rather than with a job, such as a duplicate key."""

    @property
    def findings(self) -> list[Finding]:
        return self.about_text + [each for verdict in self.verdicts for each in verdict.findings]


def check_file(file: ManifestFile, options: LintOptions, mapper: Mapper = map) -> CheckedFile:
    directives, mistakes = _read_directives(file)
    jobs = [(manifest.data, manifest.partial) for manifest in file.manifests]
    linted = mapper(partial(_lint, options), jobs)
    verdicts = []
    for manifest, findings in zip(file.manifests, linted, strict=True):
        located = [_located(finding, manifest) for finding in findings]
        if directives:
            located = [each for each in located if not _silenced(each, directives, manifest)]
        located = _in_its_surroundings(located, manifest, file.source.name)
        verdicts.append(Verdict(manifest, located, _checked_job(manifest, findings)))
    about_text = [each for each in file.findings if not _silenced(each, directives)]
    return CheckedFile(file, verdicts, about_text + mistakes)


def _lint(options: LintOptions, job: tuple[Object, bool]) -> list[Finding]:
    data, is_patch = job
    return check_header(data) or lint_manifest(data, options._replace(partial=is_patch))


def _located(finding: Finding, manifest: Manifest) -> Finding:
    located = with_written_text(manifest.located(finding))
    return located._replace(fix=None) if manifest.embedded_in else located


def _in_its_surroundings(findings: list[Finding], manifest: Manifest, file: str) -> list[Finding]:
    """Reconsider what a job leaves out, where its host or a kustomization may supply it."""
    if manifest.embedded_in:
        return [finding for finding in findings if finding.rule != "missing-job-name"]
    if manifest.partial:  # kustomize ignores the name of a patch that has a target.
        return [finding for finding in findings if finding.rule != "invalid-job-name"]
    omissions = find_omissions(manifest.data, findings)
    if not omissions or not isinstance(manifest.origin, Document) or not os.path.isfile(file):
        return findings
    kustomization = kustomization_in(os.path.dirname(file))
    is_resource = bool(kustomization and os.path.normpath(file) in resources_of(kustomization))
    name = os.path.basename(file)
    explained = explain_omissions(omissions, name, is_resource=is_resource)
    replaced = set(map(id, omissions))
    return [finding for finding in findings if id(finding) not in replaced] + explained


def _checked_job(manifest: Manifest, findings: Sequence[Finding]) -> CheckedJob:
    start = manifest.locate(())
    partly = "a patch is checked only for the fields that it states" if manifest.partial else ""
    name = display_name(manifest.data)
    return CheckedJob(start.file, name, partly or why_partly(findings), start.span.line)


def _read_directives(file: ManifestFile) -> tuple[Directives, list[Finding]]:
    """Return the ignore comments by the line that each one speaks for, and their mistakes."""
    directives: Directives = {}
    mistakes: dict[Finding, None] = {}
    for origin in {id(job.origin): job.origin for job in file.manifests}.values():
        if isinstance(origin, Document) and MARKER not in origin.text:
            continue
        comments = origin.comments
        for line, comment in comments.items():
            if directive := read_comment(comment.text, REGISTRY):
                at = comment.location
                mistakes |= {each._replace(location=at): None for each in directive.mistakes}
                while line in comments and comments[line].alone:
                    line += 1
                directives.setdefault((at.file, line), set()).add(directive)
    return directives, list(mistakes)


def _silenced(finding: Finding, directives: Directives, manifest: Manifest | None = None) -> bool:
    """A line inside a long string can hold no comment, so the line of its key counts too."""
    places = (finding.location, manifest.locate(finding.path, on_key=True) if manifest else None)
    return any(
        directive.silences(finding)
        for place in filter(None, places)
        for directive in directives.get((place.file, place.span.line), ())
    )
