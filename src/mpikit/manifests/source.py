"""A file's bytes as text, and the way back to the same bytes."""

import codecs
import os
import re
import stat
from typing import NamedTuple

from mpikit.manifests.limits import MAX_FILE_BYTES
from mpikit.model.errors import MpikitError
from mpikit.model.finding import Finding, Location, Severity, Span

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


class Source(NamedTuple):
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


def read_source(path: str | os.PathLike[str]) -> Source:
    name = os.fspath(path)
    return decode_source(name, read_bytes(name))


def decode_source(name: str, data: bytes) -> Source:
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
        if {text[0:8:2].count("\0"), text[1:8:2].count("\0")} == {0, 4}:
            message = "the file is UTF-16 without a byte order mark, which kubectl cannot read"
            raise _unreadable(name, message, _SAVE_AS_UTF8)
        raise _unreadable(name, "the file is binary, not YAML or JSON", "exclude or replace it")
    return Source(name, text, encoding, bom)


def read_bytes(name: str) -> bytes:
    """Return a file's content, cut off one byte past the size limit."""
    try:
        # Without O_NONBLOCK, opening a pipe that nobody writes to would wait for ever.
        flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
        descriptor = os.open(name, flags)
        try:
            return _read_all(name, descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        message = f"the file cannot be read: {error.strerror}"
        raise _unreadable(name, message, "check the path and its permissions") from None


def too_large(name: str, message: str) -> UnreadableError:
    return _unreadable(name, message, "split it into several files", "input-too-large")


def _read_all(name: str, descriptor: int) -> bytes:
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode):
        data = os.read(descriptor, min(status.st_size, MAX_FILE_BYTES) + 1)
        if len(data) == status.st_size or len(data) > MAX_FILE_BYTES:
            return data
        os.lseek(descriptor, 0, os.SEEK_SET)
    else:
        os.set_blocking(descriptor, True)
    with open(descriptor, "rb", closefd=False) as stream:
        data = stream.read(MAX_FILE_BYTES + 1)
    if not data and stat.S_ISFIFO(status.st_mode):
        raise _unreadable(name, "nothing was written to this pipe", "pipe manifests in with `-`")
    return data


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"


def _unreadable(
    name: str, message: str, hint: str, rule: str = "unreadable-file"
) -> UnreadableError:
    location = Location(name, Span(1, 1, 1, 1))
    return UnreadableError(Finding(rule, Severity.ERROR, message, hint, location=location))
