"""From the old tree and a change to a draft of the new document."""

from collections.abc import Iterable, Iterator
from functools import partial

from mpikit.model.edit import Change
from mpikit.model.fields import FieldPath, Json, Object, same
from mpikit.text.editing.anchors import Anchors
from mpikit.text.editing.draft import Draft
from mpikit.text.editing.matching import match_items
from mpikit.text.editing.ordering import in_natural_order
from mpikit.text.editing.origins import Origins
from mpikit.text.editing.tree import Entry, Node, Tree, merged_nodes


def plan(tree: Tree, change: Change, hosts: Iterable[Entry], *, afresh: bool) -> Draft:
    """Draft the new document. Laid out `afresh`, it copies no text and keeps no anchor.

    `hosts` may be given comments, so the collections that hold them are not copied whole.
    """
    planner = _Planner(Origins(tree, change), {entry.parent for entry in hosts}, afresh)
    root = Draft(None, change.data)
    planner.fill(root, tree.root, (), in_flow=tree.is_json)
    planner.anchors.keep_unused()
    return root


class _Planner:
    def __init__(self, origins: Origins, opened: set[Node], afresh: bool) -> None:
        self.origins = origins
        self.opened = opened
        self.afresh = afresh
        self.anchors = Anchors()

    def fill(self, draft: Draft, old: Node | None, path: FieldPath, in_flow: bool) -> None:
        """Decide how the draft's value is written, given the node that held it before."""
        if old and old.anchored:
            if self._keep_alias(draft, old):
                return
            old = old.target
        draft.flow = in_flow
        if old and not self.afresh:
            self._continue(draft, old)
        if not draft.unchanged and isinstance(draft.value, (dict, list)):
            alike = old if old and isinstance(old.value, type(draft.value)) else None
            self._fill_children(draft, alike, path)
        if old and old.anchor and not self.afresh:
            self.anchors.offer(old, draft)

    def _keep_alias(self, draft: Draft, alias: Node) -> bool:
        copy = self.anchors.find(alias.target, lambda value: same(value, draft.value))
        if copy:
            self.anchors.bind(alias.target, copy)
            draft.node, draft.alias = alias, alias.target.anchor
        return copy is not None

    def _continue(self, draft: Draft, old: Node) -> None:
        draft.node = old
        if old.is_block_collection:
            can_copy = draft.is_at_home and draft.owns_comments and not draft.flow
            can_copy &= old not in self.opened
        else:
            can_copy = True
            draft.flow |= bool(old.entries) and isinstance(draft.value, type(old.value))
        draft.unchanged = (
            can_copy and not (old.entries and old.tangled) and same(old.value, draft.value)
        )

    def _fill_children(self, draft: Draft, old: Node | None, path: FieldPath) -> None:
        """Fill the children in the order of the new text, which decides what aliases can name."""
        if isinstance(draft.value, list):
            for index, item in enumerate(self._items(draft.value, old, path)):
                self._add(draft, item, (*path, index))
            return
        merged: Object = {}
        for field in self._fields(draft, old, path):
            key, entry = field.key or "", field.entry
            if entry and entry.merges:
                merged |= self._add_merge(draft, field, entry)
            elif not (key in merged and _is_inherited(field, old, merged[key])):
                self._add(draft, field, (*path, key))

    def _add(self, parent: Draft, child: Draft, path: FieldPath) -> None:
        child.parent = parent
        child.owns_comments &= not self.afresh
        self.fill(child, child.entry.node if child.entry else None, path, parent.flow)
        parent.children.append(child)

    def _add_merge(self, parent: Draft, merge: Draft, entry: Entry) -> Object:
        """Keep a `<<` entry unless it would bring in a key that must go. Return what it brings."""
        values = []
        for node in merged_nodes(entry):
            suits = partial(_has_only, parent.value.keys() & node.value.keys())
            kept = self.anchors.find(node.anchored, suits) if node.anchored else node
            if kept is None or not suits(kept.value):
                return {}
            values.append(kept.value)
        merge.value = values if isinstance(entry.node.value, list) else values[0]
        self._add(parent, merge, ("<<",))
        return {key: item for value in reversed(values) for key, item in value.items()}

    def _items(self, values: list[Json], old: Node | None, path: FieldPath) -> list[Draft]:
        items = [self._moved(None, value, (*path, index)) for index, value in enumerate(values)]
        if old is None:
            return items
        known = {
            index: item.entry.index
            for index, item in enumerate(items)
            if item.entry and item.entry.parent is old
        }
        for index, place in match_items(old.value, values, known).items():
            if index in known or items[index].entry is None:
                items[index] = Draft(None, values[index], old.entries[place], place)
        return items

    def _fields(self, parent: Draft, old: Node | None, path: FieldPath) -> list[Draft]:
        if old is None:
            return [self._moved(key, value, (*path, key)) for key, value in parent.value.items()]
        fields = [self._field(key, value, old, (*path, key)) for key, value in parent.value.items()]
        if not self.afresh:
            fields = [*_entries_without_a_field(old, parent.value), *fields]
        # A new key before the first of `- name: x` would change that line too.
        return in_natural_order(fields, first_free=int(parent.key is None and bool(path)))

    def _field(self, key: str, value: Json, old: Node, path: FieldPath) -> Draft:
        entry = old.fields.get(key)
        if entry and entry.parent is old and self.origins.entries.get(path, entry) is entry:
            return Draft(key, value, entry, entry.index)
        draft = self._moved(key, value, path)
        if entry is None:
            draft.place = self.origins.place_in(old, path)
        elif entry.parent is not old:
            draft.place = max(merge.index for merge in old.entries if merge.merges)
            draft.entry = draft.entry or entry
        else:
            draft.place = entry.index
        return draft

    def _moved(self, key: str | None, value: Json, path: FieldPath) -> Draft:
        draft = Draft(key, value, self.origins.entries.get(path))
        draft.owns_comments &= path not in self.origins.copies
        return draft


def _has_only(keys: set[str], value: Json) -> bool:
    return isinstance(value, dict) and value.keys() <= keys


def _is_inherited(field: Draft, old: Node | None, merged: Json) -> bool:
    was_written = old is not None and old.fields[field.key or ""].parent is old
    return not was_written and same(field.value, merged)


def _entries_without_a_field(old: Node, wanted: Object) -> Iterator[Draft]:
    """Draft the `<<` entries, and those that a later one overrides, if that key stays."""
    for entry in old.entries:
        key = entry.key or ""
        if old.fields.get(key) is entry:
            continue
        if entry.merges or key in wanted:
            yield Draft(key, entry.node.value, entry, entry.index)
