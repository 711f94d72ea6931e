"""New YAML, in the layout that kubectl prints."""

from mpikit.model.fields import Json
from mpikit.text.editing.block import block_entries
from mpikit.text.editing.draft import new_draft
from mpikit.text.editing.page import Page
from mpikit.text.editing.style import Style
from mpikit.text.editing.tree import Node, Tree


def dump_yaml(data: Json) -> str:
    """Return one document, without `---`, that kubectl reads as `data`. Keys keep their order."""
    page, root = Page(Tree("", Node(0, 0), [], []), Style()), new_draft(data)
    if root.children:
        return block_entries(page, root, "")
    return page.scalar(root, "", in_flow=False) + "\n"
