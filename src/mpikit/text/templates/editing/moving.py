"""Moving and copying entries as whole lines, each with the conditions that it stood under."""

from collections.abc import Iterator
from typing import NamedTuple

from mpikit.model.edit import Move
from mpikit.model.fields import FieldPath, Json, exists, is_within, value_at
from mpikit.text.editing.quoting import spell
from mpikit.text.editing.splices import Splice
from mpikit.text.editing.tree import Entry
from mpikit.text.templates.editing.guards import Guarded, leading_to, under_guards
from mpikit.text.templates.editing.outline import Outline, Spot, VariantView, after_blocks
from mpikit.text.templates.editing.removing import cut, with_emptied_blocks
from mpikit.text.templates.editing.shifting import shifted


class _Trip(NamedTuple):
    source: Spot
    parent: Spot
    """The deepest entry on the way to its target that is there already."""
    keys: tuple[str, ...]
    """The rest of that way."""
    is_local: bool
    """Whether it stands directly in `parent` now."""


def move(outline: Outline) -> list[Splice]:
    """Make the moves that keep lines of text. Whatever else differs is amended afterwards."""
    trips = dict.fromkeys(trip for view in outline.views for trip in _trips(outline, view))
    sources = [trip.source for trip in trips]
    arrivals: dict[tuple[Spot, str], list[_Trip]] = {}
    splices, leaving = [], dict[Spot, None]()
    for trip in trips:
        source = trip.source
        if trip.is_local and len(trip.keys) == 1 and sources.count(source) == 1:
            splices.append(Splice(source.start, source.key_end, _key(outline, trip.keys[0])))
        else:
            arrivals.setdefault((trip.parent, trip.keys[0]), []).append(trip)
            leaving[source] = None
    splices += (cut(outline.template, source) for source in leaving)
    for (parent, _), group in arrivals.items():
        at = _place(outline, parent, group)
        splices.append(Splice(at, at, _written(outline, group, 0, outline.inner_margin(parent))))
    return with_emptied_blocks(outline.template, splices)


def _trips(outline: Outline, view: VariantView) -> Iterator[_Trip]:
    old, tree = view.document.data, view.tree
    moves = [each for each in view.change.moves if _keeps_its_kind(old, view.change.data, each)]
    taken: set[FieldPath] = set()
    for source, target in sorted(moves, key=lambda each: _rank(view.change.data, each.target)):
        depth = next(end for end in range(len(target), -1, -1) if exists(old, target[:end]))
        entry, parent, keys = tree.entry_at(source), tree.entry_at(target[:depth]), target[depth:]
        is_carried = any(
            (other != source and is_within(source, other)) or is_within(target[:depth], other)
            for other, _ in moves
        )
        if is_carried or target in taken or not keys or not all(isinstance(k, str) for k in keys):
            continue
        if entry and entry.key and parent and _takes_lines(parent) and not entry.parent.flow:
            taken.add(target)
            is_local = entry.parent is parent.node
            yield _Trip(outline[entry], outline[parent], tuple(map(str, keys)), is_local)


def _keeps_its_kind(old: Json, new: Json, move: Move) -> bool:
    before, after = value_at(old, move.source), value_at(new, move.target)
    if not exists(old, move.source) or not exists(new, move.target):
        return False
    is_collection = isinstance(before, (dict, list)) or isinstance(after, (dict, list))
    return before is None or type(before) is type(after) or not is_collection


def _takes_lines(entry: Entry) -> bool:
    node = entry.node
    return not entry.parent.flow and (node.is_block_collection or node.start == node.end)


def _rank(data: Json, path: FieldPath) -> list[int]:
    """Order paths as the data does."""
    parents = (value_at(data, path[:end]) for end in range(len(path)))
    pairs = zip(parents, path, strict=True)
    return [step if isinstance(step, int) else list(parent).index(step) for parent, step in pairs]


def _place(outline: Outline, parent: Spot, group: list[_Trip]) -> int:
    """New keys stand where most of their text stood, outside any condition."""
    local = [trip.source for trip in group if trip.is_local and trip.source.has_own_line]
    if not local:
        return parent.end
    largest = max(local, key=lambda source: source.end - source.start)
    if largest.branch is parent.branch:
        return largest.top
    return after_blocks(outline.template, largest.end, parent.branch)


def _written(outline: Outline, trips: list[_Trip], depth: int, margin: int) -> str:
    template, text = outline.template, ""
    for name in dict.fromkeys(trip.keys[depth] for trip in trips):
        key, group = _key(outline, name), [trip for trip in trips if trip.keys[depth] == name]
        if deeper := [trip for trip in group if len(trip.keys) > depth + 1]:
            inner = _written(outline, deeper, depth + 1, margin + len(outline.style.step))
            text += f"{' ' * margin}{key}:\n{inner}"
            continue
        parts = [
            Guarded(
                leading_to(source.branch, parent.branch), shifted(template, source, margin, key)
            )
            for source, parent, *_ in sorted(group, key=lambda trip: trip.source.start)
        ]
        text += under_guards(template, parts, margin)
    return text


def _key(outline: Outline, name: str) -> str:
    return spell(name, outline.style.quote)
