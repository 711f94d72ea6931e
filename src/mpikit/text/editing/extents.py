"""Which lines and comments belong to an entry.

An entry owns the comments above it, the one at the end of its line, and those below it that are
indented further than it is.
"""

import re
from bisect import bisect_right

from mpikit.text.editing.lines import end_of, line_start, margin_at, next_line
from mpikit.text.editing.tree import Entry, Tree

_COMMENT_LINE = re.compile(r"(?:[ \t]*\n)*( *)#( *).*\n")
_COMMENT_IN_FLOW = re.compile(r"[ \t]*,?([ \t]*#.*)")
_REST_OF_LINE = re.compile(r"[ \t]*(?:#.*)?")


def margin(text: str, entry: Entry | None) -> str:
    """Return the indentation that the entry's further lines are relative to."""
    if entry is None:
        return ""
    if entry.parent.flow:
        return margin_at(text, entry.start)
    return " " * (entry.start - line_start(text, entry.start))


def shares_a_line(text: str, entry: Entry) -> bool:
    """Tell whether something comes before the entry on its line, as in `- name: x`."""
    return bool(text[line_start(text, entry.start) : entry.start].strip())


def above(text: str, entry: Entry) -> tuple[int, int]:
    """Return the span of the blank lines and comments above an entry."""
    start, parent = line_start(text, entry.start), entry.parent
    if shares_a_line(text, entry):
        return start, start
    if parent.flow:
        before = parent.entries[entry.index - 1].node.end if entry.index else parent.start
        top = next_line(text, before)
        # A comma that stands on a line of its own is no comment.
        return (top, start) if text[top:start].lstrip()[:1] in ("", "#") else (start, start)
    if entry.index:
        return bottom(text, parent.entries[entry.index - 1]), start
    return (next_line(text, parent.head_end) if parent.holder else start), start


def beside(text: str, entry: Entry) -> tuple[int, int]:
    """Return the span of the spaces and the comment at the end of an entry's line."""
    start = entry.node.head_end
    if entry.parent.flow:
        match = _COMMENT_IN_FLOW.match(text, start)
        return match.span(1) if match else (start, start)
    end = end_of(_REST_OF_LINE, text, start)
    return (start, end) if text.startswith("\n", end) else (start, start)


def below(text: str, entry: Entry) -> tuple[int, int]:
    """Return the span of the comments below a block entry, less those of the entries in it."""
    node = entry.node
    if node.is_block_collection:
        return bottom(text, node.entries[-1]), bottom(text, entry)
    return next_line(text, node.end), bottom(text, entry)


def bottom(text: str, entry: Entry) -> int:
    """Return the offset after the last line of a block entry."""
    end = next_line(text, entry.node.end)
    while (comment := _COMMENT_LINE.match(text, end)) and _depth(comment) > len(
        margin(text, entry)
    ):
        end = comment.end()
    return end


def _depth(comment: re.Match[str]) -> int:
    """A line that was commented out at the left edge is as deep as it was before."""
    return len(comment[1]) or (len(comment[2]) // 2 * 2)


def owner(tree: Tree, offset: int) -> Entry | None:
    """Return the innermost entry that owns the comment at `offset`."""
    text, node, found = tree.text, tree.root, None

    def reach(entry: Entry) -> int:
        return beside(text, entry)[1] if entry.parent.flow else bottom(text, entry)

    while (index := bisect_right(node.entries, offset, key=reach)) < len(node.entries):
        entry = node.entries[index]
        if offset < above(text, entry)[0]:
            break
        found, node = entry, entry.node
    return found
