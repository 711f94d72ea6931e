"""Which aliases can stay, and where their anchors go."""

from collections import defaultdict
from collections.abc import Callable

from mpikit.model.fields import Json
from mpikit.text.editing.draft import Draft
from mpikit.text.editing.tree import Node


class Anchors:
    """An anchor is written once, on the first copy of its node that an alias can use.

    So when the anchored value changes, the first alias that needs the old one is expanded and
    takes over the anchor, and the other aliases stay as they are.
    """

    def __init__(self) -> None:
        self._copies: dict[Node, list[Draft]] = defaultdict(list)

    def offer(self, node: Node, draft: Draft) -> None:
        """Note a finished copy of an anchored node. Call it in the order of the new text."""
        copies = self._copies[node]
        if not copies or not copies[0].anchor:
            copies.append(draft)

    def find(self, node: Node, suits: Callable[[Json], bool]) -> Draft | None:
        """Return an earlier copy of `node` that an alias can name."""
        return next((copy for copy in self._copies[node] if suits(copy.value)), None)

    def bind(self, node: Node, copy: Draft) -> None:
        copy.anchor = node.anchor
        self._copies[node] = [copy]

    def keep_unused(self) -> None:
        """An anchor that no alias names does no harm, and removing it would change a line."""
        for node, copies in self._copies.items():
            if copies and (copies[0].anchor or _is_original(node, copies[0])):
                copies[0].anchor = node.anchor


def _is_original(node: Node, copy: Draft) -> bool:
    return copy.entry is node.holder
