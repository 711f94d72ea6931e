"""A quick reader for the plain block style in which nearly all manifests are written.

It spares a run the import of PyYAML, and finds positions without a second parse. It never
judges: at anything unusual or wrong it gives up, and libyaml reads the document instead.
A differential test holds the two to the same data and the same positions.
"""

from functools import lru_cache
from itertools import accumulate
from typing import TypeAlias

from mpikit.model.fields import FieldPath, Json, Object
from mpikit.text import limits
from mpikit.text.parsed import Parsed
from mpikit.text.positions import Extent
from mpikit.text.quick_values import (
    UnusualError,
    item_spans,
    read_bare,
    read_block,
    read_enclosed,
)
from mpikit.text.scalars import needs_quotes
from mpikit.text.size import most_yaml_values

_Row: TypeAlias = tuple[int, int, str | None, Json, int, int]
"""A line's indent, its column after any `- `, its key, its value, and that value's columns."""

_BELOW = object()
"""Stands for the value of a line that ends with its key."""
_LATER = object()
"""Stands for a value that the line alone cannot give, or that documents must not share."""
_MAX_KEY_LENGTH = 256
_USUAL_BYTES = b"\n" + bytes(range(32, 127))


def parse_quickly(text: str) -> Parsed | None:
    """Read a document that ends in a newline, or return None."""
    if not _is_printable(text) or "\n..." in text:
        return None
    if len(text) > (most := most_yaml_values(text)) and _most_values(text) > most:
        return None
    reader = _Reader(text)
    try:
        return Parsed(reader.read() or None, reader.extent)
    except UnusualError:
        return None


def _is_printable(text: str) -> bool:
    """Allow line breaks. Dropping the usual characters as bytes is five times faster."""
    rest = text.encode(errors="surrogatepass").translate(None, _USUAL_BYTES)
    return rest.decode(errors="surrogatepass").isprintable()


def _most_values(text: str) -> int:
    return 1 + sum(text.count(sign) for sign in (":", "- ", ",", "["))


@lru_cache(maxsize=8192)
def _row(line: str) -> _Row | None:
    """Take a line apart, or return None if it is blank. Most lines recur from file to file."""
    rest = line.lstrip()
    if not rest or rest[0] == "#":
        return None
    indent = len(line) - len(rest)
    if rest.startswith("- "):
        rest = rest[2:].lstrip()
    column = len(line) - len(rest)
    key, colon, after = (rest + " ").partition(": ")
    if not colon or len(key) > _MAX_KEY_LENGTH or needs_quotes(key):
        return _with_value(indent, column, None, rest, column)
    value = after[:-1].lstrip()
    if not value or value[0] == "#":
        return indent, column, key, _BELOW, 0, 0
    return _with_value(indent, column, key, value, len(line) - len(value))


