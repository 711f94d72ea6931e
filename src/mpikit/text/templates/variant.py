"""What a template prints under one choice of its conditions, with a hole for each value."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from mpikit.model.formulas import Fact, Language, template_hole
from mpikit.model.placeholder import as_written
from mpikit.text.file import without_surrogates
from mpikit.text.positions import Locator
from mpikit.text.stream import Stream, parse_stream
from mpikit.text.templates.actions import Action, ActionKind
from mpikit.text.templates.entries import UnknownLine, as_yaml
from mpikit.text.templates.template import Branch, Choice, Template, condition_of

_WHITE = " \t\r\n"
_REST_OF_LINE = re.compile(r"[ \t]*(?:\n|\Z)")
_REST_WITH_COMMENT = re.compile(r"[ \t]*(?:\n|\Z)|[ \t]+#")
_KEY_BELOW = re.compile(r"[ \t]*+\n( ++)[\w./-]++:(?!\S)")
_QUOTES = re.compile(r"\|\s*s?quote\s*$|^s?quote\s[^|]*$")


class Piece(NamedTuple):
    """What a stretch of the template prints."""

    text: str
    start: int
    end: int
    branch: Branch
    action: Action | None = None
    """None for text that is printed as it stands."""
    column: int | None = None
    """For an action that stands for whole lines: where they begin, if nothing precedes it."""


def pieces_of(template: Template) -> list[Piece]:
    """Return all that any variant prints. What an action trims does not depend on the values."""
    text, pieces = template.text, []
    position, branch = 0, template.root
    for action, scope, following in zip(
        template.actions, template.scopes, template.following, strict=True
    ):
        piece = _printed(template, action, scope, branch)
        start, end = _reach(template, action, piece, position)
        pieces += [Piece(text[position:start], position, start, branch), piece]
        position, branch = end, following
    pieces.append(Piece(text[position:], position, len(text), branch))
    return [piece for piece in pieces if piece.text]


class Variant:
    def __init__(self, pieces: list[Piece], choice: Choice) -> None:
        taken = {branch: choice.allows(branch.needs) for branch in {p.branch for p in pieces}}
        self.pieces = _with_entries(list(_laid_out([p for p in pieces if taken[p.branch]])))
        self.text = "".join(piece.text for piece in self.pieces)
        self._starts = list(accumulate((len(piece.text) for piece in self.pieces), initial=0))

    def piece_at(self, offset: int) -> tuple[Piece, int]:
        """Return the piece that prints the character at `offset`, and where its print begins."""
        index = min(max(bisect_right(self._starts, offset) - 1, 0), len(self.pieces) - 1)
        return self.pieces[index], self._starts[index]

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """Return the stretch of the template that prints a stretch of this variant."""
        (first, first_at), (last, last_at) = self.piece_at(start), self.piece_at(end - 1)
        begins = first.start if first.action else min(first.start + start - first_at, first.end)
        ends = last.end if last.action else min(last.start + end - last_at, last.end)
        return begins, ends if end > start else begins

    def read(self, locator: Locator) -> Stream:
        """Parse the text. `locator` takes offsets in the template."""
        text = self.text if self.text.isascii() else without_surrogates(self.text)
        return parse_stream(text, lambda start, end: locator(*self.origin(start, end)))


def _printed(template: Template, action: Action, scope: list[str], branch: Branch) -> Piece:
    text = template.text
    piece = Piece("", action.start, action.end, branch, action)
    if action.kind is ActionKind.COMMENT and action.code.startswith("mpikit:"):
        is_last = _REST_OF_LINE.match(text, action.end)
        return piece._replace(text=f" # {' '.join(action.code.split())}") if is_last else piece
    if action.kind is not ActionKind.VALUE:
        return piece
    written = text[action.start : action.end]
    if (indent := action.indent) and indent.width is not None:  # A shift makes no other hole of it.
        written = f"{text[action.start : indent.start]}…{text[indent.end : action.end]}"
    around = text[action.start - 1 : action.start] + text[action.end : action.end + 1]
    is_go = template.language in (Language.HELM, Language.GO)  # Ansible unquotes its numbers.
    is_string = is_go and (around in ('""', "''") or _QUOTES.search(action.code) is not None)
    facts = {Fact.STRING: is_string, Fact.TRUE: condition_of(action, scope) in branch.needs}
    word = template_hole(
        as_written(written), template.language, [*scope, *filter(facts.get, facts)]
    )
    column = _column(text, action)
    is_entry = column is None and _opens_item(text, action)
    return piece._replace(text=f"{word}: {word}" if is_entry else word, column=column)


def _opens_item(text: str, action: Action) -> bool:
    """Tell whether an action follows a dash, and prints the first keys of a mapping there."""
    below = _KEY_BELOW.match(text, action.end) if action.indent or action.prints_lines else None
    if below is None:
        return False
    start = max(action.start - len(below[1]) - 1, 0)
    return re.fullmatch(r"\n *(?:- +)+", text[start : action.start]) is not None


def stands_for_lines(text: str, action: Action) -> bool:
    return _column(text, action) is not None


def _column(text: str, action: Action) -> int | None:
    before = _margin(text, action)
    if action.indent and action.indent.new_line:
        return len(before or "")
    if before is not None and _REST_WITH_COMMENT.match(text, action.end):
        return len(before)
    may_begin_lines = action.trims_before and action.prints_lines
    return 0 if may_begin_lines and text[: action.start].rstrip(" ").endswith(":") else None


def _margin(text: str, action: Action) -> str | None:
    """Return the white space between the start of its line and an action, if nothing else is."""
    start = action.start
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start : action.start] if not start or text[start - 1] == "\n" else None


def _reach(template: Template, action: Action, piece: Piece, floor: int) -> tuple[int, int]:
    """Return the stretch that an action takes up, with the white space that it removes."""
    text, start, end = template.text, action.start, action.end
    if piece.text and action.kind is ActionKind.COMMENT:
        return start, end
    if action.trims_before:
        start = floor + len(text[floor:start].rstrip(_WHITE))
    while action.trims_after and piece.column is None and text[end : end + 1] in tuple(_WHITE):
        end += 1
    # With `trim_blocks` or without, whoever gives a statement its own line means no line by it.
    if template.language is Language.JINJA and not piece.text and (start, end) == action[:2]:
        margin, rest = _margin(text, action), _REST_OF_LINE.match(text, end)
        if margin is not None and rest:
            return max(start - len(margin), floor), rest.end()
    return start, end


def _laid_out(pieces: list[Piece]) -> Iterator[Piece]:
    """Begin a line for each action that stands for whole lines, and note its true column."""
    held: list[Piece] = []
    for piece in pieces:
        if piece.column is None or piece.action is None:
            held.append(piece)
            continue
        spaces = 0
        while held and not held[-1].action and held[-1].text.endswith(" "):
            last = held.pop()
            kept = last.text.rstrip(" ")
            spaces += len(last.text) - len(kept)
            held += [last._replace(text=kept, end=last.start + len(kept))] * bool(kept)
        starts_line = bool(held) and held[-1].text.endswith("\n")
        column, indent = spaces if starts_line else piece.column, piece.action.indent
        if indent and indent.first_line and indent.width is not None:
            column = indent.width + (0 if indent.new_line else column)
        yield from held
        yield piece._replace(text=piece.text if starts_line else f"\n{piece.text}", column=column)
        held = []
    yield from held


def _with_entries(pieces: list[Piece]) -> list[Piece]:
    unknowns, at, line = {}, {}, 0
    for index, piece in enumerate(pieces):
        line += piece.text.count("\n")
        if piece.action and piece.column is not None:
            unknowns[line] = UnknownLine(piece.text.lstrip("\n"), piece.column, _is_placed(piece))
            at[line] = index
    lines = "".join(piece.text for piece in pieces).split("\n") if unknowns else []
    for line, written in as_yaml(lines, unknowns):
        piece = pieces[at[line]]
        pieces[at[line]] = piece._replace(text="\n" * piece.text.startswith("\n") + written)
    return pieces


def _is_placed(piece: Piece) -> bool:
    """Tell whether the template says where an action's lines begin, or leaves that to a helper."""
    assert piece.action
    if (indent := piece.action.indent) and indent.first_line:
        return indent.width is not None
    return bool(piece.column) and not piece.action.trims_before
