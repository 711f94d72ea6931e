"""The entries of all variants, each with the lines of the template that belong to it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from mpikit.model.edit import Change
from mpikit.model.fields import Json
from mpikit.text.document import Document
from mpikit.text.editing import extents
from mpikit.text.editing.lines import next_line
from mpikit.text.editing.parsing import parse
from mpikit.text.editing.style import Style, style_of
from mpikit.text.editing.tree import Entry, Node, Tree
from mpikit.text.templates.editing.errors import UncertainError
from mpikit.text.templates.template import Branch, Choice, Template
from mpikit.text.templates.variant import Variant

_COMMENT_LINE = re.compile(r"[ \t]*(?:#.*|\{\{-? ?/\*.*\*/ ?-?\}\}|\{#.*#\})[ \t]*\n")


class VariantView:
    """One document of one variant, and what is to become of it."""

    def __init__(self, choice: Choice, variant: Variant, document: Document, change: Change):
        self.choice = choice
        self.variant = variant
        self.document = document
        self.change = change

    @cached_property
    def tree(self) -> Tree:
        return parse(self.variant.text[self.document.start : self.document.end].rstrip(" ") + "\n")

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """Return the stretch of the template that prints a stretch of the document."""
        return self.variant.origin(self.document.start + start, self.document.start + end)

    def entries(self, node: Node | None = None) -> Iterator[Entry]:
        """Yield the entries that are written in block style."""
        node = node or self.tree.root
        for entry in node.entries if node.is_block_collection else ():
            yield entry
            yield from self.entries(entry.node)


class Spot:
    """Where an entry is written in the template, whichever branches are taken within it."""

    def __init__(self, template: Template, view: VariantView, entry: Entry) -> None:
        self._template = template
        self.start = view.origin(entry.start, entry.start + 1)[0]
        self.key_end = view.origin(entry.start, max(entry.key_end, entry.start + 1))[1]
        self.margin = len(extents.margin(view.tree.text, entry))
        self.branch = template.branch_at(self.start)
        self.inner: int | None = None
        """The margin of its own entries, if it has any in any variant."""
        self.last = self.start
        """Its last character that any variant prints."""
        self.values: dict[Choice, Json] = {}

    @property
    def line(self) -> int:
        return self._template.text.rfind("\n", 0, self.start) + 1

    @property
    def has_own_line(self) -> bool:
        return not self._template.text[self.line : self.start].strip()

    @property
    def top(self) -> int:
        """Where its text begins: at the comments above it, or after the dash on its line."""
        if not self.has_own_line:
            return self.start
        text, top = self._template.text, self.line
        while top and _COMMENT_LINE.fullmatch(text, above := text.rfind("\n", 0, top - 1) + 1, top):
            if text[above:top].startswith(" " * (self.margin + 1)):  # It is the last entry's.
                break
            top = above
        return top

    @property
    def end(self) -> int:
        """The offset after its last line, and after the end of each block that opens within it."""
        return after_blocks(self._template, next_line(self._template.text, self.last), self.branch)


def after_blocks(template: Template, offset: int, outer: Branch) -> int:
    """Return the first start of a line from `offset` on that belongs to `outer` itself."""
    while (branch := template.branch_at(offset)) is not outer:
        block = next((b.block for b in branch.lineage if b.block and b.block.parent is outer), None)
        if block is None:
            raise UncertainError("a field that must change runs on past its branch", offset - 1)
        offset = next_line(template.text, block.closer.end)
    return offset


class Outline:
    def __init__(self, template: Template, views: Sequence[VariantView]) -> None:
        self.template = template
        self.views = views

    def __getitem__(self, entry: Entry) -> Spot:
        return self._spots[entry]

    def inner_margin(self, spot: Spot, of_items: bool = False) -> int:
        if spot.inner is not None:
            return spot.inner
        return spot.margin + len(self.style.list_step if of_items else self.style.step)

    @cached_property
    def style(self) -> Style:
        return style_of(self.views[0].tree)

    @cached_property
    def comments(self) -> dict[int, str]:
        """The YAML comments, by offset."""
        starts = {
            view.origin(each.offset, each.offset + 1)[0]
            for view in self.views
            for each in view.tree.comments
        }
        text = self.template.text
        return {start: text[start : next_line(text, start)].rstrip() for start in sorted(starts)}

    @cached_property
    def _spots(self) -> dict[Entry, Spot]:
        spots, by_start = {}, dict[int, Spot]()
        for view in self.views:
            text = view.tree.text
            if not view.tree.root.is_block_collection:
                raise UncertainError(
                    "the job is written in braces, as JSON is", view.origin(0, 1)[0]
                )
            for entry in view.entries():
                start = view.origin(entry.start, entry.start + 1)[0]
                spot = by_start.get(start) or Spot(self.template, view, entry)
                spots[entry] = by_start[start] = spot
                spot.values[view.choice] = entry.node.value
                last = extents.bottom(text, entry)
                while text[last - 1].isspace():
                    last -= 1
                spot.last = max(spot.last, view.origin(last - 1, last)[1] - 1)
                if spot.inner is None and entry.node.is_block_collection:
                    spot.inner = len(extents.margin(text, entry.node.entries[0]))
        return spots
