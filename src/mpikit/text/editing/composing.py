"""The new text of one document."""

from mpikit.model.edit import Change
from mpikit.text.editing import extents
from mpikit.text.editing.adoption import adopt
from mpikit.text.editing.block import block_entries
from mpikit.text.editing.draft import Draft
from mpikit.text.editing.flow import flow_value
from mpikit.text.editing.lines import line_start
from mpikit.text.editing.page import Page
from mpikit.text.editing.planning import plan
from mpikit.text.editing.style import Style, style_of
from mpikit.text.editing.tree import Entry, Tree
from mpikit.text.editing.twins import repeated_comments


def document_text(tree: Tree, change: Change, twins: dict[Entry, Entry], *, afresh: bool) -> str:
    """Return the text for `change`. Laid out `afresh`, it keeps only order, quotes and comments."""
    root = plan(tree, change, twins.values(), afresh=afresh)
    style = Style() if afresh else style_of(tree)
    page = Page(tree, style)
    text = _document(page, tree, root, afresh)
    if orphans := page.left_behind(tree.comments):
        repeated = repeated_comments(tree, twins)
        adopt(tree, [each for each in orphans if each not in repeated], twins, page.hosts, root)
        return _document(Page(tree, style), tree, root, afresh)
    return text


def _document(page: Page, tree: Tree, root: Draft, afresh: bool) -> str:
    text, node = tree.text, tree.root
    if root.unchanged:
        return page.take(0, len(text))
    top = line_start(text, node.start)
    before = page.take(0, top) + "".join(f"{comment}\n" for comment in root.adopted)
    if root.flow:
        value = flow_value(page, root, "", spread=True)
        return before + page.take(top, node.start) + value + page.take(node.end, len(text))
    if afresh or not node.is_block_collection:
        return before + block_entries(page, root, "")
    entries = block_entries(page, root, extents.margin(text, node.entries[0]))
    return before + entries + page.take(extents.bottom(text, node.entries[-1]), len(text))
