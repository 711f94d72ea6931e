"""A document's syntax: each value, and where its text lies."""

from typing import NamedTuple

from mpikit.model.fields import FieldPath, Json


class Node:
    """A scalar, an alias or a collection."""

    __slots__ = (
        "anchor", "end", "entries", "fields", "flow", "head_end", "holder", "quote", "start",
        "tag", "tangled", "target", "value",
    )  # fmt: skip

    def __init__(self, start: int, end: int, value: Json) -> None:
        self.start = start
        """After the anchor and the tag."""
        self.end = end
        self.head_end = end
        """Where the comment at the end of its entry's line would begin."""
        self.value = value
        self.anchor = self.tag = ""
        self.quote = ""
        """One of `'"|>`, or nothing for a plain scalar."""
        self.flow = False
        self.entries: list[Entry] = []
        self.fields: dict[str, Entry] = {}
        """The entry that gives each key its value, perhaps through `<<`."""
        self.target = self
        """The anchored node, for an alias."""
        self.tangled = False
        """Whether there is an anchor or an alias in it, so that its text cannot just be copied."""
        self.holder: Entry | None = None

    @property
    def is_block_collection(self) -> bool:
        return bool(self.entries) and not self.flow

    @property
    def is_block_scalar(self) -> bool:
        return self.quote in ("|", ">")


class Entry:
    """A key and its value, or an item of a list."""

    __slots__ = ("index", "key", "key_end", "mark", "merges", "node", "parent", "start")

    def __init__(self, parent: Node, key: str | None, start: int, mark: int, node: Node) -> None:
        self.parent = parent
        self.index = len(parent.entries)
        self.key = key
        self.start = self.key_end = start
        self.mark = mark
        """The offset after its `:` or `-`."""
        self.node = node
        self.merges = False
        """Whether the key is `<<`."""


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
