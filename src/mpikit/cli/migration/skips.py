"""Jobs that are never rewritten: templates, patches, and those inside other objects."""

from bisect import bisect_right
from collections.abc import Iterator

from mpikit.cli.migration.outcome import JobOutcome, Kind, Remark, State
from mpikit.manifests import Document, Manifest, ManifestFile, versions_named
from mpikit.model.finding import Skipped
from mpikit.model.shape import Shape, display_name, shape_of


def can_edit(job: Manifest) -> bool:
    return not (job.partial or job.embedded_in)


def left_alone(job: Manifest, to: Shape) -> JobOutcome:
    """Tell of a patch, or of a job inside another object."""
    name, shape = display_name(job.data), shape_of(job.data)
    if shape is to:
        return JobOutcome(State.CURRENT, (), name, shape)
    if job.partial:
        topic, message = "patch", f"a patch for {shape or 'another version'}, not a whole job"
        hint = f"write apiVersion: {to.api_version}, and move its fields as its job's have moved"
    else:
        topic, message = "embedded-job", f"a job inside another object ({job.embedded_in})"
        hint = f"pipe it through `mpikit convert --to {to} -`, and paste the result back"
    file, span, _ = job.locate(("apiVersion",))
    remark = Remark(Kind.MANUAL, topic, message, hint, file, span.line, name)
    return JobOutcome(State.SKIPPED, (remark,), name, shape)


def skipped_parts(file: ManifestFile, to: Shape) -> Iterator[JobOutcome]:
    for skipped in file.skipped:
        yield JobOutcome(State.SKIPPED, (_remark(file, skipped, to),))


def _remark(file: ManifestFile, skipped: Skipped, to: Shape) -> Remark:
    what, _, advice = skipped.reason.partition("; ")
    topic, text = "template", file.source.text
    if not text:
        return Remark(Kind.SKIPPED, "unread", what, advice, skipped.file, skipped.line)
    if file.documents:
        index = bisect_right(file.documents, skipped.line or 0, key=_first_line) - 1
        topic, text = "embedded-job", file.documents[index].text
    old = [version for version in versions_named(text) if version != to.version]
    if not old:
        message = f"{what}; no other version than {to.version} is named"
        return Remark(Kind.SKIPPED, topic, message, "", skipped.file, skipped.line)
    hint = f"edit it by hand; `mpikit convert --to {to}` on a finished job shows what must change"
    message = f"{what}; it still names {' and '.join(old)}"
    return Remark(Kind.MANUAL, topic, message, hint, skipped.file, skipped.line)


def _first_line(document: Document) -> int:
    return document.locate(()).span.line
