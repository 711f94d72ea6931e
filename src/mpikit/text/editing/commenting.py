"""Entries that stay as comments.

Each is edited as any other entry is, under a marked key, and so ends where it belongs and with the
right indentation. Only then are its lines commented out.
"""

from collections import defaultdict
from collections.abc import Iterator

from mpikit.model.edit import Change, Move
from mpikit.model.fields import FieldPath, Json, exists, value_at, with_value
from mpikit.text.editing import extents
from mpikit.text.editing.lines import line_start, margin_at, next_line
from mpikit.text.editing.matching import match_items
from mpikit.text.editing.splices import Splice, spliced
from mpikit.text.editing.tree import Entry, Node, Tree

_MARK = "-mpikit-comment"


def with_marked_entries(old: Json, change: Change) -> Change:
    """Return `change` with the entries that it comments out kept, each under a marked key."""
    targets = defaultdict(list)
    for source, target in change.moves:
        targets[source].append(target)
    data = change.data
    moves: dict[Move, None] = {}
    for path in change.commented:
        if exists(old, path):
            depth, parent = max(_heirs(old, change.data, path, targets), key=lambda heir: heir[0])
            marked = (*parent, f"{path[depth]}{_MARK}")
            data = with_value(data, parent, {marked[-1]: None, **value_at(data, parent)})
            rest = (0 if isinstance(step, int) else step for step in path[depth + 1 :])
            data = with_value(data, (*marked, *rest), value_at(old, path))
            moves[Move(path[: depth + 1], marked)] = None
    return Change(data, (*moves, *change.moves))


def _heirs(
    old: Json, new: Json, path: FieldPath, targets: dict[FieldPath, list[FieldPath]]
) -> Iterator[tuple[int, FieldPath]]:
    """Yield what has become of each mapping along `path`, with the depth that it had."""
    places: list[FieldPath] = [()]
    for depth, step in enumerate(path):
        before = value_at(old, path[:depth])
        places = targets.get(path[:depth], places)
        places = [at for at in places if isinstance(value_at(new, at), type(before))]
        if isinstance(before, dict):
            yield from ((depth, at) for at in places)
            places = [(*at, step) for at in places]
        else:
            places = [
                (*at, index)
                for at in places
                for index, was in match_items(before, value_at(new, at), {}).items()
                if was == step
            ]


def with_marked_entries_commented(tree: Tree) -> str:
    return spliced(tree.text, _splices(tree.text, tree.root))


def _splices(text: str, node: Node) -> Iterator[Splice]:
    staying = [entry for entry in node.entries if not _is_marked(entry)]
    if node.is_block_collection and not staying:
        yield Splice(node.head_end, node.head_end, " {}")
    for entry in node.entries:
        if not _is_marked(entry):
            yield from _splices(text, entry.node)
        elif node.flow:
            yield from _out_of_brackets(text, entry, staying[-1].index if staying else -1)
        else:
            yield _in_place(text, entry)


def _is_marked(entry: Entry) -> bool:
    return entry.key is not None and entry.key.endswith(_MARK)


def _in_place(text: str, entry: Entry) -> Splice:
    margin, end = extents.margin(text, entry), next_line(text, entry.node.end) - 1
    first, *rest = text[entry.start : end].replace(_MARK, "").split("\n")
    lines = (f"{margin}# {line.removeprefix(margin)}".rstrip() for line in rest)
    return Splice(entry.start, end, "\n".join([f"# {first}", *lines]))


def _out_of_brackets(text: str, entry: Entry, last_staying: int) -> Iterator[Splice]:
    """Cut the entry and one comma, and put it above its line: a comment would hide the rest."""
    siblings, start, end = entry.parent.entries, entry.start, entry.node.end
    if entry.index < last_staying:
        end = siblings[entry.index + 1].start
    elif entry.index:
        start = siblings[entry.index - 1].node.end
    if last_staying < 0 and entry is siblings[-1]:
        end = entry.parent.end - 1
    top, margin = line_start(text, start), margin_at(text, start)
    lines = (line.strip(", ") for line in text[start:end].replace(_MARK, "").split("\n"))
    yield Splice(top, top, "".join(f"{margin}# {line}\n" for line in lines if line))
    yield Splice(start, end)
