"""A document's habits, which new text follows."""

import re
from collections import Counter
from typing import NamedTuple

from mpikit.text.editing.extents import margin, shares_a_line
from mpikit.text.editing.tree import Entry, Tree

_QUOTE = re.compile(r"[:-] +(['\"])")


class Style(NamedTuple):
    step: str = "  "
    list_step: str = ""
    """How much further than its key a list's dashes are indented."""
    quote: str = '"'
    colon: str = ": "
    comma: str = ", "
    """Between entries in brackets that share a line."""


def style_of(tree: Tree) -> Style:
    text, root = tree.text, tree.root
    if root.flow and root.entries:
        return _style_of_flow(text, root.entries[0])
    steps: dict[type, Counter[int]] = {dict: Counter(), list: Counter()}
    for node in tree.collections:
        if not node.flow and node.holder and node.holder.key is not None:
            step = len(margin(text, node.entries[0])) - len(margin(text, node.holder))
            steps[type(node.value)][step] += 1
    quotes = Counter(_QUOTE.findall(text))
    return Style(
        step=" " * max(steps[dict], key=steps[dict].__getitem__, default=2),
        list_step=" " * max(steps[list], key=steps[list].__getitem__, default=0),
        quote="'" if quotes["'"] > quotes['"'] else '"',
    )


def _style_of_flow(text: str, first: Entry) -> Style:
    spaced = text.startswith(" ", first.mark)
    return Style(
        step="  " if shares_a_line(text, first) else margin(text, first),
        colon=": " if spaced else ":",
        comma=", " if spaced else ",",
    )
