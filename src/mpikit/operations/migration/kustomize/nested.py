"""What points into a job that another object holds. Such a job is not followed through a build."""

from collections.abc import Iterator, Sequence

from mpikit.model.fields import FieldPath, is_within, leaves, value_at
from mpikit.model.finding import Finding, Location
from mpikit.model.shape import Shape
from mpikit.operations.migration.kustomize.references import references_in
from mpikit.operations.migration.kustomize.replaying import obstacle
from mpikit.operations.migration.kustomize.stale import unknown_fields
from mpikit.sources import Source, read_patches


def paths_into(job: Source, kustomizations: Sequence[str]) -> Iterator[tuple[FieldPath, Location]]:
    """Yield the keys, within the job, of each field that a patch or a replacement names."""
    prefix = _keys(job.prefix)
    for kustomization in kustomizations:
        for path, place in _paths_in(kustomization):
            if is_within(keys := _keys(path), prefix):
                yield keys[len(prefix) :], place


def obstacles_among(paths: Sequence[tuple[FieldPath, Location]], to: Shape) -> list[Finding]:
    message = "this names a field that must move, in a job that another object holds"
    hint = "take this entry out, migrate, and write it again for the new job"
    stale = (
        place for path, place in paths if path == ("apiVersion",) or any(unknown_fields(path, to))
    )
    return [obstacle(message, hint, place) for place in dict.fromkeys(stale)]


def _paths_in(kustomization: str) -> Iterator[tuple[FieldPath, Location]]:
    for document in (each for patch in read_patches(kustomization) for each in patch.documents):
        if not isinstance(document.data, list):
            yield from ((path, document.locate(())) for path, _ in leaves(document.data))
            continue
        for index, operation in enumerate(document.data):
            steps = tuple(str(value_at(operation, ("path",))).split("/"))
            for path in (steps, *dict(leaves(value_at(operation, ("value",)), steps))):
                yield path, document.locate((index, "path"))
    for document, _, fields, separator in references_in(kustomization):
        for field in fields:
            yield (
                tuple(str(value_at(document.data, field)).split(separator)),
                document.locate(field),
            )


def _keys(path: FieldPath) -> FieldPath:
    """Leave out the steps into lists, which each kind of path spells in its own way."""
    return tuple(step for step in path if str(step)[:1].isalpha())
