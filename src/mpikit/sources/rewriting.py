"""From changes to a file's jobs to the file's new text, whatever holds them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from mpikit.model.edit import Change, Move
from mpikit.model.fields import FieldPath, Json, Object, value_at
from mpikit.model.shape import KIND
from mpikit.sources.source import Source, SourceFile
from mpikit.text.errors import EditError

Changes: TypeAlias = Iterable[tuple[Source, Change]]
"""Each change is of the job's own manifest. `Change(None)` removes the job."""

_HEADER = ("apiVersion", "kind")


def rewrite_sources(file: SourceFile, changes: Changes, reformat: bool = False) -> str:
    """Return the file's text with `changes`. Raises `EditError`.

    With `reformat`, a document that cannot be edited in place is laid out afresh.
    """
    from mpikit.text.editing import rewrite

    if any(job.variants for job in file.sources):
        raise EditError(file.content.name, "it is a template", "edit it by hand")
    return rewrite(file.content, document_changes(file, changes), reformat, file.documents)


def document_changes(file: SourceFile, changes: Changes) -> dict[int, Change]:
    """Return, by document, what puts each changed job in its place."""
    jobs: dict[int, dict[FieldPath, Object | None]] = defaultdict(dict)
    moves: dict[int, list[Move]] = defaultdict(list)
    commented: dict[int, list[FieldPath]] = defaultdict(list)
    for job, change in changes:
        jobs[job.document][job.prefix] = change.data
        commented[job.document] += (job.prefix + path for path in change.commented)
        for source, target in change.moves:
            moves[job.document].append(Move(job.prefix + source, job.prefix + target))
    return {
        index: Change(
            _with_jobs(file.documents[index].data, (), new),
            tuple(moves[index]),
            tuple(commented[index]),
        )
        for index, new in jobs.items()
    }


def _with_jobs(data: Json, path: FieldPath, jobs: Mapping[FieldPath, Object | None]) -> Json:
    if path in jobs:
        return jobs[path]
    old = value_at(data, ("items",))
    if not isinstance(old, list):
        return data
    new = [_with_jobs(item, (*path, "items", index), jobs) for index, item in enumerate(old)]
    pairs = [pair for pair in zip(old, new, strict=True) if pair[1] is not None or pair[0] is None]
    if data.get("kind") == f"{KIND}List":
        return _job_list(data, pairs)
    return {**data, "items": [after for _, after in pairs]}


def _job_list(data: Object, items: list[tuple[Json, Json]]) -> Object:
    """An MPIJobList has its items' version, and they may leave their headers to it."""
    own = data.get("apiVersion")
    versions = [value_at(new, ("apiVersion",), own) for _, new in items]
    if not versions or any(version != versions[0] for version in versions):
        return {**data, "items": [new for _, new in items]}
    bare = [
        new if old is new else {k: v for k, v in new.items() if k in old or k not in _HEADER}
        for old, new in items
    ]
    return {**data, "apiVersion": versions[0], "items": bare}
