"""The reference reader: libyaml's events, built into the data that kubectl would send."""

import math
import re
from typing import Any, NamedTuple

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from mpikit.model.fields import FieldPath, Json
from mpikit.model.finding import Severity
from mpikit.text import faults, limits, scalars
from mpikit.text.faults import MERGE_OVERRIDES_KEY, Fault, invalid
from mpikit.text.masking import unmask
from mpikit.text.parsed import Parsed
from mpikit.text.positions import Extent
from mpikit.text.size import most_yaml_values
from mpikit.text.syntax_errors import explain, question_mark_in_flow, refuse_escaped_slash
from mpikit.text.tags import read_tagged

# PyYAML built without libyaml still works, only slower.
Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Node(NamedTuple):
    value: Json
    start: int
    end: int
    children: Any = None
    """By key or index: the entry's key as a start and an end, and its node."""


class _Anchored(NamedTuple):
    node: _Node
    values: int
    characters: int
    height: int


def parse_yaml(text: str, masked: bool = False) -> Parsed:
    """Read the first document of `text`. Raises ParseError."""
    try:
        return _Builder(text, masked).document()
    except yaml.YAMLError as error:
        raise explain(error, text) from None


def syntax_fault(text: str) -> Fault | None:
    """Return why `text` is not YAML at all, whatever kubectl would make of it."""
    depth = 0
    try:
        for event in iter(Parser(text).get_event, None):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.MAX_DEPTH:
                return faults.too_deep(event.start_mark.index).fault
    except yaml.YAMLError as error:
        return explain(error, text).fault
    return None


