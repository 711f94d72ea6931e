"""The actions of a Jinja template, as Jinja's own lexer finds them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from jinja2 import Environment, TemplateSyntaxError

from mpikit.text.faults import ParseError, too_deep
from mpikit.text.templates.actions import Action, ActionKind, Indent, broken

_KINDS = {
    "if": ActionKind.IF,
    "elif": ActionKind.ELSE_IF,
    "else": ActionKind.ELSE,
    "for": ActionKind.LOOP,
    "block": ActionKind.GROUP,
    "with": ActionKind.GROUP,
    "autoescape": ActionKind.GROUP,
    "macro": ActionKind.DEFINITION,
    "call": ActionKind.CAPTURE,
    "filter": ActionKind.CAPTURE,
    "include": ActionKind.VALUE,
}
_ENDS = frozenset(
    f"end{name}"
    for name in ("if", "for", "block", "with", "autoescape", "macro", "call", "filter", "set")
)
_INDENT = re.compile(r"\|\s*indent\b(?:\(\s*(?:width\s*=\s*)?([^,()\s]*)([^()]*)\))?")
_PRINTS_LINES = re.compile(r"\b(?:to_?(?:nice_)?yaml|to_nice_json|lookup)\b")


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def lex(text: str) -> Iterator[Action]:
    tag: list[_Token] = []
    for token in _tokens(text.replace("\r", "\n")):
        if token.kind != "data":
            tag.append(token)
        if token.kind.endswith("_end") or token.kind == "raw_begin":
            yield _action(text, tag)
            tag = []
    if tag:
        raise broken("this tag is not closed", "end it", tag[0].start, tag[0].start + 2)


def _tokens(text: str) -> list[_Token]:
    jinja = Environment(
        keep_trailing_newline=True, extensions=("jinja2.ext.do", "jinja2.ext.loopcontrols")
    )
    tokens, position = [], 0
    try:
        _parse(jinja, text)
        for _, kind, value in jinja.lex(text):
            start = text.index(value, position)  # The lexer drops the white space that `-` trims.
            tokens.append(_Token(kind, value, start))
            position = start + len(value)
    except TemplateSyntaxError as error:
        raise _refused(text, error) from None
    except RecursionError:
        raise too_deep(0) from None
    return tokens


def _parse(jinja: Environment, text: str) -> None:
    """An unknown tag may be an extension's. Of a missing end, Jinja gives only the last line."""
    try:
        jinja.parse(text)
    except TemplateSyntaxError as error:
        is_extension = re.match(r"Encountered unknown tag '(?!end|el)", error.message or "")
        if not (is_extension or "end of template. Jinja was looking" in (error.message or "")):
            raise
    except ValueError:  # A number too long for Python is of no concern here.
        return


def _refused(text: str, error: TemplateSyntaxError) -> ParseError:
    lines = text.split("\n")[: error.lineno]
    end = len("\n".join(lines))
    message = f"Jinja refuses this line: {(error.message or '').rstrip('.')}"
    return broken(message, "mend the tag", end - len(lines[-1].lstrip()), end)


def _action(text: str, tag: list[_Token]) -> Action:
    start, kind = tag[0].start, tag[0].kind
    end = tag[-1].start + len(tag[-1].text.rstrip())
    start += len(tag[0].text) - len(tag[0].text.lstrip())
    inside = text[start + 2 : end - 2]
    code = inside.strip("+-").strip()
    action = Action(
        start, end, ActionKind.VALUE, code, inside.startswith("-"), inside.endswith("-")
    )
    if kind == "comment_begin":
        return action._replace(kind=ActionKind.COMMENT)
    if kind.startswith("raw"):
        return action._replace(kind=ActionKind.SILENT)
    words = [token for token in tag[1:-1] if token.kind != "whitespace"]
    if kind == "block_begin" and words:
        return _statement(action, text, words)
    lines = _PRINTS_LINES.search(code) is not None
    return action._replace(reads=_names(words), indent=_indent(text, action), prints_lines=lines)


def _statement(action: Action, text: str, words: list[_Token]) -> Action:
    keyword, texts = words[0].text, [word.text for word in words]
    kind = ActionKind.END if keyword in _ENDS else _KINDS.get(keyword, ActionKind.SILENT)
    divider = {"for": "in", "set": "=", "with": "="}.get(keyword)
    split = texts.index(divider) if divider in texts else 0
    names, rest = tuple(sorted(_names(words[1 : split or 2]))), words[split + 1 :]
    code = text[rest[0].start : rest[-1].start + len(rest[-1].text)] if rest else ""
    action = action._replace(kind=kind, code=code, reads=_names(rest), prints_lines=True)
    if keyword == "set":
        return action._replace(kind=kind if split else ActionKind.DEFINITION, assigns=names)
    return action._replace(declares=(*names, "loop")) if split else action


def _names(words: list[_Token]) -> frozenset[str]:
    before = ["", *(word.text for word in words)]
    pairs = zip(before, words, strict=False)
    return frozenset(word.text for sign, word in pairs if word.kind == "name" and sign != ".")


def _indent(text: str, action: Action) -> Indent | None:
    calls = list(_INDENT.finditer(text, action.start, action.end))
    if not calls:
        return None
    call = calls[-1]
    is_known = len(calls) == 1 and re.fullmatch(r"[0-9]{1,4}", call[1] or "")
    first_line = re.match(r"\s*,\s*(?:(?:indent)?first\s*=\s*)?[Tt]rue", call[2] or "")
    return Indent(int(call[1]) if is_known else None, *call.span(1), bool(first_line))
