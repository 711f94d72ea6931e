"""From a file's bytes to its MPIJobs. Most files hold none, and cost only a look."""

import codecs
import os
from collections.abc import Sequence

from mpikit.model.finding import Finding, Skipped
from mpikit.sources.blanks import NO_BLANKS, Blanks
from mpikit.sources.forms import (
    Form,
    form_of_file,
    is_named_like_manifests,
    is_named_like_plain_data,
)
from mpikit.sources.headers import may_hold_job, names_another_kind, names_job
from mpikit.sources.reading import read_sources
from mpikit.sources.source import SourceFile
from mpikit.sources.templates import has_actions
from mpikit.text.faults import INPUT_TOO_LARGE
from mpikit.text.file import TextFile, UnreadableError, decode_text, read_bytes
from mpikit.text.limits import MAX_FILE_BYTES, MAX_FOREIGN_BYTES
from mpikit.text.masking import mask
from mpikit.text.positions import Lines

_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_FIRST_BYTES = 64 * 1024


def read_file(
    path: str | os.PathLike[str], named: bool = False, blanks: Blanks = NO_BLANKS
) -> SourceFile:
    name = os.fspath(path)
    try:
        return read_data(name, read_bytes(name), named, blanks)
    except UnreadableError as error:
        return _unreadable(name, error, named)


def load(name: str) -> bytes:
    """Return an ordinary file's bytes; of a large binary one, such as a model, only the first.

    Most files are small, and opening them without a buffer halves what a search costs.
    """
    try:
        with open(name, "rb", buffering=0) as stream:
            start = stream.read(_FIRST_BYTES)
    except OSError:
        return read_bytes(name)  # This says why.
    if len(start) < _FIRST_BYTES:
        return start
    is_binary = b"\0" in start and not start.startswith(_UTF16)
    return start if is_binary and not is_named_like_manifests(name) else read_bytes(name)


def is_of_interest(name: str, data: bytes, named: bool) -> bool:
    """Tell, far faster than reading, whether there could be anything to say of a file."""
    if not is_named_like_manifests(name):
        return data.startswith(_UTF16) or (may_hold_job(data) and _may_be_read(name, data))
    # Zero bytes mean UTF-16, whose words cannot be seen before decoding, or a binary file.
    if may_hold_job(data) or b"\0" in data or len(data) > MAX_FILE_BYTES:
        return True
    return _must_be_yaml(name, data, named)


def _may_be_read(name: str, data: bytes) -> bool:
    """Most scripts, pages and programs that speak of Kubeflow hold no job. Nor does a binary."""
    text = data.decode("utf-8-sig", "replace")
    form = form_of_file(name, text)
    if form is Form.OTHER and "\0" in text:
        return False
    return form is Form.MANIFESTS or len(data) > MAX_FILE_BYTES or names_job(text)


def read_data(name: str, data: bytes, named: bool, blanks: Blanks) -> SourceFile:
    """Read a file for the sake of its MPIJobs."""
    if not is_of_interest(name, data, named):
        return SourceFile(TextFile(name, ""))
    if len(data) > MAX_FILE_BYTES and not (named or may_hold_job(data)):
        size = f"{MAX_FILE_BYTES >> 20} MiB"
        reason = f"larger than {size}; split it if it holds jobs, else exclude it"
        return SourceFile(TextFile(name, ""), skipped=[Skipped(name, reason)])
    try:
        content = decode_text(name, data)
    except UnreadableError as error:
        is_no_text = data.startswith(_UTF16) and not is_named_like_manifests(name)
        return SourceFile(TextFile(name, "")) if is_no_text else _unreadable(name, error, False)
    file = read_sources(content, blanks)
    if file.form is not Form.MANIFESTS or file.sources or names_job(content.text):
        return file
    if file.documents and file.skipped:
        return file
    is_ours_to_judge = _must_be_yaml(name, data, named) or (
        is_named_like_manifests(name) and not names_another_kind(content.text)
    )
    errors = _errors_for_any_tool(content, file.findings) if is_ours_to_judge else []
    return SourceFile(content, file.documents, findings=errors)


def _must_be_yaml(name: str, data: bytes, named: bool) -> bool:
    """What the user names must parse, in whatever dialect. Hooks name large data files too."""
    return named and len(data) <= MAX_FOREIGN_BYTES and is_named_like_plain_data(name)


def _unreadable(name: str, error: UnreadableError, named: bool) -> SourceFile:
    finding = error.finding
    if named or is_named_like_manifests(name):
        return SourceFile(TextFile(name, ""), findings=[finding])
    skipped = Skipped(name, f"{finding.message}; exclude it if it holds no job")
    return SourceFile(TextFile(name, ""), skipped=[skipped])


def _errors_for_any_tool(content: TextFile, findings: Sequence[Finding]) -> list[Finding]:
    """Leave out what only kubectl objects to. Templates and JSON with comments pass too."""
    if too_large := [finding for finding in findings if finding.rule == INPUT_TOO_LARGE]:
        return too_large
    text = content.normalised()
    has_comments = text.lstrip()[:1] in "{[/" and ("//" in text or "/*" in text)
    if not findings or has_actions(text) or has_comments:
        return []
    from mpikit.text.libyaml import syntax_fault

    fault = syntax_fault(mask(text))
    if fault is None:
        return []
    return [fault.finding(Lines(content.name, text).locate(fault.start, fault.end))]
