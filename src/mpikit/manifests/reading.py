"""From a file to its MPIJobs, what is wrong with its text, and what had to be skipped."""

import os

from mpikit.manifests.discovery import discover
from mpikit.manifests.headers import may_hold_job, names_job
from mpikit.manifests.kustomizations import is_patch
from mpikit.manifests.limits import MAX_FILE_BYTES
from mpikit.manifests.manifest import Manifest, ManifestFile
from mpikit.manifests.source import Source, UnreadableError, decode_source, read_bytes
from mpikit.manifests.stream import read_stream
from mpikit.manifests.templates import as_template
from mpikit.model.finding import Finding, Skipped


def read_manifests(source: Source, partial: bool = False) -> ManifestFile:
    """Read all of `source`. `partial` marks its jobs as patches."""
    stream = read_stream(source)
    found = list(discover(stream))
    jobs = [each for each in found if isinstance(each, Manifest)]
    if template := as_template(source.name, source.text, stream.errors, jobs):
        return ManifestFile(source, skipped=[template])
    findings = stream.errors + [each for each in found if isinstance(each, Finding)]
    skipped = [each for each in found if isinstance(each, Skipped)]
    file = ManifestFile(source, stream.documents, jobs, findings, skipped)
    return _as_patch(file) if partial else file


def read_file(path: str | os.PathLike[str], partial: bool = False) -> ManifestFile:
    """Read a file for the sake of its MPIJobs; one that has none is passed over, broken or not.

    A job that a kustomization names as a patch is partial.
    """
    name = os.fspath(path)
    passed_over = ManifestFile(Source(name, ""))
    try:
        data = read_bytes(name)
        # Zero bytes mean UTF-16, whose words cannot be seen before decoding, or a binary file.
        if b"\0" not in data and not may_hold_job(data):
            return passed_over._replace(skipped=_cut_short(name, data))
        source = decode_source(name, data)
    except UnreadableError as error:
        return passed_over._replace(findings=[error.finding])
    file = read_manifests(source, partial)
    if not file.manifests:
        return file if names_job(source.text) else ManifestFile(source, file.documents)
    return _as_patch(file) if not partial and is_patch(name) else file


def _cut_short(name: str, data: bytes) -> list[Skipped]:
    if len(data) <= MAX_FILE_BYTES:
        return []
    reason = f"larger than {MAX_FILE_BYTES >> 20} MiB; split it if it holds jobs, else exclude it"
    return [Skipped(name, reason)]


def _as_patch(file: ManifestFile) -> ManifestFile:
    return file._replace(manifests=[job._replace(partial=True) for job in file.manifests])
