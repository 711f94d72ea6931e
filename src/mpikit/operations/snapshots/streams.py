"""JSON and YAML, read a value at a time: a large cluster's dump would not fit in memory whole."""

import io
import json
import re
from collections.abc import Iterator
from typing import Literal, TypeAlias

import yaml
from yaml.composer import Composer
from yaml.constructor import SafeConstructor
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import Resolver

from mpikit.model.fields import Json

Bracket: TypeAlias = Literal["[", "]", "{", "}"]

_CHUNK = 1 << 20
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()
_EVENTS = {
    "[": yaml.SequenceStartEvent,
    "]": yaml.SequenceEndEvent,
    "{": yaml.MappingStartEvent,
    "}": yaml.MappingEndEvent,
}


class JsonStream:
    """Raises `ValueError` for what is no JSON."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._file = io.TextIOWrapper(stream, "utf-8-sig")
        self._text, self._at, self._line = "", 0, 1

    def documents(self) -> Iterator[None]:
        while self._peek():
            yield

    def skip(self, bracket: Bracket) -> bool:
        is_next = self._peek() == bracket
        self._at += is_next
        return is_next

    def take(self) -> Json:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not self._read_on():
                    self._advance(error.pos)
                    is_cut = error.msg.startswith("Unterminated") or not self._peek()
                    raise ValueError("it was cut off" if is_cut else error.msg) from None
            else:
                if end < len(self._text) or not self._read_on():  # A number may go on.
                    self._advance(end)
                    return value

    @property
    def line(self) -> int:
        self._peek()
        return self._line

    def _peek(self) -> str:
        while True:
            gap = _SEPARATORS.match(self._text, self._at)
            self._advance(gap.end() if gap else self._at)
            if self._at < len(self._text) or not self._read_on():
                return self._text[self._at : self._at + 1]

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_on(self) -> bool:
        """Read at least as much as is left, so that a long value is decoded in linear time."""
        if more := self._file.read(max(_CHUNK, len(self._text) - self._at)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


class YamlStream(Composer, CParser, SafeConstructor, Resolver):
    """libyaml's parser under PyYAML's composer, which can be asked for one value at a time."""

    yaml_constructors = SafeConstructor.yaml_constructors | {  # These two are text, to kubectl.
        f"tag:yaml.org,2002:{tag}": SafeConstructor.construct_yaml_str
        for tag in ("timestamp", "value")
    }

    def __init__(self, stream: io.BufferedReader) -> None:
        CParser.__init__(self, stream)
        for base in (Composer, SafeConstructor, Resolver):
            base.__init__(self)

    def documents(self) -> Iterator[None]:
        self._skip(yaml.StreamStartEvent)
        while self._skip(yaml.DocumentStartEvent):
            yield
            self._skip(yaml.DocumentEndEvent)
            self.anchors.clear()

    def skip(self, bracket: Bracket) -> bool:
        return self._skip(_EVENTS[bracket])

    def take(self) -> Json:
        return self.construct_document(self.compose_node(None, 0))

    @property
    def line(self) -> int:
        event: Json = self.peek_event()
        return int(event.start_mark.line) + 1

    def _skip(self, event: type[yaml.Event]) -> bool:
        return bool(self.check_event(event) and self.get_event())
