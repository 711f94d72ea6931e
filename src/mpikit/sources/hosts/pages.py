"""Fenced blocks in Markdown."""

import re
from collections.abc import Iterator
from itertools import accumulate

from markdown_it import MarkdownIt

from mpikit.model.context import Context, Part
from mpikit.model.placeholder import hole
from mpikit.sources.passage import Passage, Replacement, Spelling

_DOTS = r"(?:\.\.\.++|…|[(\[<](?:\.\.\.|…|snip\w*)[)\]>])"
_LEFT_OUT = re.compile(
    rf"(?:^ *+(?:- |# *+)?(?P<line>{_DOTS}.*)|: ++(?P<value>{_DOTS}) *+(?:#.*)?)$"
)
_PROMPT = re.compile(r"[$%] (?!.*<<)")


def fences(page: str) -> Iterator[Passage]:
    """Yield each fenced block, as a reader of the page would copy it."""
    # Site generators nest fences in indented tabs and in HTML, where CommonMark sees none.
    parser = MarkdownIt("commonmark").disable(["code", "html_block", "inline"])
    lines = page.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    for token in parser.parse(page.replace("\r", " ")):
        if token.type == "fence" and token.map and token.content:
            shown = token.content.removesuffix("\n").split("\n")
            first = token.map[0] + 1
            if _PROMPT.match(shown[0]):  # The rest is what the command printed.
                first, shown = first + 1, shown[1:]
            if shown:
                yield _passage(page, starts[first : first + len(shown) + 1], shown)


def _passage(page: str, starts: list[int], shown: list[str]) -> Passage:
    replacements: list[Replacement] = []
    margin, part = "", Part.WHOLE
    for start, following, line in zip(starts, starts[1:], shown, strict=False):
        written = page[start : following - 1].replace("\r", " ")
        kept = len(line if written.endswith(line) else line.lstrip(" "))
        content = following - 1 - kept
        if content > start:  # Part of a tab may be left over, as spaces.
            replacements.append(Replacement(start, content, line[: len(line) - kept]))
            margin = margin or page[start:content]
        if gap := _LEFT_OUT.search(line[len(line) - kept :]):
            replacements.append(_stand_in(gap, content))
            part = Part.FRAGMENT
    context = Context(part, "page", example=True)
    end = min(starts[-1], len(page))
    return Passage(page, starts[0], end, replacements, context, Spelling(margin))


def _stand_in(gap: re.Match[str], offset: int) -> Replacement:
    """Dots for lines become a comment, and dots for a value a hole."""
    if gap["line"]:
        return Replacement(offset, offset, "#")
    return Replacement(offset + gap.start("value"), offset + gap.end("value"), hole(gap["value"]))
