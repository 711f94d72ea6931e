"""What an action on a line of its own stands for: items, entries, a whole value, or text.

Only its neighbours can tell, so this looks at the shape of lines before YAML is parsed.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

_DASHES = re.compile(r" *((?:-(?: +|$))*)")
_KEY = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'#\[{](?:[^:#]|:(?=\S))*+) *:(?:\s|$)""")
_NO_VALUE = re.compile(r"\s*(?:&\S+\s*)?(?:#.*)?$")
_BLOCK_HEADER = re.compile(r"\s*(?:&\S+\s+)?[|>][-+0-9]*\s*(?:#.*)?$")


class UnknownLine(NamedTuple):
    word: str
    column: int
    is_placed: bool
    """Whether the column is certain. If not, it is only where the action stands."""


class _Line(NamedTuple):
    indent: int = -1
    content: int = -1
    """The column after its dashes."""
    is_key: bool = False
    is_open: bool = False
    """Whether its value is yet to come."""
    opens_text: bool = False

    def has_item_at(self, column: int) -> bool:
        return self.indent == column < self.content

    def has_key_at(self, column: int) -> bool:
        return self.is_key and self.content == column

    @property
    def holder(self) -> int:
        """The column of the key or the dash that its value belongs to."""
        return self.content if self.is_key else self.indent


def as_yaml(lines: Sequence[str], unknowns: Mapping[int, UnknownLine]) -> Iterator[tuple[int, str]]:
    """Yield the number of each unknown line, and the YAML that stands in for it."""
    shapes = [None if number in unknowns else _shape(line) for number, line in enumerate(lines)]
    above = [_Line()]  # The lines that are still open, each deeper than the one before.
    text_column = None
    for number, (shape, following) in enumerate(zip(shapes, _next_shapes(shapes), strict=True)):
        last = above[-1]
        if unknown := unknowns.get(number):
            if last.opens_text and (unknown.column > last.holder or not unknown.is_placed):
                deepest = following.indent if following.indent > last.holder else last.holder + 2
                text_column = text_column or (unknown.column if unknown.is_placed else deepest)
                yield (
                    number,
                    " " * max(text_column, unknown.column * unknown.is_placed) + unknown.word,
                )
            else:
                yield number, _entry(unknown, above, following)
        elif shape and last.opens_text and shape.indent > last.holder:
            text_column = text_column or shape.indent
        elif shape:
            while above[-1].indent >= shape.indent:
                above.pop()
            above.append(shape)
            text_column = None


def _shape(line: str) -> _Line | None:
    dashes = _DASHES.match(line)
    if not dashes or line.lstrip()[:1] in ("", "#"):
        return None
    key = _KEY.match(line, dashes.end())
    rest = key.end() if key else dashes.end()
    is_open, opens_text = (bool(each.match(line, rest)) for each in (_NO_VALUE, _BLOCK_HEADER))
    return _Line(dashes.start(1), dashes.end(), bool(key), is_open, opens_text)


def _next_shapes(shapes: Sequence[_Line | None]) -> list[_Line]:
    following, found = [], _Line()
    for shape in reversed(shapes):
        following.append(found)
        found = shape or found
    return following[::-1]


def _entry(unknown: UnknownLine, above: Sequence[_Line], following: _Line) -> str:
    word, column, last = unknown.word, unknown.column, above[-1]
    if not unknown.is_placed:
        if not last.is_open:
            return "\n".join(_at_every_depth(word, above, following)) or f"{word}: {word}"
        has_children = following.indent > last.holder or following.has_item_at(last.holder)
        column = following.indent if has_children else last.holder + 2
    sibling = next(line for line in reversed(above) if line.indent <= column)
    if following.has_item_at(column) or sibling.has_item_at(column):
        return f"{' ' * column}- {word}"
    if last.is_open and last.has_key_at(column) and following.indent <= column:
        return f"{' ' * column}  {word}"  # A list, whose dashes need not be indented.
    if sibling.has_key_at(column) or following.has_key_at(column):
        return f"{' ' * column}{word}:" + ("" if following.indent > column else f" {word}")
    return " " * column + word


def _at_every_depth(word: str, above: Sequence[_Line], following: _Line) -> Iterator[str]:
    """A helper that indents its own lines may add to any collection that is still open."""
    keys = {line.content for line in above if line.is_key}
    items = {line.indent for line in above if line.has_item_at(line.indent)}
    for column in sorted(keys | items, reverse=True):
        if column in items and column >= following.indent:
            yield f"{' ' * column}- {word}"
        elif column >= following.indent:
            yield f"{' ' * column}{word}: {word}"
