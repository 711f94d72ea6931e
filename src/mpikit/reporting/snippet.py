"""A source line as a terminal shows it, and the carets that go under it."""

import unicodedata
from typing import NamedTuple

from mpikit.model.finding import Location
from mpikit.reporting.escaping import printable

_LONGEST = 110
"""Characters shown of one line. Minified JSON holds a whole job on it."""
_CONTEXT = 30
_CUT = "..."


class Snippet(NamedTuple):
    line: str
    indent: int
    """The terminal cells before the first caret."""
    carets: int


def snippet(location: Location) -> Snippet:
    line, span = location.source_line.rstrip(" \t\r\n"), location.span
    start = min(max(span.column - 1, 0), len(line))
    end = max(span.end_column - 1, start) if span.end_line == span.line else len(line)

    first = max(min(start - _CONTEXT, len(line) - _LONGEST), 0)
    if min(end, len(line)) <= _LONGEST:
        first = 0
    last = first + _LONGEST
    end = min(end, last)

    before = (_CUT if first else "") + _shown(line[first:start])
    marked = _shown(line[start:end])
    after = _shown(line[end:last]) + (_CUT if last < len(line) else "")
    return Snippet(before + marked + after, _cells(before), max(_cells(marked), 1))


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_character_cells, text))


def _character_cells(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in ("W", "F") else 1
