"""The actions of Go's text/template, which Helm uses. No Python library lexes them."""

import re
from collections.abc import Iterator

from mpikit.text.templates.actions import Action, ActionKind, Indent, broken

_STRING = r""""(?:[^"\\\n]|\\.)*+"|`[^`]*+`|'(?:[^'\\\n]|\\.)++'"""
_ACTION = re.compile(
    rf"""\{{\{{(?P<before>-\s)?
    (?:(?P<comment>/\*(?s:.*?)\*/)|(?P<code>(?:{_STRING}|(?!\s-\}}\}})[^{{}}"`'])*+))
    (?P<after>\s-)?\}}\}}""",
    re.VERBOSE,
)
_KEYWORD = re.compile(r"(else\s+(?:if|with)|if|with|range|else|end|define|block|break|continue)\b")
_KINDS = {
    "if": ActionKind.IF,
    "with": ActionKind.IF,
    "range": ActionKind.LOOP,
    "else if": ActionKind.ELSE_IF,
    "else with": ActionKind.ELSE_IF,
    "else": ActionKind.ELSE,
    "end": ActionKind.END,
    "define": ActionKind.DEFINITION,
    "block": ActionKind.GROUP,
    "break": ActionKind.SILENT,
    "continue": ActionKind.SILENT,
}
_MOVE_THE_DOT = ("with", "else with", "range", "define", "block")
_TAKE_NOTHING = ("else", "end", "break", "continue")
_ASSIGNMENT = re.compile(r"(\$\w*(?:\s*,\s*\$\w*)?)\s*(:?=)\s*")
_VARIABLE = re.compile(r"\$\w+|(?<![\w$)])\.")
_INDENT = re.compile(r"(?<![\w.$])(n?)indent\s+(\d{1,4}\b|[^\s|)]+)")
_PRINTS_LINES = re.compile(r"(?<![\w.$])(?:include|template|toYaml|toPrettyJson)\b|\.Files\.")


def lex(text: str) -> Iterator[Action]:
    position = 0
    while (start := text.find("{{", position)) >= 0:
        found = _ACTION.match(text, start)
        if found is None:
            hint = "end it with `}}`, and close each quote and comment in it"
            raise broken("this action is not closed", hint, start, start + 2)
        action = Action(*found.span(), ActionKind.COMMENT, (found["comment"] or "")[2:-2].strip())
        if found["comment"] is None:
            action = _with_code(action, found["code"], found.start("code"))
        yield action._replace(trims_before=bool(found["before"]), trims_after=bool(found["after"]))
        position = found.end()


def _with_code(action: Action, written: str, offset: int) -> Action:
    bare = re.sub(_STRING, lambda string: "_" * len(string[0]), written)
    first = _KEYWORD.match(code := written.strip())
    keyword = " ".join(first[0].split()) if first else ""
    code = code[first.end() :].lstrip() if first else code
    kind, declares = _KINDS.get(keyword, ActionKind.VALUE), (".",) * (keyword in _MOVE_THE_DOT)
    assigns: tuple[str, ...] = ()
    if assignment := _ASSIGNMENT.match(code):
        names = tuple(re.findall(r"\$\w*", assignment[1]))
        declares, assigns = (declares + names, ()) if assignment[2] == ":=" else (declares, names)
        code, kind = code[assignment.end() :], kind if keyword else ActionKind.SILENT
    elif re.match(r"fail\b", code):
        kind = ActionKind.SILENT
    _require_sense(action, keyword, code, bare)
    return action._replace(
        kind=kind,
        code=code,
        reads=frozenset(_VARIABLE.findall(re.sub(_STRING, "", code))),
        declares=declares,
        assigns=assigns,
        indent=_indent(bare, offset) if kind is ActionKind.VALUE else None,
        prints_lines=_PRINTS_LINES.search(bare) is not None,
    )


def _require_sense(action: Action, keyword: str, code: str, bare: str) -> None:
    if bare.count("(") != bare.count(")"):
        message, hint = "the parentheses in this action do not pair up", "add the missing one"
    elif keyword in _TAKE_NOTHING and code:
        message, hint = f"`{keyword}` takes nothing after it", f"write `{{{{ {keyword} }}}}`"
    elif keyword not in _TAKE_NOTHING and not code:
        message, hint = f"this {f'`{keyword}`' if keyword else 'action'} has no value", "add one"
    else:
        return
    raise broken(message, hint, action.start, action.end)


def _indent(bare: str, offset: int) -> Indent | None:
    calls = list(_INDENT.finditer(bare))
    if not calls:
        return None
    call = calls[-1]
    width = int(call[2]) if call[2].isdecimal() and len(call[2]) <= 4 and len(calls) == 1 else None
    is_trimmed = re.search(r"\|\s*trim\b", bare[call.end() :]) is not None
    start, end = offset + call.start(2), offset + call.end(2)
    return Indent(width, start, end, not is_trimmed, bool(call[1]) and not is_trimmed)
