"""Replacements in a template's text, and the reason why one cannot be made."""

from collections.abc import Iterable
from typing import NamedTuple


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class UncertainError(Exception):
    """The edit might change what the template prints in some other way than it should."""

    def __init__(self, reason: str, offset: int) -> None:
        super().__init__(reason)
        self.reason, self.offset = reason, offset


def spliced(text: str, splices: Iterable[Splice], start: int = 0, end: int | None = None) -> str:
    """Return `text[start:end]` with the splices. Of two that overlap, the first is made.

    What is inserted within a stretch that is removed takes its place.
    """
    pieces: list[str] = []
    position = start
    for splice in sorted(splices, key=lambda each: (each.start, each.start < each.end, -each.end)):
        if splice.start >= position or splice.start == splice.end:
            pieces += text[position : splice.start], splice.text
            position = max(position, splice.end)
    return "".join(pieces) + text[position:end]
