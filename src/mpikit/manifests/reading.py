"""From a file to its MPIJobs, what is wrong with its text, and what had to be skipped."""

import os
from collections.abc import Sequence

from mpikit.manifests.discovery import discover
from mpikit.manifests.headers import may_hold_job, names_another_kind, names_job
from mpikit.manifests.kustomizations import is_patch
from mpikit.manifests.limits import MAX_FILE_BYTES, MAX_FOREIGN_BYTES
from mpikit.manifests.manifest import Manifest, ManifestFile
from mpikit.manifests.masking import mask
from mpikit.manifests.positions import Lines
from mpikit.manifests.source import Source, UnreadableError, decode_source, read_bytes
from mpikit.manifests.stream import Stream, read_stream
from mpikit.manifests.templates import as_template, has_actions
from mpikit.model.finding import Finding, Skipped


def read_manifests(source: Source, partial: bool = False) -> ManifestFile:
    """Read all of `source`. `partial` marks its jobs as patches."""
    stream = read_stream(source)
    file = collect(source, stream)
    if template := as_template(source.name, source.text, stream.errors, file.manifests):
        return ManifestFile(source, skipped=[template])
    return _as_patch(file) if partial else file


def collect(source: Source, stream: Stream) -> ManifestFile:
    found = list(discover(stream))
    return ManifestFile(
        source,
        stream.documents,
        [each for each in found if isinstance(each, Manifest)],
        stream.errors + [each for each in found if isinstance(each, Finding)],
        [each for each in found if isinstance(each, Skipped)],
    )


def read_file(
    path: str | os.PathLike[str], partial: bool = False, named: bool = False
) -> ManifestFile:
    """Read a file for the sake of its MPIJobs, which are partial if it is a kustomize patch.

    A file that cannot hold a job is not even parsed, unless the user `named` it: then it must
    at least be YAML, of whatever dialect. Hooks name large data files too, and those are let be.
    """
    name = os.fspath(path)
    try:
        data = read_bytes(name)
        named = named and not MAX_FOREIGN_BYTES < len(data) <= MAX_FILE_BYTES
        # Zero bytes mean UTF-16, whose words cannot be seen before decoding, or a binary file.
        if not (named or b"\0" in data or may_hold_job(data)):
            return ManifestFile(Source(name, ""), skipped=_cut_short(name, data))
        source = decode_source(name, data)
    except UnreadableError as error:
        return ManifestFile(Source(name, ""), findings=[error.finding])
    file = read_manifests(source, partial)
    if file.manifests:
        return _as_patch(file) if not partial and is_patch(name) else file
    if names_job(source.text) or (file.documents and file.skipped):
        return file
    is_ours_to_judge = bool(file.findings) and (named or not names_another_kind(source.text))
    errors = _errors_for_any_tool(source, file.findings) if is_ours_to_judge else []
    return ManifestFile(source, file.documents, findings=errors)


def _errors_for_any_tool(source: Source, findings: Sequence[Finding]) -> list[Finding]:
    """Leave out what only kubectl objects to. Templates and JSON with comments pass too."""
    if too_large := [finding for finding in findings if finding.rule == "input-too-large"]:
        return too_large
    text = source.normalised()
    if has_actions(text) or (text.lstrip()[:1] in "{[/" and ("//" in text or "/*" in text)):
        return []
    from mpikit.manifests.libyaml import syntax_fault

    fault = syntax_fault(mask(text))
    if fault is None:
        return []
    return [fault.finding(Lines(source.name, text).locate(fault.start, fault.end))]


def _cut_short(name: str, data: bytes) -> list[Skipped]:
    if len(data) <= MAX_FILE_BYTES:
        return []
    reason = f"larger than {MAX_FILE_BYTES >> 20} MiB; split it if it holds jobs, else exclude it"
    return [Skipped(name, reason)]


def _as_patch(file: ManifestFile) -> ManifestFile:
    return file._replace(manifests=[job._replace(partial=True) for job in file.manifests])
