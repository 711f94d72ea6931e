"""Finding the MPIJobs in documents: on their own, in lists, and inside other objects."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from mpikit.model.context import Context
from mpikit.model.fields import FieldPath, Json, Object
from mpikit.model.finding import Finding, Severity, Skipped, SkippedLookalike
from mpikit.model.shape import display_name
from mpikit.sources.headers import has_unknown_header, is_job, list_items, why_no_job
from mpikit.sources.hosts.objects import Nested, nested_in, with_given_name
from mpikit.sources.nesting import Nest
from mpikit.sources.source import Source, SourceFile
from mpikit.sources.templates import PIPE_IT_IN
from mpikit.text.document import Document
from mpikit.text.faults import INPUT_TOO_LARGE
from mpikit.text.file import TextFile
from mpikit.text.limits import MAX_JOB_VALUES
from mpikit.text.size import has_more_values
from mpikit.text.stream import Stream

StringReader: TypeAlias = Callable[[str, Nested], SourceFile]
"""Reads the text of a string as a file of its own."""
_Discovery: TypeAlias = Source | Finding | Skipped

_ON_ITS_OWN = Context()


def collect(content: TextFile, stream: Stream, read_string: StringReader) -> SourceFile:
    """Return a stream's jobs, what the parser says of them, and the jobs that are skipped."""
    found = [each for document in stream.documents for each in _in(document, stream, read_string)]
    return SourceFile(
        content,
        stream.documents,
        [each for each in found if isinstance(each, Source)],
        stream.errors + [each for each in found if isinstance(each, Finding)],
        [each for each in found if isinstance(each, Skipped)],
    )


def objects_in(data: Json, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Json]]:
    """Yield a document's object, or those that it lists, each with its path."""
    items = list_items(data)
    if items is None:
        yield path, data
    for index, item in enumerate(items or ()):
        yield from objects_in(item, (*path, "items", index))


def _in(document: Document, stream: Stream, read_string: StringReader) -> Iterator[_Discovery]:
    found = [_within_limits(each, document) for each in _in_objects(document, read_string)]
    yield from found
    jobs = {each.prefix: each.manifest for each in found if isinstance(each, Source)}
    for warning in stream.warnings.get(document.index, ()):
        for length in range(len(warning.path)):
            if job := jobs.get(warning.path[:length]):
                yield warning._replace(path=warning.path[length:], job=display_name(job))


def _within_limits(found: _Discovery, document: Document) -> _Discovery:
    is_short = len(document.text) < MAX_JOB_VALUES and "*" not in document.text
    if (
        isinstance(found, Source)
        and not is_short
        and has_more_values(found.manifest, MAX_JOB_VALUES)
    ):
        message = f"the job has more than {MAX_JOB_VALUES:,} values"
        hint = "move long lists and data into a ConfigMap or the image"
        return found.located(Finding(INPUT_TOO_LARGE, Severity.ERROR, message, hint))
    return found


def _in_objects(document: Document, read_string: StringReader) -> Iterator[_Discovery]:
    may_embed = "mpi" in document.text.lower()
    for prefix, data in objects_in(document.data):
        if is_job(data):
            yield _job(data, document, prefix, _ON_ITS_OWN)
        elif isinstance(data, list) and any(map(is_job, data)):
            reason = "MPIJobs in a bare list, which kubectl refuses; make them `items` of a `List`"
            yield _skipped(document, prefix, reason)
        elif may_embed and isinstance(data, dict | list):
            for nested in nested_in(data):
                yield from _embedded(nested, document, prefix + nested.path, read_string)


def _embedded(
    nested: Nested, document: Document, at: FieldPath, read_string: StringReader
) -> Iterator[_Discovery]:
    value, context = nested.value, nested.context
    if isinstance(value, str):
        inner = read_string(value, nested)
        file = Nest(inner, document.locator_within(at)).held(context, None)
        yield from (each._replace(document=document.index, prefix=at) for each in file.sources)
        yield from file.findings
        yield from file.skipped
    elif is_job(value):
        yield _job(with_given_name(value, context.host), document, at, context)
    else:
        yield SkippedLookalike(*_skipped(document, at, why_no_job(value)))


def _job(data: Object, document: Document, at: FieldPath, context: Context) -> Source | Skipped:
    if has_unknown_header(data):
        reason = f"its apiVersion or kind is a placeholder; fill it in and {PIPE_IT_IN}"
        return _skipped(document, at, reason)
    return Source(data, document.index, at, context, document, at)


def _skipped(document: Document, at: FieldPath, reason: str) -> Skipped:
    location = document.locate(at, on_key=True)
    return Skipped(location.file, reason, location.span.line)
