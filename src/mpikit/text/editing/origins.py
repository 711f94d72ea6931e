"""A change's moves, looked up by where they lead."""

from collections import defaultdict

from mpikit.model.edit import Change
from mpikit.model.fields import FieldPath, exists
from mpikit.text.editing.tree import Entry, Node, Tree


class Origins:
    def __init__(self, tree: Tree, change: Change) -> None:
        self.entries: dict[FieldPath, Entry] = {}
        """The old entry that each moved one continues."""
        self.copies: set[FieldPath] = set()
        """The moved entries whose comments stay with another copy."""
        self._below: dict[FieldPath, list[Entry]] = defaultdict(list)
        seen: set[FieldPath] = set()
        for source, target in change.moves:
            entry = tree.entry_at(source)
            if entry is None or target in self.entries or not exists(change.data, target):
                continue
            self.entries[target] = entry
            if source in seen:
                self.copies.add(target)
            seen.add(source)
            for length in range(1, len(target) + 1):
                self._below[target[:length]].append(entry)

    def place_in(self, parent: Node, path: FieldPath) -> int | None:
        """Return the index of the entry of `parent` that gave the most text to `path`."""
        sizes = {}
        for moved in self._below.get(path, ()):
            entry: Entry | None = moved
            while entry and entry.parent is not parent:
                entry = entry.parent.holder
            if entry:
                sizes[moved.node.end - moved.start] = entry.index
        return sizes[max(sizes)] if sizes else None
