"""Splitting a shell script into its simple commands, in one pass and without running anything."""

import re
from functools import cache
from typing import NamedTuple

from mpikit.linting.launch.words import Word
from mpikit.model.fields import FieldPath


class SimpleCommand(NamedTuple):
    words: list[Word]
    """Keywords such as `if` and `do` included, redirections left out."""
    ending: str
    """The operator that follows, such as `&&`, `&` or a newline; empty at the script's end."""


class _Patterns(NamedTuple):
    token: re.Pattern[str]
    piece: re.Pattern[str]
    nesting: re.Pattern[str]
    quoted_escape: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    ordinary = r"""[^ \t\n'"\\`;&|<>()$]"""
    return _Patterns(
        token=re.compile(
            r"(?:[ \t]++|\\\n)*+(?:#[^\n]*+)?(?:"
            r"(?P<redirection>(?:\d|&)?(?:<<<|<<-?|>[>&|]?|<[&>]?)(?!\())"
            r"|(?P<operator>&&|\|[|&]?|;;|[;&\n()]|\Z)"
            rf"|(?P<plain>{ordinary}++(?=[ \t\n;&|)]|\Z))"
            r"|)"
        ),
        piece=re.compile(
            rf"""(?P<open>"|`|\$[({{]|[<>]\(|(?<==)\()|\\(?P<escaped>.?)|'(?P<single>[^']*+)'?"""
            rf"|{ordinary}++|\$",
            re.DOTALL,
        ),
        nesting=re.compile(r"""\\.|\$[({]|["'`()}]""", re.DOTALL),
        quoted_escape=re.compile(r'\\(?:(["\\])|\n)'),
    )


_CLOSERS = {'"': '"', "`": "`", "'": "'", "(": ")", "{": "}"}


def split_script(script: str, at: FieldPath) -> list[SimpleCommand]:
    """Return the commands of a script. Substitutions and here-documents are passed over."""
    next_token = _patterns().token.match
    commands: list[SimpleCommand] = []
    words: list[Word] = []
    delimiters: list[str] = []
    redirection, position = "", 0
    while token := next_token(script, position):
        kind, position = token.lastgroup, token.end()
        if kind == "redirection":
            redirection = token[kind]
        elif kind == "operator":
            if words:
                commands.append(SimpleCommand(words, token[kind]))
            words, redirection = [], ""
            if not token[kind]:
                break
            if delimiters and token[kind] == "\n":
                position, delimiters = _past_here_documents(script, position, delimiters), []
        else:
            start = token.start(kind) if kind else position
            text, position = (token[kind], position) if kind else _read_word(script, start)
            if not redirection:
                words.append(Word(text, at, script, start, position))
            elif redirection.lstrip("0123456789") in ("<<", "<<-"):
                delimiters.append(text)
            redirection = ""
    return commands


def _read_word(script: str, start: int) -> tuple[str, int]:
    """Return a word that has quotes, escapes or substitutions in it, and where it ends."""
    patterns = _patterns()
    parts, position = [], start
    while piece := patterns.piece.match(script, position):
        kind, position = piece.lastgroup, piece.end()
        if kind == "open":
            position = _past_closer(script, position, _CLOSERS[piece[0][-1]])
            text = script[piece.start() : position]
            if text[0] == '"':
                text = patterns.quoted_escape.sub(r"\1", text[1:].removesuffix('"'))
            parts.append(text)
        elif piece[0] != "\\\n":
            parts.append(piece[kind or 0])
    return "".join(parts), max(position, start + 1)


def _past_closer(script: str, position: int, closer: str) -> int:
    """Return the position after the quote or bracket that closes one just opened."""
    search = _patterns().nesting.search
    awaited = [closer]
    while awaited and (mark := search(script, position)):
        text, position, inside = mark[0], mark.end(), awaited[-1]
        if inside == "'":
            if text[-1] == "'":
                awaited.pop()
        elif text == inside:
            awaited.pop()
        elif text[0] == "$" or text == "`" or _opens(text, inside):
            awaited.append(_CLOSERS[text[-1]])
    return len(script) if awaited else position


def _opens(mark: str, inside: str) -> bool:
    return (inside == ")" and mark in ('"', "'", "(")) or (inside == "}" and mark == '"')


def _past_here_documents(script: str, position: int, delimiters: list[str]) -> int:
    for delimiter in delimiters:
        while position < len(script):
            end = script.find("\n", position) + 1 or len(script)
            line, position = script[position:end], end
            if line.strip() == delimiter:
                break
    return position
