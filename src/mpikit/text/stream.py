"""Splitting a file into documents where kubectl splits it, and parsing each."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from mpikit.model.finding import Finding
from mpikit.text import limits
from mpikit.text.document import Document
from mpikit.text.faults import (
    INPUT_TOO_LARGE,
    INVALID_YAML,
    ParseError,
    invalid,
    one_for_joined_documents,
    past_limit,
)
from mpikit.text.file import TextFile, too_large
from mpikit.text.masking import VARIABLES, mask
from mpikit.text.parsed import Parsed
from mpikit.text.positions import Lines, Locator
from mpikit.text.quick_yaml import parse_quickly
from mpikit.text.size import check_size


class Stream(NamedTuple):
    documents: list[Document]
    errors: list[Finding]
    """Text that kubectl refuses or drops."""
    warnings: dict[int, list[Finding]]
    """Text that kubectl reads, but hardly as it was meant, by document index."""


class Documents(NamedTuple):
    documents: list[Document]
    findings: list[Finding]


class _Part(NamedTuple):
    start: int
    text: str
    outcome: Parsed | ParseError
    """Its offsets count from `start`."""


def read_documents(file: TextFile) -> Documents:
    """Read any YAML or JSON file. Empty documents are left out, and broken ones are findings."""
    documents, errors, warnings = read_stream(file)
    return Documents(documents, errors + [each for found in warnings.values() for each in found])


def read_stream(file: TextFile) -> Stream:
    if _has_too_many_delimiters(file.text):
        message = f"the file has more than {limits.MAX_DELIMITERS:,} lines, commas and brackets"
        return Stream([], [too_large(file.name, message).finding], {})
    text = file.normalised()
    stream = parse_stream(text, Lines(file.name, text).locate)
    if stream.errors and text.count("\r") > text.count("\n"):
        hint = "save the file with LF or CRLF line ends: kubectl splits documents only at those"
        stream.errors[:] = [error._replace(hint=hint) for error in stream.errors]
    if len(text) < len(file.text):
        shortened = [end.start() - n for n, end in enumerate(re.finditer("\r\n", file.text))]
        for document in stream.documents:
            document.start += bisect_left(shortened, document.start)
            document.end += bisect_left(shortened, document.end)
    return stream


def parse_stream(text: str, locator: Locator) -> Stream:
    stream = Stream([], [], {})
    for start, own_text, outcome in _within_limits(text):
        locate = _shifted(locator, start)
        if isinstance(outcome, ParseError):
            fault = outcome.fault
            stream.errors.append(fault.finding(locate(fault.start, fault.end)))
            if fault.rule == INPUT_TOO_LARGE or len(stream.errors) >= limits.MAX_FAULTS:
                break
            continue
        document = Document(outcome, len(stream.documents), own_text, start, locate)
        if outcome.data is not None:
            stream.documents.append(document)
        for fault in one_for_joined_documents(outcome.warnings):
            finding = fault.finding(locate(fault.start, fault.end))
            if fault.path:
                stream.warnings.setdefault(document.index, []).append(finding)
            else:
                stream.errors.append(finding)
    return stream


def _has_too_many_delimiters(text: str) -> bool:
    if len(text) <= limits.MAX_DELIMITERS:
        return False
    lines = max(text.count("\n"), text.count("\r"))
    return lines + sum(map(text.count, ",[{")) > limits.MAX_DELIMITERS


def _shifted(locator: Locator, offset: int) -> Locator:
    return (lambda start, end: locator(start + offset, end + offset)) if offset else locator


def _within_limits(text: str) -> Iterator[_Part]:
    for number, part in enumerate(_parts(text)):
        if number == limits.MAX_DOCUMENTS:
            message = f"the file has more than {limits.MAX_DOCUMENTS:,} documents"
            part = part._replace(outcome=past_limit(message, "split it into several files", 0))
        yield part


def _parts(text: str) -> Iterator[_Part]:
    """Read JSON objects for as long as there are any, and the rest as YAML."""
    start, objects = 0, 0
    while text.startswith("{", opening := _after_space(text, start)):
        from mpikit.text.json_reader import parse_json

        try:
            parsed, start = parse_json(text, opening)
        except ParseError as error:
            rest = list(_yaml_parts(text, start)) if objects < 2 else []
            readable = rest and isinstance(rest[0].outcome, Parsed)
            meant_json = text.startswith('"', _after_space(text, opening + 1))
            yield from rest if readable or (rest and not meant_json) else [_Part(0, text, error)]
            return
        yield _Part(opening, text[opening:start], parsed)
        objects += 1
    if objects > 1 and opening < len(text):
        hint = "separate all documents with `---` lines, or none"
        yield _Part(0, text, invalid("only JSON may follow two JSON objects", hint, opening))
    else:
        yield from _yaml_parts(text, start)


def _after_space(text: str, start: int) -> int:
    """Return the offset of the next visible character, without copying the rest of the text."""
    while (piece := text[start : start + 256]).isspace():
        start += len(piece)
    return start + len(piece) - len(piece.lstrip())


def _yaml_parts(text: str, start: int) -> Iterator[_Part]:
    text = text if text.endswith("\n") else text + "\n"
    while start < len(text):
        if text.startswith("---", start):
            line_end = text.index("\n", start)
            rest = text[start + 3 : line_end].lstrip()
            if rest and not rest.startswith("#"):
                message = "kubectl takes nothing but a comment after `---`"
                hint = "leave exactly three dashes on this line"
                yield _Part(0, text, invalid(message, hint, start, line_end))
            start = line_end + 1
            continue
        start += text.startswith("\ufeff", start)  # Left by joining files.
        end = text.find("\n---", start) + 1 or len(text)
        own_text = text[start:end]
        if not own_text.isspace():
            yield _Part(start, own_text, _parse(own_text))
        start = end


def _parse(text: str) -> Parsed | ParseError:
    """Parse one document; if its placeholders are what breaks it, parse around them."""
    try:
        return _parse_as_written(text)
    except ParseError as error:
        masked = mask(text, VARIABLES)
        if masked == text or error.fault.rule != INVALID_YAML:
            return error.with_traceback(None)  # Its frames hold all that was built so far.
    from mpikit.text.libyaml import parse_yaml

    try:
        return parse_yaml(masked, masked=True)
    except ParseError as error:
        return error


def _parse_as_written(text: str) -> Parsed:
    if parsed := parse_quickly(text):
        if parsed.data and len(text) > limits.MAX_ENTRIES:
            check_size(parsed.data, 0)
        return parsed
    from mpikit.text.libyaml import parse_yaml

    return parse_yaml(text)
