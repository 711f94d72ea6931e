"""A schema as a tree that answers one question quickly: is this value right as it stands?

The tree grows as manifests reach into it, so that a run pays only for the fields that it meets.
"""

import re
from functools import cache, cached_property

from mpikit.model.fields import Json, Object
from mpikit.model.quantity import Quantity
from mpikit.model.shape import Shape
from mpikit.schemas.catalog import INTEGER_RANGES, definitions_of, referenced_name, root_of


class Node:
    expected = ""
    """What belongs here, as the end of the sentence "It must be ..."."""
    plain: type | None = None
    """A type whose every value is right, which spares the parent a call."""

    def accepts(self, value: Json) -> bool:
        return type(value) is self.plain

    def blank(self) -> Json:
        """Return what holds the place of a faulty list item, so that indexes stay true."""
        return ""


class Boolean(Node):
    expected = "true or false"
    plain = bool


class Text(Node):
    expected = "a string"
    plain = str


class Enumeration(Node):
    """One of a few words. Unless it is `enforced`, the operator takes other words too."""

    expected = "a string"

    def __init__(self, words: list[str], enforced: bool) -> None:
        self.words = [word for word in words if word]
        self.enforced = enforced
        self._accepted = frozenset(words if enforced else [*words, ""])

    def accepts(self, value: Json) -> bool:
        return isinstance(value, str) and value in self._accepted


class Time(Node):
    expected = "a time such as 2030-01-31T12:00:00Z"

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    def accepts(self, value: Json) -> bool:
        return isinstance(value, str) and re.fullmatch(self._pattern, value) is not None


class Integer(Node):
    expected = "a whole number"

    def __init__(self, bounds: range) -> None:
        self.bounds = bounds

    def accepts(self, value: Json) -> bool:
        return type(value) is int and value in self.bounds

    def blank(self) -> Json:
        return 0


class Port(Integer):
    expected = "a port's number or name"
    plain = str

    def accepts(self, value: Json) -> bool:
        return isinstance(value, str) or super().accepts(value)


class Amount(Node):
    expected = "a quantity such as 2, 500m or 8Gi"

    def __init__(self, takes_fractions: bool) -> None:
        self._takes_fractions = takes_fractions

    def accepts(self, value: Json) -> bool:
        if isinstance(value, float) and not self._takes_fractions:
            return False
        return Quantity.parse_or_none(value) is not None


class Opaque(Node):
    """A mapping whose content is not ours to judge."""

    expected = "a mapping"
    plain = dict

    def blank(self) -> Json:
        return {}


class ListOf(Node):
    expected = "a list"

    def __init__(self, item: Node) -> None:
        self.item = item

    def accepts(self, value: Json) -> bool:
        if not isinstance(value, list):
            return False
        node = self.item
        plain = node.plain
        for item in value:  # noqa: SIM110 - all() with a generator takes twice as long.
            if type(item) is not plain and not node.accepts(item):
                return False
        return True


class MapOf(Node):
    expected = "a mapping"

    def __init__(self, item: Node) -> None:
        self.item = item

    def accepts(self, value: Json) -> bool:
        if not isinstance(value, dict):
            return False
        for key, item in value.items():
            if type(key) is not str or key.startswith("$") or not self.item.accepts(item):
                return False
        return True


class Record(Node):
    """A mapping with known fields. `name` is its definition's, if it has one."""

    expected = "a mapping"

    def __init__(self, name: str, schema: Object, tree: "_Tree") -> None:
        self.name = name
        self.required: list[str] = schema.get("required", [])
        self._schema = schema
        self._tree = tree

    @cached_property
    def fields(self) -> dict[str, Node]:
        return {key: self._tree.node(field) for key, field in self._schema["properties"].items()}

    def accepts(self, value: Json) -> bool:
        if not isinstance(value, dict):
            return False
        fields = self.fields
        for key, item in value.items():
            node = fields.get(key)
            if node is None or (type(item) is not node.plain and not node.accepts(item)):
                return False
        for key in self.required:  # noqa: SIM110
            if key not in value:
                return False
        return True

    def blank(self) -> Json:
        return {}


@cache
def tree_of(shape: Shape, strict: bool) -> Record:
    return Record("MPIJob", root_of(shape), _Tree(definitions_of(shape, strict)))


class _Tree:
    def __init__(self, definitions: Object) -> None:
        self._definitions = definitions
        self._named: dict[str, Node] = {}

    def node(self, schema: Object, name: str = "") -> Node:
        if target := referenced_name(schema):
            if target not in self._named:
                self._named[target] = self.node(self._definitions[target], target)
            return self._named[target]
        if "properties" in schema:
            return Record(name, schema, self)
        if "items" in schema:
            return ListOf(self.node(schema["items"]))
        if "additionalProperties" in schema:
            return MapOf(self.node(schema["additionalProperties"]))
        return _leaf(schema, name)


def _leaf(schema: Object, name: str) -> Node:
    if name == "Quantity":
        return Amount(takes_fractions="number" in schema["type"])
    if name == "Time":
        return Time(schema["pattern"])
    if "format" in schema:
        return (Port if name == "IntOrString" else Integer)(INTEGER_RANGES[schema["format"]])
    if words := schema.get("enum") or schema.get("examples"):
        return Enumeration(words, enforced="enum" in schema)
    return {"string": Text, "boolean": Boolean, "object": Opaque}[schema["type"]]()