class _Builder:
    def __init__(self, text: str, masked: bool) -> None:
        self._masked = masked
        self._text = text
        self._next = Parser(text).get_event
        self._anchors: dict[str, _Anchored | None] = {}
        self._warnings: list[Fault] = []
        self._path: list[str | int] = []
        self._in_flow = False
        self._deepest = 0
        self._values = 0
        self._most_values = most_yaml_values(text)
        self._characters = 0
        self._aliased_values = 0
        self._aliased_characters = 0

    def document(self) -> Parsed:
        self._next()
        if isinstance(self._next(), yaml.StreamEndEvent):
            root = _Node(None, 0, 0)
        else:
            root = self._node(self._next())
            self._end_of_document()

        def extents(path: FieldPath) -> Extent:
            key_start, key_end, node = 0, 0, root
            for step in path:
                key_start, key_end, node = node.children[step]
            return Extent(key_start, key_end, node.start, node.end)

        return Parsed(root.value, extents, tuple(self._warnings))

    def _end_of_document(self) -> None:
        """kubectl splits a file at `---` and reads only the first document of each part."""
        end = self._next().end_mark.index
        for line in re.compile(r"\S[^\r\n]*").finditer(self._text, end):
            if not line[0].startswith(("#", "...", "---")):
                self._warnings.append(faults.dropped_document(*line.span()))
                return

    def _node(self, event: Any) -> _Node:
        self._values += 1
        if self._values > self._most_values:
            raise faults.too_many_values(self._most_values, event.start_mark.index)
        if type(event) is AliasEvent:
            return self._alias(event)
        return self._anchored(event) if event.anchor else self._content(event)

    def _content(self, event: Any) -> _Node:
        start, end = event.start_mark.index, event.end_mark.index
        if type(event) is ScalarEvent:
            value = self._scalar(event)
            if type(value) is float:
                if not math.isfinite(value):
                    message = f"`{event.value}` reads as a number that JSON cannot hold"
                    raise invalid(message, "put it in quotes", start, end)
                value = scalars.as_json_number(value)
            return _Node(value, start, end)
        self._reach(len(self._path) + 1, start)
        self._path.append(0)
        read = self._mapping if type(event) is MappingStartEvent else self._sequence
        outside, self._in_flow = self._in_flow, event.flow_style
        data, children, closing = read()
        self._in_flow = outside
        self._path.pop()
        return _Node(data, start, closing.end_mark.index if event.flow_style else start, children)

    def _scalar(self, event: Any) -> scalars.Scalar:
        text: str = event.value
        start, end = event.start_mark.index, event.end_mark.index
        self._characters += len(text)
        if event.style == '"' and "/" in text:
            refuse_escaped_slash(self._text, start, end)
        elif self._in_flow and not event.style and "?" in text:
            raise question_mark_in_flow(start, end)
        if self._masked:
            text = unmask(text)
        try:
            if event.tag:
                return read_tagged(event.tag, text, start, end)
            return text if event.style else scalars.resolve(text)
        except OverflowError:
            raise faults.too_long_a_number(start) from None

    def _sequence(self) -> tuple[Json, Any, Any]:
        items: list[Json] = []
        children = []
        while type(event := self._next()) is not SequenceEndEvent:
            if len(items) == limits.MAX_ENTRIES:
                raise faults.too_many_entries(event.start_mark.index)
            self._path[-1] = len(items)
            node = self._node(event)
            items.append(node.value)
            children.append((0, 0, node))
        return items, children, event

    def _mapping(self) -> tuple[Json, Any, Any]:
        children: dict[str, tuple[int, int, _Node]] = {}
        written: set[str] = set()
        entries = 0
        while type(event := self._next()) is not MappingEndEvent:
            start, end = event.start_mark.index, event.end_mark.index
            if (entries := entries + 1) > limits.MAX_ENTRIES:
                raise faults.too_many_entries(start)
            key = self._path[-1] = self._key(event)
            value = self._next()
            if key == "<<" and type(event) is ScalarEvent and event.implicit[0]:
                self._merge(value, children, written, start)
                continue
            if key in written and len(self._warnings) < limits.MAX_FAULTS:
                self._warnings.append(faults.duplicate_key(tuple(self._path), start, end))
            written.add(key)
            children[key] = (start, end, self._node(value))
        return {key: child[2].value for key, child in children.items()}, children, event

    def _key(self, event: Any) -> str:
        start = event.start_mark.index
        value: Json
        if type(event) is ScalarEvent and not event.anchor:
            value = self._scalar(event)
        elif type(event) in (ScalarEvent, AliasEvent):
            value = self._node(event).value
        else:
            value = []
        if isinstance(value, dict | list):
            hint = "put a value that starts with `{` or `[` in quotes"
            raise invalid("a mapping or a list cannot be a key", hint, start)
        name = scalars.key_name(value)
        if name is None:
            message = "this key is empty, null or too large a number"
            raise invalid(message, "put it in quotes", start, event.end_mark.index)
        return name

    def _merge(self, event: Any, children: dict[str, Any], written: set[str], at: int) -> None:
        node = self._node(event)
        listed = isinstance(node.value, list) and type(event) is not AliasEvent
        sources = [child[2] for child in node.children] if listed else [node]
        if not all(isinstance(source.value, dict) for source in sources):
            hint = "write `<<: *name` or `<<: [*one, *other]`, where each names a mapping"
            raise invalid("`<<` can merge only mappings", hint, at, at + 2)
        merged = {key: child for each in reversed(sources) for key, child in each.children.items()}
        for key in [key for key in merged if key in written]:
            written.remove(key)
            start, end, own = children[key]
            if own.value != merged[key][2].value:
                message = f"kubectl replaces `{key}` with the value that the later `<<` brings"
                hint = "move `<<` to the top of the mapping"
                path = (*self._path[:-1], key)
                fault = Fault(MERGE_OVERRIDES_KEY, message, hint, start, end, Severity.WARNING)
                self._warnings.append(fault._replace(path=path))
        children.update(merged)

    def _anchored(self, event: Any) -> _Node:
        self._anchors[event.anchor] = None
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = len(self._path)
        node = self._content(event)
        if self._anchors[event.anchor] is None:  # A later anchor of this name, inside, wins.
            self._anchors[event.anchor] = _Anchored(
                node,
                self._values - values + 1,
                self._characters - characters,
                self._deepest - len(self._path),
            )
        self._deepest = max(deepest, self._deepest)
        return node

    def _alias(self, event: Any) -> _Node:
        name, start, end = event.anchor, event.start_mark.index, event.end_mark.index
        if name not in self._anchors:
            hint = f"put `&{name}` earlier in the same document, or quote the value"
            raise invalid(f"`*{name}` names no anchor", hint, start, end)
        anchored = self._anchors[name]
        if anchored is None:
            message = f"`*{name}` stands inside its own anchor"
            raise invalid(message, "write the value out", start, end)
        self._reach(len(self._path) + anchored.height, start)
        self._values += anchored.values
        self._characters += anchored.characters
        self._aliased_values += anchored.values
        self._aliased_characters += anchored.characters
        if _aliased_too_much(self._aliased_values, self._aliased_characters, self._values):
            message = "the document's aliases expand too far"
            raise faults.past_limit(message, "use fewer aliases inside anchors", start)
        return anchored.node._replace(start=start, end=end)

    def _reach(self, depth: int, at: int) -> None:
        if depth > self._deepest:
            if depth > limits.MAX_DEPTH:
                raise faults.too_deep(at)
            self._deepest = depth


def _aliased_too_much(aliased: int, characters: int, values: int) -> bool:
    """kubectl itself refuses a document that is more than 99% aliases."""
    return (
        aliased > limits.MAX_ALIASED_VALUES
        or characters > limits.MAX_ALIASED_CHARACTERS
        or (values > 1000 and aliased > 0.99 * values)
    )
