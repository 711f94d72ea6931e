"""A document's syntax: each value, and where its text lies."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from mpikit.model.fields import FieldPath, Json


class Node:
    """A scalar, an alias or a collection. Most are plain scalars, which the defaults describe."""

    value: Json = None
    anchor = ""
    tag = ""
    quote = ""
    """One of `'"|>`, or nothing for a plain scalar."""
    flow = False
    fields: Mapping[str, "Entry"] = MappingProxyType({})
    """The entry that gives each key its value, perhaps through `<<`."""
    anchored: "Node | None" = None
    """What an alias names."""
    tangled = False
    """Whether there is an anchor or an alias in it, so that its text cannot just be copied."""
    holder: "Entry | None" = None

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        """After the anchor and the tag."""
        self.end = end
        self.head_end = end
        """Where the comment at the end of its entry's line would begin."""
        self.entries: list[Entry] = []

    @property
    def target(self) -> "Node":
        return self.anchored or self

    @property
    def is_block_collection(self) -> bool:
        return bool(self.entries) and not self.flow

    @property
    def is_block_scalar(self) -> bool:
        return self.quote in ("|", ">")


class Entry:
    """A key and its value, or an item of a list."""

    merges = False
    """Whether the key is `<<`."""

    def __init__(self, parent: Node, key: str | None, start: int, mark: int, node: Node) -> None:
        self.parent = parent
        self.index = len(parent.entries)
        self.key = key
        self.start = start
        self.key_end = start
        """Stays at the start if the key's text cannot be copied, as with an anchor."""
        self.mark = mark
        """The offset after its `:` or `-`."""
        self.node = node


class Comment(NamedTuple):
    offset: int
    text: str


class Tree(NamedTuple):
    text: str
    root: Node
    comments: list[Comment]
    collections: list[Node]
    """Those that have entries."""
    is_json: bool = False

    def entry_at(self, path: FieldPath) -> Entry | None:
        """Return the entry that gives `path` its value, following aliases."""
        node, entry = self.root, None
        for step in path:
            if isinstance(step, str):
                entry = node.fields.get(step)
            else:
                is_item = isinstance(node.value, list) and step < len(node.entries)
                entry = node.entries[step] if is_item else None
            if entry is None:
                return None
            node = entry.node.target
        return entry


def merged_nodes(entry: Entry) -> list[Node]:
    """Return the mappings, or aliases of them, that a `<<` entry names."""
    node = entry.node
    return [item.node for item in node.target.entries] if isinstance(node.value, list) else [node]
