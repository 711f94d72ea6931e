"""A file's bytes as text, and the way back to the same bytes."""

import codecs
import os
import re
import stat
from typing import NamedTuple

from mpikit.model.errors import MpikitError
from mpikit.model.finding import Finding, Location, Severity
from mpikit.model.manual import declare
from mpikit.text.faults import INPUT_TOO_LARGE
from mpikit.text.limits import MAX_FILE_BYTES

UNREADABLE_FILE = declare(
    "unreadable-file",
    Severity.ERROR,
    """The file cannot be opened, is binary, or has an encoding that kubectl does not read.

    kubectl reads UTF-8, and UTF-16 that starts with a byte order mark. Save the file as
    UTF-8, or list it under `exclude` in `.mpikit.yaml` if it is no manifest.
    """,
)


_SAVE_AS_UTF8 = "save it as UTF-8"
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class UnreadableError(MpikitError):
    """The file yields no text, and `finding` says why."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


class TextFile(NamedTuple):
    name: str
    text: str
    """With its own line ends and without its BOM. A byte that is not UTF-8 is a lone surrogate."""
    encoding: str = "utf-8"
    bom: bytes = b""

    def normalised(self) -> str:
        """Return the text as kubectl's parser gets it: CRLF as LF, and bad bytes as U+FFFD."""
        text = self.text.replace("\r\n", "\n")
        return text if text.isascii() else without_surrogates(text)

    def encode(self, text: str) -> bytes:
        """Return `text` as this file would hold it."""
        return self.bom + text.encode(self.encoding, _errors(self.encoding))


def without_surrogates(text: str) -> str:
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def read_text(path: str | os.PathLike[str]) -> TextFile:
    name = os.fspath(path)
    return decode_text(name, read_bytes(name))


def decode_text(name: str, data: bytes) -> TextFile:
    """Decode as kubectl does: UTF-8, unless a BOM says UTF-16."""
    if len(data) > MAX_FILE_BYTES:
        raise too_large(name, f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise _unreadable(name, "the file is UTF-32, which kubectl cannot read", _SAVE_AS_UTF8)
    bom = next((bom for bom in _BOMS if data.startswith(bom)), b"")
    encoding = _BOMS.get(bom, "utf-8")
    try:
        text = data[len(bom) :].decode(encoding, _errors(encoding))
    except UnicodeDecodeError:
        raise _unreadable(name, "the file is damaged UTF-16", _SAVE_AS_UTF8) from None
    if "\0" in text:
        message = (
            "the file is binary, or UTF-16 without a byte order mark, and kubectl reads neither"
        )
        raise _unreadable(name, message, f"{_SAVE_AS_UTF8}, or exclude it")
    return TextFile(name, text, encoding, bom)


def read_bytes(name: str) -> bytes:
    """Return a file's content, cut off one byte past the size limit."""
    try:
        with open(name, "rb", opener=_without_waiting) as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        message = f"the file cannot be read: {error.strerror}"
        raise _unreadable(name, message, "check the path and its permissions") from None
    if not data and stat.S_ISFIFO(os.stat(name).st_mode):
        raise _unreadable(name, "nothing was written to this pipe", "pipe manifests in with `-`")
    return data


def too_large(name: str, message: str) -> UnreadableError:
    return _unreadable(name, message, "split it into several files", INPUT_TOO_LARGE)


def _without_waiting(name: str, flags: int) -> int:
    """To open a pipe that nobody writes to would otherwise take for ever."""
    if not hasattr(os, "O_NONBLOCK"):
        return os.open(name, flags)
    descriptor = os.open(name, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"


def _unreadable(name: str, message: str, hint: str, rule: str = UNREADABLE_FILE) -> UnreadableError:
    location = Location.of_line(name)
    return UnreadableError(Finding(rule, Severity.ERROR, message, hint, location=location))
