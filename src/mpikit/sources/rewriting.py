"""From changes to a file's jobs to the file's new text, whatever holds them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from mpikit.model.context import Part
from mpikit.model.edit import Change, Move
from mpikit.model.fields import FieldPath, Json, Object, value_at, with_value
from mpikit.model.shape import KIND
from mpikit.sources.discovery import objects_in
from mpikit.sources.hosts.objects import without_given_name
from mpikit.sources.passage import Cutter, line_end_in, with_lf
from mpikit.sources.source import Inner, Source, SourceFile
from mpikit.text.errors import EditError

Changes: TypeAlias = Iterable[tuple[Source, Change]]
"""Each change is of the job's own manifest. `Change(None)` removes the job."""

_HEADER = ("apiVersion", "kind")
_BY_HAND = "edit it by hand"


def rewrite_sources(file: SourceFile, changes: Changes, reformat: bool = False) -> str:
    """Return the file's text with `changes`. Raises `EditError`.

    With `reformat`, a document that cannot be edited in place is laid out afresh.
    """
    from mpikit.text.editing import rewrite

    if file.cut:
        return _with_passages(file, file.cut, list(_inner_texts(changes, reformat)))
    if file.sources and not file.documents:
        from mpikit.sources.branch_rewriting import rewrite_branches

        return rewrite_branches(file, list(changes), partial(document_changes, reformat=reformat))
    by_document = document_changes(file, changes, reformat)
    return rewrite(file.content, by_document, reformat, file.documents)


def document_changes(
    file: SourceFile, changes: Changes, reformat: bool = False
) -> dict[int, Change]:
    """Return, by document, what puts each changed job in its place. Raises `EditError`."""
    changes = list(changes)
    values: dict[int, dict[FieldPath, Json]] = defaultdict(dict)
    moves: dict[int, list[Move]] = defaultdict(list)
    commented: dict[int, list[FieldPath]] = defaultdict(list)
    for job, text in _inner_texts(changes, reformat):
        values[job.document][job.prefix] = text
    for job, change in changes:
        if job.inner is None:
            written = value_at(file.documents[job.document].data, job.prefix)
            values[job.document][job.prefix] = _as_held(change, job, written).data
            commented[job.document] += (job.prefix + path for path in change.commented)
            moves[job.document] += (Move(job.prefix + a, job.prefix + b) for a, b in change.moves)
    return {
        index: Change(
            _with_values(file.documents[index].data, new),
            tuple(moves[index]),
            tuple(commented[index]),
        )
        for index, new in values.items()
    }


def _inner_texts(changes: Changes, reformat: bool) -> Iterator[tuple[Source, str]]:
    """Yield the new text of each string or passage that has a changed job, with the first one."""
    by_file: dict[int, list[tuple[Source, Inner, Change]]] = defaultdict(list)
    for job, change in changes:
        if job.inner:
            by_file[id(job.inner.file)].append((job, job.inner, change))
    for held in by_file.values():
        first, (inner_file, *_), _ = held[0]
        within = [(a.source, _as_held(change, job, a.source.manifest)) for job, a, change in held]
        try:
            yield first, rewrite_sources(inner_file, within, reformat)
        except EditError as error:
            raise _refusal(first, error.reason, error.hint) from None


def _as_held(change: Change, job: Source, written: Object) -> Change:
    if not job.context.host:
        return change
    if change.data is None:  # Its host would be left with a gap.
        return Change(written)
    if job.context.part is Part.FRAGMENT and change.moves:
        raise _refusal(job, "only part of the job is written here", _BY_HAND)
    variants = ((choice, each and _as_held(each, job, written)) for choice, each in change.variants)
    return change._replace(data=without_given_name(change.data, written), variants=tuple(variants))


def _with_passages(file: SourceFile, cut: Cutter, texts: Sequence[tuple[Source, str]]) -> str:
    """The host's adapter judges: it must find the new texts, and all the others as they were."""
    from mpikit.sources.respelling import Respelling
    from mpikit.text.editing.lines import with_line_ends_of

    original = file.content.text
    old = with_lf(original)
    pieces: list[str] = []
    position, wanted = 0, {}
    for job, text in sorted(texts, key=lambda each: each[0].locate(()).span):
        passage = job.inner and job.inner.passage
        if not (passage and passage.spelling):
            raise _refusal(job, "its variables were filled in", "run this without their values")
        pieces += old[position : passage.start], Respelling(passage, passage.spelling).of(text)
        position, wanted[passage.start] = passage.end, text
    new = "".join(pieces) + old[position:]
    if [each.text for each in cut(new)] != [wanted.get(each.start, each.text) for each in cut(old)]:
        raise _refusal(texts[0][0], "the new text cannot be spelt where the job stands", _BY_HAND)
    return new if old == original else with_line_ends_of(original, new, line_end_in(original))


def _refusal(job: Source, reason: str, hint: str) -> EditError:
    start = job.locate(())
    return EditError(start.file, reason, hint, start.span.line)


def _with_values(data: Json, values: Mapping[FieldPath, Json]) -> Json:
    """Objects of a list go in last, as to remove one shifts the others."""
    listed = {path for path, _ in objects_in(data)}
    for path in values.keys() - listed:
        data = with_value(data, path, values[path])
    return _with_jobs(data, (), {path: values[path] for path in values.keys() & listed})


def _with_jobs(data: Json, path: FieldPath, jobs: Mapping[FieldPath, Object | None]) -> Json:
    if path in jobs:
        return jobs[path]
    old = value_at(data, ("items",))
    if not (jobs and isinstance(old, list)):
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
