"""From one document's text to its tree, by way of libyaml's events."""

import json
import re
from functools import lru_cache
from typing import Any

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from mpikit.model.fields import Json
from mpikit.text.editing.lines import end_of, next_line
from mpikit.text.editing.tree import Comment, Entry, Node, Tree, merged_nodes
from mpikit.text.file import without_surrogates
from mpikit.text.libyaml import Parser
from mpikit.text.masking import VARIABLES, mask, unmask
from mpikit.text.scalars import as_json_number, key_name, resolve
from mpikit.text.tags import read_tagged

_SPACE = r"(?:\s|#.*)*+"
_COLON = re.compile(rf"{_SPACE}:")
_DASH = re.compile(rf"{_SPACE}-")
_GAP = re.compile(_SPACE)
_PROPERTIES = re.compile(r"[&!][^\s,\[\]{}]*(?:[ \t]+[&!][^\s,\[\]{}]*)?")
_BLOCK_HEADER = re.compile(r"[|>][-+0-9]*")
_COMMENT = re.compile(r"#.*")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_resolve = lru_cache(maxsize=1024)(resolve)  # Most plain scalars are the same few keys.


def parse(text: str) -> Tree:
    """Parse a document that ends in a line break. Raises `yaml.YAMLError`."""
    if _is_json(text):  # libyaml refuses some of JSON's strings, so it is shown none of them.
        blanked = _JSON_STRING.sub(lambda string: f'"{"x" * (len(string[0]) - 2)}"', text)
        return _JsonBuilder(text, blanked).tree()._replace(is_json=True)
    readable = text if text.isascii() else without_surrogates(text)
    try:
        return _Builder(text, readable).tree()
    except yaml.YAMLError:
        return _MaskedBuilder(text, mask(readable, VARIABLES)).tree()


def comments_in(text: str, spans: list[tuple[int, int]]) -> list[Comment]:
    """Return the comments in stretches of text where no scalar holds a `#`."""
    matches = (match for span in spans for match in _COMMENT.finditer(text, *span))
    return [Comment(match.start(), match[0].rstrip()) for match in matches]


def _is_json(text: str) -> bool:
    try:
        return text.startswith(("{", "[")) and json.loads(text) is not None
    except ValueError:
        return False


class _Builder:
    def __init__(self, text: str, readable: str) -> None:
        self.text = text
        self.next_event = Parser(readable).get_event
        self.anchors: dict[str, Node] = {}
        self.collections: list[Node] = []
        self.scalars_with_hash: list[Node] = []

    def tree(self) -> Tree:
        self.next_event()
        self.next_event()
        root = self._node(self.next_event(), 0)
        return Tree(self.text, root, self._comments(), self.collections)

    def value_of(self, event: Any) -> Json:
        if event.tag:
            return read_tagged(event.tag, event.value, 0, 0)
        return event.value if event.style else _resolve(event.value)

    def _node(self, event: Any, mark: int) -> Node:
        """Build the node that `event` opens, in the entry whose `:` or `-` ends at `mark`."""
        node = Node(event.start_mark.index, event.end_mark.index)
        if type(event) is AliasEvent:
            node.anchored, node.tangled = self.anchors[str(event.anchor)], True
            node.value = node.target.value
            return node
        if event.anchor or event.tag:
            mark = self._read_properties(node, event)
        if type(event) is ScalarEvent:
            self._read_scalar(node, event)
            return node
        node.flow = bool(event.flow_style)
        read = self._read_mapping if type(event) is MappingStartEvent else self._read_list
        closing = read(node)
        node.end = closing.end_mark.index if node.flow else node.entries[-1].node.end
        node.head_end = node.end if node.flow else mark
        if node.entries:
            self.collections.append(node)
        return node

    def _read_properties(self, node: Node, event: Any) -> int:
        end = end_of(_PROPERTIES, self.text, node.start)
        words = self.text[node.start : end].split()
        node.tag = next((word for word in words if word.startswith("!")), "")
        node.start = min(end_of(_GAP, self.text, end), max(node.end, end))
        if event.anchor:
            node.anchor, node.tangled = event.anchor, True
            self.anchors[event.anchor] = node
        return end

    def _read_scalar(self, node: Node, event: Any) -> None:
        value = self.value_of(event)
        node.value = as_json_number(value) if type(value) is float else value
        if self.text.find("#", node.start, node.end) >= 0:
            self.scalars_with_hash.append(node)
        if event.style:
            node.quote = event.style
            if node.is_block_scalar:
                node.head_end = end_of(_BLOCK_HEADER, self.text, node.start)
                node.end = self._end_of_block_scalar(node, event.value)

    def _end_of_block_scalar(self, node: Node, value: str) -> int:
        """libyaml counts the blank lines below, which are content only after `|+`."""
        if "+" in self.text[node.start : node.head_end]:
            return node.end - 1
        end = node.start + len(self.text[node.start : node.end].rstrip())
        content = value.rstrip("\n")
        for _ in range(content.count("\n", len(content.rstrip())) + 1):
            end = next_line(self.text, end)
        return end - 1

    def _read_list(self, node: Node) -> Any:
        node.value, position = [], node.start
        while type(event := self.next_event()) is not SequenceEndEvent:
            if node.flow:
                start = mark = event.start_mark.index
            else:
                mark = end_of(_DASH, self.text, position)
                start = mark - 1
            item = self._add(node, None, start, mark, event).node
            node.value.append(item.value)
            position = item.end
        return event

    def _read_mapping(self, node: Node) -> Any:
        text = self.text
        fields: dict[str, Entry] = {}
        while type(event := self.next_event()) is not MappingEndEvent:
            start, end = event.start_mark.index, event.end_mark.index
            is_ordinary = not event.anchor and text.find("#", start, end) < 0
            key = self.value_of(event) if is_ordinary else self._node(event, 0).value
            name = key if type(key) is str else key_name(key) or ""
            mark = end + 1 if text[end] == ":" else end_of(_COLON, text, end)
            entry = self._add(node, name, start, mark, self.next_event())
            if event.anchor:
                node.tangled = True
            else:
                entry.key_end = end
            if name == "<<" and text[start] == "<":
                entry.merges = True
                for merged in reversed(merged_nodes(entry)):
                    fields |= merged.target.fields
            else:
                fields[name] = entry
        node.fields, node.value = fields, {name: entry.node.value for name, entry in fields.items()}
        return event

    def _add(self, parent: Node, key: str | None, start: int, mark: int, event: Any) -> Entry:
        node = self._node(event, mark)
        node.holder = entry = Entry(parent, key, start, mark, node)
        parent.entries.append(entry)
        if node.tangled:
            parent.tangled = True
        return entry

    def _comments(self) -> list[Comment]:
        """Outside the scalars, every `#` starts a comment."""
        text, gaps, position = self.text, [], 0
        for node in self.scalars_with_hash:
            end = next_line(text, node.start) if node.is_block_scalar else node.start
            gaps.append((position, end))
            position = node.end
        return comments_in(text, [*gaps, (position, len(text))])


class _MaskedBuilder(_Builder):
    def value_of(self, event: Any) -> Json:
        value = super().value_of(event)
        return unmask(value) if isinstance(value, str) else value


class _JsonBuilder(_Builder):
    def value_of(self, event: Any) -> Json:
        value = json.loads(self.text[event.start_mark.index : event.end_mark.index])
        return without_surrogates(value) if type(value) is str and not value.isascii() else value
