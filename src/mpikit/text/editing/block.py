"""Writing collections in block style, with as much of the old text as can stay."""

import re

from mpikit.text.editing import extents
from mpikit.text.editing.draft import Draft
from mpikit.text.editing.flow import flow_value
from mpikit.text.editing.lines import (
    after_blank_lines,
    end_of,
    margin_at,
    next_line,
    shift,
    shift_rest,
)
from mpikit.text.editing.page import Page, keeps_properties, properties
from mpikit.text.editing.quoting import literal_block
from mpikit.text.editing.tree import Entry, Node

_LINES_WITHOUT_CONTENT = re.compile(r"(?:[ \t]*(?:#.*)?\n)*")


def block_entries(page: Page, parent: Draft, margin: str) -> str:
    """Write the children of `parent`, as whole lines."""
    old = parent.node if parent.node and parent.node.is_block_collection else None
    pieces: list[str] = []
    previous = None
    for child in parent.children:
        if old and child.place is not None and child.place != previous:
            # After `|+`, more blank lines would be read as its content.
            if page.has_blank_lines and not (pieces and pieces[-1].endswith("\n\n")):
                pieces.append(_blank_lines(page, old, previous, child.place, bool(pieces)))
            previous = child.place
        pieces.append(page.comments_above(child, margin))
        pieces.append(_entry(page, child, margin))
    return "".join(pieces)


def _blank_lines(page: Page, old: Node, previous: int | None, place: int, follows: bool) -> str:
    """Blank lines belong to a place, and outlive the entry that stood there."""
    if not follows:
        entries = old.entries[:1]
    elif previous is not None and place < previous:
        entries = [old.entries[place or 1]]
    else:
        entries = old.entries[(previous or 0) + 1 : place + 1]
    for entry in reversed(entries):
        if entry.start in page.set_apart:
            start, end = extents.above(page.text, entry)
            if start < end and (blank := page.text[start : after_blank_lines(page.text, start)]):
                return blank
    return ""


def _entry(page: Page, draft: Draft, margin: str) -> str:
    old = draft.entry if draft.is_at_home else None
    if draft.key is None:
        lead = "-"
    elif old and old.key == draft.key and old.start < old.key_end:
        lead = page.take(old.start, old.mark)
    else:
        lead = page.key(draft) + ":"
    if old and draft.unchanged and draft.owns_comments and keeps_properties(draft, old.node):
        rest = page.take(old.mark, extents.bottom(page.text, old))
        return margin + lead + shift_rest(rest, extents.margin(page.text, old), margin)
    if draft.children and not draft.flow:
        home = old if old and old.node.is_block_collection else None
        return _with_entries(page, draft, home, lead, margin)
    return margin + lead + _with_value(page, draft, old, margin)


def _with_entries(page: Page, draft: Draft, old: Entry | None, lead: str, margin: str) -> str:
    inner = margin + _step(page, draft, old)
    lines = block_entries(page, draft, inner)
    if old and draft.owns_comments:
        lines += _comments_below(page, old, margin)
    was_compact = old is not None and extents.shares_a_line(page.text, old.node.entries[0])
    if old and not was_compact and keeps_properties(draft, old.node):
        opening = page.take(old.mark, old.node.head_end)
        opening = shift_rest(opening, extents.margin(page.text, old), margin)
    else:
        opening = f" {properties(draft)}".rstrip()
    opening += page.comment_beside(draft)
    if draft.key is not None or opening or (old and not was_compact):
        return f"{margin}{lead}{opening}\n{lines}"
    first = end_of(_LINES_WITHOUT_CONTENT, lines, 0)
    return f"{shift(lines[:first], inner, margin)}{margin}-{lines[first + len(margin) + 1 :]}"


def _step(page: Page, draft: Draft, old: Entry | None) -> str:
    """Return how much further than an entry its own entries are indented."""
    if old and type(old.node.value) is type(draft.value):
        return extents.margin(page.text, old.node.entries[0])[len(extents.margin(page.text, old)) :]
    if draft.key is None:
        return "  "
    return page.style.step if isinstance(draft.value, dict) else page.style.list_step


def _with_value(page: Page, draft: Draft, old: Entry | None, margin: str) -> str:
    """Write what follows the `:` or the `-` of an entry that has no block entries."""
    lines = ""
    if draft.flow and draft.node and draft.unchanged:
        value = page.moved(draft.node, margin)
    elif draft.children:
        value = flow_value(page, draft, margin)
    elif block := _block_scalar(page, draft, margin):
        value, lines = block
    else:
        value = page.scalar(draft, margin, in_flow=False)
    if old and not lines and _keeps_its_gap(draft, old.node):
        gap = page.take(old.mark, old.node.start)
        value = shift_rest(gap, extents.margin(page.text, old), margin) + value
    else:
        value = f" {properties(draft)}{value}".rstrip(" ")
    entry = draft.entry
    # Below a new `|` scalar, an indented comment would be read as a part of it.
    has_room = not lines or (old is not None and old.node.is_block_scalar)
    if entry and draft.owns_comments and has_room and not entry.parent.flow:
        lines += _comments_below(page, entry, margin)
    return f"{value}{page.comment_beside(draft)}\n{lines}"


def _keeps_its_gap(draft: Draft, old: Node) -> bool:
    return not old.is_block_collection and old.start < old.end and keeps_properties(draft, old)


def _block_scalar(page: Page, draft: Draft, margin: str) -> tuple[str, str] | None:
    """Return the header and the lines of a value that is written as a `|` or `>` scalar."""
    text, node = page.text, draft.node
    if draft.alias or (node and draft.unchanged and not node.is_block_scalar):
        return None
    if node is None or not node.is_block_scalar:
        was_quoted = draft.entry is not None and draft.entry.node.quote in ("'", '"')
        return None if was_quoted else literal_block(draft.value, margin + page.style.step)
    old_margin = extents.margin(text, node.holder)
    if written := text[node.start : node.end] if draft.unchanged else page.reworded(draft, node):
        lines = (written + "\n").partition("\n")[2]
        return text[node.start : node.head_end], shift(lines, old_margin, margin)
    content = after_blank_lines(text, next_line(text, node.start))
    step = margin_at(text, next_line(text, content) - 1)[len(old_margin) :]
    keeps = text.startswith("|+", node.start)
    return literal_block(draft.value, margin + (step or page.style.step), keeps)


def _comments_below(page: Page, old: Entry, margin: str) -> str:
    start, end = extents.below(page.text, old)
    if start == end:
        return ""
    return shift(page.take(start, end), extents.margin(page.text, old), margin)
