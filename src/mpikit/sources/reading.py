"""From a file to its MPIJobs, what is wrong with its text, and what had to be skipped."""

import os
from collections.abc import Sequence
from functools import partial

from mpikit.model.finding import Finding, Skipped
from mpikit.sources.discovery import discover
from mpikit.sources.headers import may_hold_job, names_another_kind, names_job
from mpikit.sources.source import Source, SourceFile
from mpikit.sources.templates import has_actions, read_template
from mpikit.text.faults import INPUT_TOO_LARGE
from mpikit.text.file import TextFile, UnreadableError, decode_text, read_bytes
from mpikit.text.limits import MAX_FILE_BYTES, MAX_FOREIGN_BYTES
from mpikit.text.masking import mask
from mpikit.text.positions import Lines
from mpikit.text.stream import Stream, read_stream


def read_sources(content: TextFile) -> SourceFile:
    plain = collect(content, read_stream(content))
    return read_template(content, plain, partial(collect, content)) or plain


def read_output(content: TextFile) -> SourceFile:
    """Read what a tool has built. A `{{` that is still there is text, not a template."""
    return collect(content, read_stream(content))


def collect(content: TextFile, stream: Stream) -> SourceFile:
    found = list(discover(stream))
    return SourceFile(
        content,
        stream.documents,
        [each for each in found if isinstance(each, Source)],
        stream.errors + [each for each in found if isinstance(each, Finding)],
        [each for each in found if isinstance(each, Skipped)],
    )


def read_file(path: str | os.PathLike[str], named: bool = False) -> SourceFile:
    """Read a file for the sake of its MPIJobs.

    A file that cannot hold a job is not even parsed, unless the user `named` it: then it must
    at least be YAML, of whatever dialect. Hooks name large data files too, and those are let be.
    """
    name = os.fspath(path)
    try:
        data = read_bytes(name)
        named = named and not MAX_FOREIGN_BYTES < len(data) <= MAX_FILE_BYTES
        # Zero bytes mean UTF-16, whose words cannot be seen before decoding, or a binary file.
        if not (named or b"\0" in data or may_hold_job(data)):
            return SourceFile(TextFile(name, ""), skipped=_cut_short(name, data))
        content = decode_text(name, data)
    except UnreadableError as error:
        return SourceFile(TextFile(name, ""), findings=[error.finding])
    file = read_sources(content)
    if file.sources or names_job(content.text) or (file.documents and file.skipped):
        return file
    is_ours_to_judge = bool(file.findings) and (named or not names_another_kind(content.text))
    errors = _errors_for_any_tool(content, file.findings) if is_ours_to_judge else []
    return SourceFile(content, file.documents, findings=errors)


def _errors_for_any_tool(content: TextFile, findings: Sequence[Finding]) -> list[Finding]:
    """Leave out what only kubectl objects to. Templates and JSON with comments pass too."""
    if too_large := [finding for finding in findings if finding.rule == INPUT_TOO_LARGE]:
        return too_large
    text = content.normalised()
    if has_actions(text) or (text.lstrip()[:1] in "{[/" and ("//" in text or "/*" in text)):
        return []
    from mpikit.text.libyaml import syntax_fault

    fault = syntax_fault(mask(text))
    if fault is None:
        return []
    return [fault.finding(Lines(content.name, text).locate(fault.start, fault.end))]


def _cut_short(name: str, data: bytes) -> list[Skipped]:
    if len(data) <= MAX_FILE_BYTES:
        return []
    reason = f"larger than {MAX_FILE_BYTES >> 20} MiB; split it if it holds jobs, else exclude it"
    return [Skipped(name, reason)]
