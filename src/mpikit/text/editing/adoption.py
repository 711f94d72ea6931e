"""New homes for the comments whose own entry is gone."""

from mpikit.text.editing import extents
from mpikit.text.editing.draft import Draft
from mpikit.text.editing.tree import Comment, Entry, Tree


def adopt(
    tree: Tree, orphans: list[Comment], twins: dict[Entry, Entry], hosts: list[Draft], root: Draft
) -> None:
    """Put each comment above what became of its entry, or of a part of it, else of its parent."""
    successors = {host.entry: host for host in reversed(hosts) if host.entry}
    merged = {entry: successors[twin] for entry, twin in twins.items() if twin in successors}
    successors = merged | successors
    heirs = _heirs(hosts, successors)
    for offset, comment in orphans:
        entry = extents.owner(tree, offset)
        if entry in heirs and entry not in successors:
            heirs[entry].adopted += (comment,)
            continue
        while entry and entry not in successors:
            entry = entry.parent.holder
        (successors[entry] if entry else root).adopted += (comment,)


def _heirs(hosts: list[Draft], successors: dict[Entry, Draft]) -> dict[Entry | None, Draft]:
    """Map each entry that is gone to the first part of it that is left.

    If that part lies under the same keys as before, as when two templates have become one, those
    keys are added to `successors`.
    """
    heirs: dict[Entry | None, Draft] = {}
    can_host = set(hosts)
    for heir in hosts:
        gone = heir.entry.parent.holder if heir.entry else None
        while gone and gone not in successors and gone not in heirs:
            if heir.parent and heir.parent in can_host and heir.parent.key == gone.key:
                heir = successors[gone] = heir.parent
            heirs[gone], gone = heir, gone.parent.holder
    return heirs
