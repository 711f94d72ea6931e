"""What one variant still lacks of what it should say, as amendments to its entries."""

from collections.abc import Container, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple, TypeAlias

from mpikit.model.fields import FieldPath, Json, leaves, same, value_at
from mpikit.text.editing.tree import Entry, Node
from mpikit.text.templates.editing.outline import Outline, Spot


class Remove(NamedTuple):
    entry: Entry


class Reword(NamedTuple):
    """Give a scalar, or a collection in brackets, another value."""

    entry: Entry
    path: FieldPath
    value: Json


class Add(NamedTuple):
    parent: Entry | None
    """None for the document."""
    before: Entry | None
    """The sibling that is to precede it."""
    following: Entry | None
    """For items, the one that is to follow them."""
    value: Json
    """A mapping of one key, or a list of items."""


Amendment: TypeAlias = Remove | Reword | Add


def says(data: Json, wanted: Json) -> bool:
    """Compare as the API server does, to which a null is no field.

    A key whose entries all stand under conditions has no other way to be empty or absent.
    """
    if isinstance(data, dict) and (isinstance(wanted, dict) or (data and wanted is None)):
        wanted = wanted or {}
        absent = (value for key, value in wanted.items() if key not in data)
        present = (says(value, wanted.get(key)) for key, value in data.items())
        return all(value is None for value in absent) and all(present)
    if isinstance(data, list) and isinstance(wanted, list):
        return len(data) == len(wanted) and all(map(says, data, wanted))
    return same(data, wanted) or (data is None and wanted in ({}, []))


def first_difference(data: Json, wanted: Json) -> FieldPath:
    """Return the deepest path below which `data` first fails to say what is wanted."""
    if type(data) is type(wanted) and isinstance(data, (dict, list)):
        for step, item in data.items() if isinstance(data, dict) else enumerate(data):
            if not says(item, other := value_at(wanted, (step,))):
                return (step, *first_difference(item, other))
    return ()


class Differences:
    def __init__(self, outline: Outline, replaced: Container[Spot]) -> None:
        """The `replaced` entries are removed and added again, rather than reworded."""
        self._outline = outline
        self._replaced = replaced

    def within(self, node: Node, wanted: Json, path: FieldPath = ()) -> Iterator[Amendment]:
        steps = self._in_mapping if isinstance(wanted, dict) else self._in_list
        return steps(node, wanted, path)

    def _in_mapping(self, node: Node, wanted: Json, path: FieldPath) -> Iterator[Amendment]:
        own = {key: entry for key, entry in node.fields.items() if entry.parent is node}
        unwanted = (entry for key, entry in own.items() if key not in wanted)
        yield from (Remove(each) for each in unwanted if each.node.value is not None)
        before: Entry | None = None
        for key, value in wanted.items():
            entry = own.get(key)
            if entry and not self._is_replaced(entry, value):
                yield from self._in_entry(entry, value, (*path, key))
                before = entry
            elif entry:
                yield from (Remove(entry), Add(node.holder, before, None, {key: value}))
            elif not says((node.value or {}).get(key), value) or value in ({}, []):
                yield Add(node.holder, before, None, {key: value})

    def _is_replaced(self, entry: Entry, wanted: Json) -> bool:
        old = entry.node.value
        if says(old, wanted):
            return False
        if self._outline[entry] in self._replaced:
            return True
        return entry.node.is_block_collection and _is_another(old, wanted)

    def _in_list(self, node: Node, wanted: Json, path: FieldPath) -> Iterator[Amendment]:
        entries = node.entries
        for start, end, first, last in _runs(node.value or [], wanted):
            if end - start == last - first:
                for index, item in zip(range(start, end), wanted[first:last], strict=True):
                    yield from self._in_entry(entries[index], item, (*path, index))
                continue
            yield from map(Remove, entries[start:end])
            if first < last:
                following = entries[end] if end < len(entries) else None
                yield Add(
                    node.holder,
                    entries[start - 1] if start else None,
                    following,
                    wanted[first:last],
                )

    def _in_entry(self, entry: Entry, wanted: Json, path: FieldPath) -> Iterator[Amendment]:
        node = entry.node
        if says(node.value, wanted):
            return
        is_open = node.is_block_collection and type(node.value) is type(wanted)
        if is_open or (node.start == node.end and isinstance(wanted, (dict, list))):
            yield from self.within(node, wanted, path)
        else:
            yield Reword(entry, path, wanted)


def _is_another(old: Json, new: Json) -> bool:
    """Tell a collection that is replaced from one that changes."""
    if type(old) is not type(new):
        return True
    if isinstance(old, dict) or (len(old) == len(new) and isinstance(new[0], str)):
        return False
    ours, theirs = ({leaf for _, leaf in leaves(each)} - {None} for each in (old, new))
    return bool(ours) and ours.isdisjoint(theirs)


def _runs(old: list[Json], new: list[Json]) -> Iterator[tuple[int, int, int, int]]:
    """Pair stretches of two lists. The end goes first, so that `-x A` is added, not `A -x`."""
    ours, theirs = list(map(_trait, old)), list(map(_trait, new))
    tail = 0
    while tail < min(len(old), len(new)) and ours[-1 - tail] == theirs[-1 - tail]:
        tail += 1
    ends = len(old) - tail, len(new) - tail
    matcher = SequenceMatcher(None, ours[: ends[0]], theirs[: ends[1]], autojunk=False)
    yield from ((a, b, c, d) for _, a, b, c, d in matcher.get_opcodes())
    yield ends[0], len(old), ends[1], len(new)


def _trait(item: Json) -> str:
    return repr(item.get("name", item) if isinstance(item, dict) else item)