def _with_value(indent: int, column: int, key: str | None, written: str, start: int) -> _Row:
    try:
        if written[:1] in ("'", '"'):
            value, length = read_enclosed(written + "\n", 0)
            return indent, column, key, value, start, start + length
        written = written.partition(" #")[0].rstrip()
        value = read_bare(written) if written else _LATER
    except UnusualError:
        value = _LATER
    return indent, column, key, value, start, start + len(written)


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = text.split("\n")[:-1]
        self._rows = list(map(_row, self._lines))
        self._ends: dict[int, int] = {}
        """By line, where a value ends that its row does not hold."""
        self._items: dict[int, list[int]] = {}
        self._lengths: list[int] = []
        """By line, the length of those before it, without their breaks."""

    def read(self) -> Object:
        """Build the data. This loop is the hottest code of a large run."""
        root: Object = {}
        container: Json = root
        level, outer = 0, []
        value = key = None
        last = -1
        for number, row in enumerate(self._rows):
            if row is None:
                continue
            indent = row[0]
            is_item = row[1] > indent
            if value is _BELOW:
                container[key] = None
                if indent > level or (is_item and indent == level):
                    outer.append((level, container))
                    container[key] = [] if is_item else {}
                    level, container = indent, container[key]
            elif indent > level:
                container[-1 if key is None else key] = self._continued(last, level)
                continue
            while indent < level or (not is_item and type(container) is list):
                level, container = outer.pop()
            _, column, key, value, _, _ = row
            if indent != level or is_item != (type(container) is list):
                raise UnusualError
            if is_item and key is not None:
                outer.append((level, container))
                container.append({})
                level, container = column, container[-1]
            if value is _LATER:
                value = self._later(number, row, level)
            _put(container, key, value, len(outer))
            last = number
        if value is _BELOW:
            container[key] = None
        return root

    def _later(self, number: int, row: _Row, level: int) -> Json:
        *_, start, end = row
        written = self._lines[number][start:end]
        if written[:1] in ("|", ">"):
            value, after = read_block(written, self._lines, number + 1, level)
            self._finish(number, after, self._start(after))
        else:
            start += self._start(number)
            value, end = read_enclosed(self._text, start)
            self._finish(number, number + 1 + self._text.count("\n", start, end), end)
        return value

    def _continued(self, number: int, level: int) -> Json:
        """Read the unquoted scalar that starts on line `number` and goes on below it."""
        row = self._rows[number] if number >= 0 and number not in self._ends else None
        if row is None:
            raise UnusualError
        last = number
        for below in range(number + 1, len(self._rows)):
            if other := self._rows[below]:
                if other[0] <= level:
                    break
                last = below
        start, end = self._start(number) + row[4], self._start(last + 1)
        written = self._text[start:end].rstrip()
        self._finish(number, last + 1, start + len(written))
        return read_bare(written)

    def _finish(self, number: int, after: int, end: int) -> None:
        self._rows[number + 1 : after] = [None] * (after - number - 1)
        self._ends[number] = end

    def _start(self, number: int) -> int:
        """Return the offset of a line."""
        if not self._lengths:
            self._lengths += accumulate(map(len, self._lines), initial=0)
        return self._lengths[number] + number

    def extent(self, path: FieldPath) -> Extent:
        number, row = self._next_row(0)
        if not path:
            return Extent(0, 0, self._start(number), self._start(number))
        for step in path[:-1]:
            number, row = self._entry(number, row, step)
            if isinstance(step, int) and row[2] is not None:
                continue
            if row[3] is not _BELOW:
                spans = list(item_spans(self._text, self._start(number) + row[4]))
                return Extent(0, 0, *spans[int(path[-1])])
            number, row = self._next_row(number + 1)
        return self._extent_of(*self._entry(number, row, path[-1]), path[-1])

    def _extent_of(self, number: int, row: _Row, step: str | int) -> Extent:
        offset = self._start(number)
        column = offset + row[1]
        if isinstance(step, int) and row[2] is not None:
            return Extent(0, 0, column, column)
        key = (column, column + len(step)) if isinstance(step, str) else (0, 0)
        if row[3] is _BELOW:
            return Extent(*key, key[1], key[1])
        return Extent(*key, offset + row[4], self._ends.get(number, offset + row[5]))

    def _entry(self, number: int, first: _Row, step: str | int) -> tuple[int, _Row]:
        """Find a key or an item of the collection that begins with the row `first`."""
        if isinstance(step, int):
            return self._next_row(self._item_lines(number, first[0])[step])
        rows, column = self._rows, first[1]
        while not ((row := rows[number]) and row[2] == step and row[1] == column):
            number += 1
        return number, row

    def _next_row(self, number: int) -> tuple[int, _Row]:
        for each in range(number, len(self._rows)):
            if row := self._rows[each]:
                return each, row
        return 0, (0, 0, None, None, 0, 0)

    def _item_lines(self, first: int, indent: int) -> list[int]:
        if first not in self._items:
            lines = self._items[first] = []
            for number in range(first, len(self._rows)):
                if (row := self._rows[number]) and row[0] <= indent:
                    if row[0] < indent or row[1] == indent:
                        break
                    lines.append(number)
        return self._items[first]


def _put(container: Json, key: str | None, value: Json, depth: int) -> None:
    if depth >= limits.MAX_DEPTH - 1:
        raise UnusualError
    if type(container) is list:
        container.append(value)
    elif key is None or key in container:
        raise UnusualError
    else:
        container[key] = value
