"""Entries that become one, as two pod templates do, and the comments that both of them had."""

from mpikit.model.edit import Change
from mpikit.model.fields import FieldPath, exists
from mpikit.text.editing import extents
from mpikit.text.editing.matching import match_items
from mpikit.text.editing.tree import Comment, Entry, Tree


def twins_of(tree: Tree, change: Change) -> dict[Entry, Entry]:
    """Map each entry that is merged into another, and each of its parts, to its counterpart."""
    twins: dict[Entry, Entry] = {}
    firsts: dict[FieldPath, FieldPath] = {}
    for source, target in change.moves:
        first = firsts.setdefault(target, source)
        if first != source and exists(change.data, target):
            _pair(tree.entry_at(source), tree.entry_at(first), twins)
    return twins


def _pair(merged: Entry | None, kept: Entry | None, twins: dict[Entry, Entry]) -> None:
    if merged is None or kept is None or merged is kept or merged in twins or kept in twins:
        return
    twins[merged] = kept
    ours, theirs = merged.node, kept.node.target
    if isinstance(ours.value, list) and isinstance(theirs.value, list) and ours.entries:
        for index, place in match_items(theirs.value, ours.value, {}).items():
            _pair(ours.entries[index], theirs.entries[place], twins)
        return
    for entry in ours.entries:
        _pair(entry, theirs.fields.get(entry.key or ""), twins)


def repeated_comments(tree: Tree, twins: dict[Entry, Entry]) -> set[Comment]:
    """Return the comments of merged entries that their counterparts have too."""
    if not twins:
        return set()
    owners = {comment: extents.owner(tree, comment.offset) for comment in tree.comments}
    said = {(entry, comment.text) for comment, entry in owners.items()}
    return {
        comment
        for comment, entry in owners.items()
        if entry in twins and (twins[entry], comment.text) in said
    }
