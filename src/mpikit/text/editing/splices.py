"""Replacing stretches of a text, all at once."""

from collections.abc import Iterable
from typing import NamedTuple


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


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
