"""The values that the quick reader takes: scalars, and one level of `[...]`."""

import math
import re
from collections.abc import Iterator

from mpikit.model.fields import Json
from mpikit.text.scalars import read_plain

_QUOTED = r""""(?:[^"\\]++|\\[\\"nt \n])*+"|'(?:[^']++|'')*+'"""
_IN_BRACKETS = rf"{_QUOTED}|(?:[\w$./=]|-[\w-])(?: *+[^\s,\[\]{{}}?#:])*+"
_GAP = r"(?:\s++(?:#.*)?)*+"
_ESCAPES = {"\\": "\\", '"': '"', "n": "\n", "t": "\t", " ": " "}


class UnusualError(Exception):
    """The text is not of the simple sort, or is wrong. Either way, libyaml must read it."""


def read_enclosed(text: str, start: int) -> tuple[Json, int]:
    """Return the value in quotes or brackets at `start`, and its end. It may span lines."""
    value: Json
    if text[start] == "[":
        spans = list(item_spans(text, start))
        value = [_scalar(text[begin:end]) for begin, end in spans[:-1]]
        end = spans[-1][1]
    elif text.startswith("{}", start):
        value, end = {}, start + 2
    elif quoted := re.compile(_QUOTED).match(text, start):
        value, end = _scalar(quoted[0]), quoted.end()
    else:
        raise UnusualError
    rest = text[end : text.find("\n", end)]
    if rest.strip() and not (rest[0] == " " and rest.lstrip()[0] == "#"):
        raise UnusualError
    return value, end


def item_spans(text: str, opening: int) -> Iterator[tuple[int, int]]:
    """Yield where each item of a `[...]` stands, and then where the closing bracket does."""
    item = re.compile(rf"{_GAP}(?:(\])|({_IN_BRACKETS}){_GAP}(?:,|(?=\])))")
    position = opening + 1
    while match := item.match(text, position):
        yield match.span(1 if match[1] else 2)
        if match[1]:
            return
        position = match.end()
    raise UnusualError


def read_bare(text: str) -> Json:
    """Return the value of an unquoted scalar, which has no comment and may span lines."""
    if "\n" in text:
        if ":\n" in text:
            raise UnusualError
        text = re.sub(r" *+\n[ \n]*| ++", _folded, text)
    if text[0] in ",[]{}#&*!|>'\"%@`?:" or text[:2] in ("-", "- ", "-\n"):
        raise UnusualError
    if ": " in text or " #" in text or "\n#" in text or text[-1] == ":":
        raise UnusualError
    try:
        value = read_plain(text)
    except OverflowError:
        raise UnusualError from None
    if type(value) is float and not math.isfinite(value):
        raise UnusualError
    return value


def read_block(header: str, lines: list[str], first: int, column: int) -> tuple[str, int]:
    """Return the `|` or `>` scalar whose text starts at line `first`, and the line after it."""
    indent = len(lines[first]) - len(lines[first].lstrip()) if first < len(lines) else 0
    if indent <= column or lines[first].isspace() or header[1:] not in ("", "-", "+"):
        raise UnusualError
    margin, after = " " * indent, first
    while after < len(lines) and (lines[after].startswith(margin) or not lines[after].strip()):
        after += 1
    text = "\n".join([line[indent:] for line in lines[first:after]]) + "\n"
    if header[0] == ">":
        text = re.sub(r"(?m)^([^ \n].*)\n(\n*+)(?=[^ \n])", lambda m: m[1] + (m[2] or " "), text)
    if header[1:] != "+":
        text = text.rstrip("\n") + ("" if header[1:] else "\n")
    return text, after


def _scalar(written: str) -> Json:
    quote, inside = written[0], written[1:-1]
    if quote not in "'\"":
        return read_bare(written)
    if quote == "'":
        inside = inside.replace("''", "'")
        return re.sub(r" *+\n[ \n]*| ++", _folded, inside) if "\n" in inside else inside
    if "\n" in inside or "\\" in inside:
        return re.sub(r"\\\n[ \n]*|\\.| *+\n[ \n]*| ++", _folded, inside)
    return inside


def _folded(match: re.Match[str]) -> str:
    """One line break reads as a space, and each further one as a line break."""
    written = match[0]
    breaks = written.count("\n")
    if written[0] == "\\":
        return "\n" * (breaks - 1) if breaks else _ESCAPES[written[1]]
    return ("\n" * (breaks - 1) or " ") if breaks else written
