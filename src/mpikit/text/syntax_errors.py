"""The parser's complaints, in words that say what to do."""

import re

import yaml

from mpikit.text.faults import ParseError, invalid, too_deep

_INDENTATION = "line it up with its siblings, or look for a stray quote or dash above"
_ADVICE = {
    "mapping values are not allowed": (
        "a `key: value` cannot start here",
        "check the indentation and the line above; quote a value that contains `: `",
    ),
    "did not find expected key": ("this does not fit the mapping around it", _INDENTATION),
    "did not find expected '-'": ("this does not fit the list around it", _INDENTATION),
    "block sequence entries": ("a list cannot start here", "put each `- item` on its own line"),
    "did not find expected ',' or ']'": (
        "a `,` or the closing `]` is missing",
        "close the list, and quote items that contain brackets or braces",
    ),
    "did not find expected ',' or '}'": (
        "a `,` or the closing `}` is missing",
        "close the mapping, and quote values that contain brackets or braces",
    ),
    "did not find expected node": ("a value is missing", "look for an open bracket or a stray `,`"),
    "found unknown escape": (
        "a double-quoted string has an unknown escape",
        "double the backslash, or use single quotes",
    ),
    "found character that cannot": ("a value cannot start with this character", "put it in quotes"),
    "did not find expected <document": (
        "kubectl does not take `%` directives",
        "remove the lines that start with `%`",
    ),
}
_ADVICE["found incompatible YAML"] = _ADVICE["did not find expected <document"]
# The parser notices these only later; the fault lies where the construct began.
_ADVICE_AT_START = {
    "could not find expected ':'": (
        "this line is neither `key: value` nor a list item",
        "put `: ` after the key, or indent the line if it continues the one above",
    ),
    "found unexpected end of stream": ("this quote is never closed", "add the closing quote"),
    "found unexpected document": ("this quote is never closed", "add the closing quote"),
}
_NOT_PRINTABLE = "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]"


def explain(error: yaml.YAMLError, text: str) -> ParseError:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        found = re.search(_NOT_PRINTABLE, text)
        at = found.start() if found else 0
        return invalid(f"YAML does not allow the character U+{ord(text[at]):04X}", "remove it", at)
    problem, at = error.problem or "", error.problem_mark.index
    began = error.context_mark.index if error.context_mark else at
    if problem.startswith("exceeded maximum"):  # libyaml looks ahead, and has a limit of its own.
        return too_deep(at)
    if text.startswith("\t", at):
        return invalid("YAML does not allow a tab here", "indent with spaces", at)
    if pasted := _left_by_pasting(text, at):
        return pasted
    for beginning, advice in _ADVICE_AT_START.items():
        if problem.startswith(beginning):
            return invalid(*advice, began)
    if at >= len(text):
        at = min(began, len(text.rstrip()) - 1)
    if "<document" in problem or "incompatible" in problem:
        at = max(text.find("%"), 0)
    for beginning, advice in _ADVICE.items():
        if problem.startswith(beginning):
            return invalid(*advice, at)
    return invalid(f"{problem} {error.context or ''}".strip(), "put the value in quotes", at)


def _left_by_pasting(text: str, at: int) -> ParseError | None:
    """Look on the line at fault, and on the one above, for what a web page or a chat left."""
    line_above = text.rfind("\n", 0, max(text.rfind("\n", 0, at), 0)) + 1
    nearby = text[line_above:at] + text[at : at + 200].partition("\n")[0]
    if found := re.search(r"(?m)(?:^ *-?|:)(\xa0)|^(```)", nearby):
        start = line_above + found.start(found.lastindex or 0)
        if found[1]:
            return invalid("this is a no-break space", "replace it with an ordinary one", start)
        return invalid("this is a Markdown code fence", "remove the line", start, start + 3)
    return None


# libyaml accepts the next two, but kubectl's parser, an older port of it, does not.


def refuse_escaped_slash(text: str, start: int, end: int) -> None:
    for escape in re.compile(r"\\.").finditer(text, start, end):
        if escape[0] == "\\/":
            raise invalid("kubectl does not know the escape `\\/`", "write `/`", *escape.span())


def question_mark_in_flow(start: int, end: int) -> ParseError:
    message = "kubectl does not take an unquoted `?` between brackets"
    return invalid(message, "put the value in quotes", start, end)
