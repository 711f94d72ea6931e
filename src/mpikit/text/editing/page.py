"""What the block and the flow writer share: the old text, and a record of what they took."""

import re
from bisect import bisect_left
from functools import cached_property

from mpikit.model.placeholder import has_placeholder
from mpikit.text.editing import extents
from mpikit.text.editing.draft import Draft
from mpikit.text.editing.lines import after_blank_lines, shift, shift_rest
from mpikit.text.editing.quoting import spell, with_words_replaced
from mpikit.text.editing.style import Style
from mpikit.text.editing.tree import Comment, Node, Tree

_GAP = re.compile(r"\n(?:[ \t]*(?:#.*)?\n)+[ \t]*")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


class Page:
    def __init__(self, tree: Tree, style: Style) -> None:
        self.text = tree.text
        self.is_json = tree.is_json
        self.style = style
        self.hosts: list[Draft] = []
        """The entries that begin a line, and so can have comments above them."""
        self.set_apart = {gap.end() - 1 for gap in _GAP.finditer(f"\n{tree.text}")}
        """Where text resumes after blank lines or comments. Few entries start there."""
        self.has_blank_lines = _BLANK_LINE.search(tree.text) is not None
        self._collections = tree.collections
        self._taken: list[tuple[int, int]] = []

    def take(self, start: int, end: int) -> str:
        """Return old text for the new document."""
        text = self.text[start:end]
        if "#" in text:
            self._taken.append((start, end))
        return text

    def left_behind(self, comments: list[Comment]) -> list[Comment]:
        offsets = [comment.offset for comment in comments]
        taken: set[int] = set()
        for start, end in self._taken:
            taken.update(range(bisect_left(offsets, start), bisect_left(offsets, end)))
        return [comment for index, comment in enumerate(comments) if index not in taken]

    def comments_above(self, draft: Draft, margin: str) -> str:
        """Return the lines above an entry, less the blank ones that set it apart."""
        self.hosts.append(draft)
        lines = ""
        if draft.entry and draft.owns_comments and draft.entry.start in self.set_apart:
            start, end = extents.above(self.text, draft.entry)
            lines = self.take(after_blank_lines(self.text, start), end)
            lines = shift(lines, extents.margin(self.text, draft.entry), margin)
        for comment in draft.adopted:
            lines += f"{margin}{comment}\n"
        return lines

    def comment_beside(self, draft: Draft) -> str:
        if not (draft.entry and draft.owns_comments):
            return ""
        text = self.take(*extents.beside(self.text, draft.entry))
        return f" {text}" if text.startswith("#") else text

    def key(self, draft: Draft) -> str:
        """Return the key, spelt as it was if it stays."""
        entry = draft.entry
        written = self.text[entry.start : entry.key_end] if entry else ""
        quoted = written.startswith(("'", '"'))
        if entry and entry.key == draft.key and written and "\n" not in written:
            return written if quoted or entry.parent.flow or not draft.flow else self._key(draft)
        return self._key(draft, written[0] if quoted else "")

    def _key(self, draft: Draft, quote: str = "") -> str:
        return self._spell(draft.key, quote, draft.flow)

    def scalar(self, draft: Draft, margin: str, in_flow: bool) -> str:
        """Return an alias, an empty collection or a scalar. A `|` scalar becomes a quoted one."""
        if draft.alias:
            return f"*{draft.alias}"
        node = draft.node
        if node and not node.is_block_scalar and (not in_flow or _is_safe_in_flow(node)):
            if draft.unchanged:
                return self.moved(node, margin)
            if "\n" in self.text[node.start : node.end] and (text := self.reworded(draft, node)):
                return shift_rest(text, extents.margin(self.text, node.holder), margin)
        old = draft.entry.node.target if draft.entry else self._written_like(draft)
        quote = old.quote if old and not old.is_block_scalar else ""
        return self._spell(draft.value, quote, in_flow)

    def _written_like(self, draft: Draft) -> Node | None:
        """A copy of a placeholder needs the same quotes, which decide what type fills it."""
        is_open = has_placeholder(draft.value)
        return self._placeholders.get((draft.key, draft.value)) if is_open else None

    @cached_property
    def _placeholders(self) -> dict[tuple[str | None, str], Node]:
        entries = (entry for each in self._collections for entry in each.entries)
        return {
            (e.key, e.node.value): e.node.target for e in entries if has_placeholder(e.node.value)
        }

    def moved(self, node: Node, margin: str) -> str:
        """Return a node's text for an entry at `margin`."""
        text = self.take(node.start, node.end)
        if "\n" not in text:
            return text
        return shift_rest(text, extents.margin(self.text, node.holder), margin)

    def reworded(self, draft: Draft, node: Node) -> str | None:
        """Return the text of a scalar of several lines, with only the words that differ changed."""
        if not (isinstance(node.value, str) and isinstance(draft.value, str)):
            return None
        return with_words_replaced(self.text[node.start : node.end], node.value, draft.value)

    def _spell(self, value: object, old_quote: str, in_flow: bool) -> str:
        quote = '"' if self.is_json else old_quote
        return spell(value, quote or self.style.quote, always_quote=bool(quote), in_flow=in_flow)


def _is_safe_in_flow(node: Node) -> bool:
    was_in_flow = node.holder is not None and node.holder.parent.flow
    return bool(node.quote) or (was_in_flow and node.start < node.end)


def properties(draft: Draft) -> str:
    """Return the anchor and the tag, each followed by a space."""
    anchor = f"&{draft.anchor} " if draft.anchor else ""
    tag = draft.node.tag if draft.node and (draft.unchanged or draft.children) else ""
    return f"{anchor}{tag} " if tag else anchor


def keeps_properties(draft: Draft, node: Node) -> bool:
    return draft.anchor == node.anchor and (not node.tag or draft.unchanged or bool(draft.children))
