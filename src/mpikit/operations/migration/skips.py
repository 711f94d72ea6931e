"""Jobs that are never rewritten: patches, fragments, and those that could not be read."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache

from mpikit.model.context import Part
from mpikit.model.finding import Skipped
from mpikit.model.shape import Shape, display_name, shape_of
from mpikit.operations.migration.results import MigratedJob, Remark, RemarkKind, State
from mpikit.sources import Source, SourceFile, versions_named
from mpikit.text import Document


def can_edit(job: Source) -> bool:
    return not job.context.is_patch


def left_alone(job: Source, to: Shape) -> MigratedJob:
    """Tell of a patch, or of a fragment."""
    name, shape = display_name(job.manifest), shape_of(job.manifest)
    if shape is to:
        return MigratedJob(State.CURRENT, (), name, shape)
    if job.context.part is Part.PATCH:
        topic, message = "patch", f"a patch for {shape or 'another version'}, not a whole job"
        hint = f"write apiVersion: {to.api_version}, and move its fields as its job's have moved"
    else:
        topic, message = "embedded-job", f"only part of a job is written in this {job.context.host}"
        hint = f"edit it by hand; `mpikit convert --to {to}` on a whole job shows what must change"
    file, span, _ = job.locate(("apiVersion",))
    remark = Remark(RemarkKind.MANUAL, topic, message, hint, file, span.line, name)
    return MigratedJob(State.SKIPPED, (remark,), name, shape)


def skipped_parts(file: SourceFile, to: Shape) -> Iterator[MigratedJob]:
    versions_in = cache(versions_named)  # Many may stand in one long text.
    for skipped in file.skipped:
        yield MigratedJob(State.SKIPPED, (_remark(file, skipped, to, versions_in),))


def _remark(
    file: SourceFile, skipped: Skipped, to: Shape, versions_in: Callable[[str], list[str]]
) -> Remark:
    what, _, advice = skipped.reason.partition("; ")
    topic, text = "template", file.content.text
    if not text:
        return Remark(RemarkKind.SKIPPED, "unread", what, advice, skipped.file, skipped.line)
    if file.documents:
        index = bisect_right(file.documents, skipped.line or 0, key=_first_line) - 1
        topic, text = "embedded-job", file.documents[index].text
    old = [version for version in versions_in(text) if version != to.version]
    if not old:
        return Remark(RemarkKind.SKIPPED, topic, what, "", skipped.file, skipped.line)
    hint = f"edit it by hand; `mpikit convert --to {to}` on a finished job shows what must change"
    message = f"{what}; it still names {' and '.join(old)}"
    return Remark(RemarkKind.MANUAL, topic, message, hint, skipped.file, skipped.line)


def _first_line(document: Document) -> int:
    return document.locate(()).span.line
