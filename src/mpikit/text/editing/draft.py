"""The new document before it is text: each value, and the old text that it continues."""

from mpikit.model.fields import Json
from mpikit.text.editing.tree import Entry, Node


class Draft:
    """An entry of the new document, or its root."""

    parent: "Draft | None" = None
    node: Node | None = None
    """The old value whose layout it keeps: the entry's, or the one that an alias named."""
    unchanged = False
    """Whether the node's text can be copied."""
    flow = False
    anchor = ""
    alias = ""
    adopted: tuple[str, ...] = ()
    """Comments that have lost their own entry."""

    def __init__(
        self, key: str | None, value: Json, entry: Entry | None = None, place: int | None = None
    ) -> None:
        self.key = key
        """None for an item of a list."""
        self.value = value
        self.entry = entry
        """The old entry that it continues."""
        self.owns_comments = entry is not None
        """False for the second copy of an entry."""
        self.place = place
        """The index of the old entry, in its new parent, where it stands."""
        self.children: list[Draft] = []

    @property
    def is_at_home(self) -> bool:
        """Whether the value is written where it was: in the same block entry, of the same kind."""
        entry = self.entry
        return (
            entry is not None
            and entry.node is self.node
            and not entry.parent.flow
            and (entry.key is None) == (self.key is None)
        )
