"""From offsets in a text to lines and columns, and from a string's value back to its text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from mpikit.model.fields import FieldPath
from mpikit.model.finding import Location, Span

_CHARACTERS_AT_ONCE = 65_536


class Extent(NamedTuple):
    """Where an entry is written, as offsets. What is not written has `start == end`."""

    key_start: int
    key_end: int
    start: int
    end: int
    """A collection in block style ends where it starts: only its beginning is known."""


Extents: TypeAlias = Callable[[FieldPath], Extent]
"""Finds the text of a path that exists in a document."""
Locator: TypeAlias = Callable[[int, int], Location]
"""Turns a start and an end offset into a place in a file."""


class Lines:
    """A file's lines, counted only as far as a place in it is asked for."""

    def __init__(self, file: str, text: str) -> None:
        self._file = file
        self._text = text
        self._last = len(text) - text.endswith("\n")
        self._starts = [0]
        self._lines: dict[int, str] = {}
        """One copy of each, since minified JSON has all its findings on one long line."""

    def _count_past(self, offset: int) -> None:
        while (start := self._starts[-1]) <= offset:
            end = self._text.find("\n", start + _CHARACTERS_AT_ONCE)
            lines = self._text[start : self._last if end < 0 else end].replace("\r", "\n")
            lengths = [len(line) + 1 for line in lines.split("\n")]
            self._starts[-1:] = accumulate(lengths, initial=start)

    def locate(self, start: int, end: int) -> Location:
        start, end = min(start, self._last), min(end, self._last)
        self._count_past(max(start, end))
        starts = self._starts
        line, end_line = bisect_right(starts, start), bisect_right(starts, end)
        span = Span(line, start - starts[line - 1] + 1, end_line, end - starts[end_line - 1] + 1)
        if line not in self._lines:
            self._lines[line] = self._text[starts[line - 1] : starts[line] - 1]
        return Location(self._file, span, self._lines[line])

    def offset(self, span: Span) -> int:
        """Return where a span that `locate` gave begins."""
        return self._starts[span.line - 1] + span.column - 1


_VISIBLE = r"\S"
_WRITTEN = {
    "'": r"''|\S",
    '"': r"(\\[\stnvfrN_LP]|\\(?:x|u00)(?:0[9a-dA-D]|20|85|[aA]0))"
    r"|\\u[dD][89abAB]..\\u....|\\x..|\\u....|\\U.{8}|\\.|\S",
}


class WrittenString:
    """A string's value beside its text, whatever the quoting, folding and indentation.

    These change only white space, so the n-th visible character of the value is the
    n-th visible character, or escape, of the text.
    """

    def __init__(self, value: str, text: str, extent: Extent) -> None:
        self._value = value
        self._text = text
        self._start, self._end = extent.start, extent.end
        while text.startswith(("&", "!"), self._start):  # An anchor or a tag comes first.
            self._start = _end_of(r"\S+\s*", text, self._start)
        self._style = text[self._start : self._start + 1]
        if self._style in ("|", ">"):
            self._start = end_of_line(text, self._start)
        elif self._style in _WRITTEN:
            self._start += 1

    def offsets(self, start: int, end: int) -> tuple[int, int]:
        """Return where `value[start:end]` is written."""
        if self._style == "*":  # An alias has the value, but not its words.
            return self._start, self._end
        before, through = (bisect_left(self._visible, offset) for offset in (start, end))
        if before >= len(self._written):
            return self._start, self._start + 1
        last = min(max(through - 1, before), len(self._written) - 1)
        return self._written[before][0], self._written[last][1]

    @cached_property
    def _visible(self) -> list[int]:
        return [match.start() for match in re.finditer(_VISIBLE, self._value)]

    @cached_property
    def _written(self) -> list[tuple[int, int]]:
        pattern = re.compile(_WRITTEN.get(self._style, _VISIBLE))
        matches = pattern.finditer(self._text, self._start, self._end)
        return [match.span() for match in matches if not match.lastindex]


def end_of_line(text: str, start: int) -> int:
    """A lone CR ends a line of YAML too."""
    return _end_of(r"[^\r\n]*", text, start)


def _end_of(pattern: str, text: str, start: int) -> int:
    match = re.compile(pattern).match(text, start)
    return match.end() if match else start
