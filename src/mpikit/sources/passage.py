"""Text as its host hands it on: without margin or escapes, and with holes for what is filled in."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from mpikit.model.context import Context
from mpikit.model.placeholder import hole


class Replacement(NamedTuple):
    """The host's text from `start` to `end` is read as `text`."""

    start: int
    end: int
    text: str = ""


class Spelling(NamedTuple):
    """How a new line is written in the host."""

    margin: str = ""
    escape: Callable[[str], str] = str


class Passage:
    def __init__(
        self,
        host: str,
        start: int,
        end: int,
        replacements: Sequence[Replacement],
        context: Context,
        spelling: Spelling | None,
    ) -> None:
        """`host[start:end]` with `replacements`, which are in order. No `spelling`, no writing."""
        self.host, self.start, self.end = host, start, end
        self.replacements = replacements
        self.context = context
        self.spelling = spelling
        self._read_at: list[int] = []
        pieces: list[str] = []
        position, length = start, 0
        for each in replacements:
            length += each.start - position
            self._read_at.append(length)
            pieces += host[position : each.start], each.text
            position, length = each.end, length + len(each.text)
        self.text = "".join(pieces) + host[position:end]

    def offsets(self, start: int, end: int) -> tuple[int, int]:
        """Return where `text[start:end]` is written in the host."""
        first = self.before(start)
        return first, max(first, self.after(end))

    def before(self, offset: int) -> int:
        """Return the place in the host just before the character at `offset`."""
        index = bisect_right(self._read_at, offset) - 1
        if index < 0:
            return self.start + offset
        nearest = self.replacements[index]
        beyond = offset - self._read_at[index] - len(nearest.text)
        return nearest.start if beyond < 0 else nearest.end + beyond

    def after(self, offset: int) -> int:
        """Return the place in the host just after the character that ends at `offset`."""
        index = bisect_left(self._read_at, offset) - 1
        if index < 0:
            return self.start + offset
        nearest = self.replacements[index]
        return nearest.end + max(0, offset - self._read_at[index] - len(nearest.text))


Cutter: TypeAlias = Callable[[str], Iterable[Passage]]
"""A host's adapter: it finds the passages of a text whose lines end in LF."""


def line_end_in(text: str) -> str:
    """Return the pattern of a host's line ends. Among LFs, a lone CR is none."""
    return r"\r?\n" if "\n" in text else r"\r"


def with_lf(text: str) -> str:
    """Return a host's text as an adapter takes it."""
    return re.sub(line_end_in(text), "\n", text) if "\r" in text else text


def with_holes(text: str, unknown: Iterable[re.Match[str]]) -> list[Passage]:
    """Return all of `text` as one passage, with a hole for each match."""
    holes = [Replacement(*found.span(), hole(found[0])) for found in unknown]
    return [Passage(text, 0, len(text), holes, Context(), Spelling())]
