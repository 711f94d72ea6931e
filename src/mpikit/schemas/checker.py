"""Holds a manifest to its shape's schema, and keeps the part of it that later layers may trust.

Bounds and exclusions that the schemas state (`minimum`, `maximum`, `not`) are the operators'
rules. `conversion.validate` applies those, and can say what the operator would do.
"""

from typing import NamedTuple

from mpikit.model.fields import FieldPath, Json, Object, Paths
from mpikit.model.finding import Finding, Severity
from mpikit.model.formulas import Fact, is_surely
from mpikit.model.placeholder import has_hole, has_placeholder, is_only_placeholders
from mpikit.model.settings import V1Operator
from mpikit.model.shape import Shape
from mpikit.schemas.catalog import has_strict_crd
from mpikit.schemas.nodes import Boolean, Integer, ListOf, MapOf, Node, Opaque, Record, tree_of

_DIRECTIVES = ("$patch", "$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/")
_BLOCKS = (Record, MapOf, ListOf, Opaque)
_DROPPED: Json = object()
_MOST_GUESSES = 200  # What a stray field was meant to be takes a search of the schema.


class Checked(NamedTuple):
    findings: list[Finding]
    sound: Object
    """The manifest less every null, unknown and wrongly typed field; the same object if it has
    none. A faulty list item leaves a blank one behind, and a placeholder stays where it is."""
    doubtful: tuple[FieldPath, ...] = ()
    """Fields that were removed or are missing, and those that a stray field was meant for."""


def check(
    manifest: Object,
    shape: Shape,
    partial: bool = False,
    placeholders: bool = True,
    v1_operator: V1Operator | None = None,
) -> Checked:
    """Find every field that the schema refuses. A `partial` manifest is a patch."""
    root = tree_of(shape, has_strict_crd(shape, v1_operator))
    if root.accepts(manifest):
        return Checked([], manifest)
    return _Walk(manifest, shape, root, partial, placeholders).run()


def without_placeholder_blocks(sound: Object, shape: Shape) -> Object:
    """Return `sound` less each placeholder that stands for a whole mapping or list."""
    stripped: Object = _without_blocks(sound, tree_of(shape, strict=False))
    return stripped


def _without_blocks(value: Json, node: Node | None) -> Json:
    if isinstance(value, dict) and isinstance(node, Record):
        fields = ((key, _without_blocks(item, node.fields.get(key))) for key, item in value.items())
        return {key: item for key, item in fields if item is not _DROPPED}
    if isinstance(value, list) and isinstance(node, ListOf):
        items = (_without_blocks(item, node.item) for item in value)
        return [node.item.blank() if item is _DROPPED else item for item in items]
    return _DROPPED if isinstance(node, _BLOCKS) and isinstance(value, str) else value


def _may_become_right(value: Json, node: Node) -> bool:
    """Tell `env: ${ENV}` from `command: mpirun -np ${N}`, which no substitution makes a list."""
    if not has_placeholder(value):
        return False
    if is_surely(value, Fact.STRING) and type(node) in (Boolean, Integer, Record, MapOf, ListOf):
        return False
    return not isinstance(node, _BLOCKS) or is_only_placeholders(value)


class _Walk:
    """The slow way through a manifest, which enters only what is not right as it stands."""

    def __init__(
        self, manifest: Object, shape: Shape, root: Record, partial: bool, placeholders: bool
    ) -> None:
        self._manifest = manifest
        self._shape = shape
        self._root = root
        self._partial = partial
        self._placeholders = placeholders
        self._findings: list[Finding] = []
        self._doubtful: list[FieldPath] = []
        self._missing: list[tuple[FieldPath, Node]] = []

    def run(self) -> Checked:
        sound = self._sound(self._manifest, self._root, ())
        explained = Paths(self._doubtful)
        for path, node in self._missing:
            if not (explained.any_within(path) or path[:-1] in explained):
                from mpikit.schemas.values import missing_field

                self._findings.append(missing_field(self._manifest, node, path))
            self._doubtful.append(path)
        return Checked(self._findings, {} if sound is _DROPPED else sound, tuple(self._doubtful))

    def _sound(self, value: Json, node: Node, path: FieldPath) -> Json:
        if node.accepts(value):
            return value
        if isinstance(value, dict) and isinstance(node, (Record, MapOf)):
            return self._mapping(value, node, path)
        if isinstance(value, list) and isinstance(node, ListOf):
            items = [self._item(item, node.item, (*path, at)) for at, item in enumerate(value)]
            return value if all(a is b for a, b in zip(items, value, strict=True)) else items
        if isinstance(value, float) and value.is_integer() and node.accepts(int(value)):
            return int(value)
        if self._placeholders and _may_become_right(value, node):
            return value

        from mpikit.schemas.values import wrong_value

        finding = wrong_value(value, node, path)
        self._findings.append(finding)
        if finding.severity is not Severity.ERROR:
            return value
        self._doubtful.append(path)
        return _DROPPED

    def _item(self, item: Json, node: Node, path: FieldPath) -> Json:
        if self._partial and isinstance(item, dict) and "$patch" in item and len(item) == 1:
            self._doubtful.append(path)
            return node.blank()
        sound = self._sound(item, node, path)
        return node.blank() if sound is _DROPPED else sound

    def _mapping(self, mapping: Object, node: Record | MapOf, path: FieldPath) -> Object:
        kept: Object = {}
        for key, value in mapping.items():
            child = node.fields.get(key) if isinstance(node, Record) else node.item
            if child is None or not isinstance(key, str) or key.startswith(_DIRECTIVES):
                sound = self._stray(value, node, (*path, str(key)))
            else:
                sound = _DROPPED if value is None else self._sound(value, child, (*path, key))
            if sound is not _DROPPED:
                kept[key] = sound
        if isinstance(node, Record) and not self._partial and not any(map(has_hole, mapping)):
            absent = (key for key in node.required if mapping.get(key) is None)
            self._missing += [((*path, key), node.fields[key]) for key in absent]
        is_same = len(kept) == len(mapping) and all(kept[key] is mapping[key] for key in kept)
        return mapping if is_same else kept

    def _stray(self, value: Json, parent: Node, path: FieldPath) -> Json:
        key = str(path[-1])
        is_directive = key.startswith(_DIRECTIVES)
        if is_directive and self._partial:
            return _DROPPED
        if not is_directive and self._placeholders and has_placeholder(key):
            # It may turn into any field of its parent. A hole leaves those that are written be.
            self._doubtful.append(path if has_hole(key) else path[:-1])
            return value

        from mpikit.schemas.unknown import non_string_key, patch_directive, unknown_field

        if is_directive:
            self._findings.append(patch_directive(path))
        elif not isinstance(parent, Record):
            self._findings.append(non_string_key(path))
        else:
            guesses = len(self._findings) < _MOST_GUESSES
            finding, meant = unknown_field(
                self._manifest, self._shape, parent, path, value, guesses
            )
            self._findings.append(finding)
            self._doubtful += meant
        self._doubtful.append(path)
        return _DROPPED
