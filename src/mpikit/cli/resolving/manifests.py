"""Resolved values as text: printed by `--format yaml`, or put into the file by `--write`."""

from collections.abc import Sequence

from mpikit.cli.resolving.resolved import ResolvedJob
from mpikit.manifests import ManifestFile, read_documents
from mpikit.manifests.editing import Boundary, EditError, dump_yaml, rewrite, write_source
from mpikit.model.edit import Change
from mpikit.model.fields import with_value


def as_yaml(file: ManifestFile, jobs: Sequence[ResolvedJob]) -> list[str]:
    """Return one document for each job. One that is a YAML document already keeps its comments."""
    own = [job for job in jobs if not job.manifest.prefix and not job.manifest.embedded_in]
    try:
        edited = read_documents(file.source._replace(text=_rewritten(file, own, False))).documents
    except EditError:
        return [dump_yaml(job.data) for job in jobs]
    texts = {job.manifest.document: edited[job.manifest.document].text for job in own}
    return [_as_document(texts.get(job.manifest.document)) or dump_yaml(job.data) for job in jobs]


def write(
    file: ManifestFile, jobs: Sequence[ResolvedJob], reformat: bool, paths: Sequence[str]
) -> bool:
    """Tell whether the file was changed."""
    text = _rewritten(file, jobs, reformat)
    if text != file.source.text:
        Boundary(paths).check(file.source.name)
        write_source(file.source, text)
    return text != file.source.text


def _rewritten(file: ManifestFile, jobs: Sequence[ResolvedJob], reformat: bool) -> str:
    changes: dict[int, Change] = {}
    for job in jobs:
        if job.resolution.edits:
            index = job.manifest.document
            data = changes.get(index, file.documents[index]).data
            changes[index] = Change(with_value(data, job.manifest.prefix, job.data))
    return rewrite(file.source, changes, reformat) if changes else file.source.text


def _as_document(text: str | None) -> str | None:
    if text is None or text.lstrip().startswith("{"):
        return None
    return text if text.endswith("\n") else text + "\n"
