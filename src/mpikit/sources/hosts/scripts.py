"""Here-documents in shell scripts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mpikit.model.context import Context, Part
from mpikit.model.formulas import Language
from mpikit.model.placeholder import hole
from mpikit.sources.passage import Passage, Replacement, Spelling

_BACKTICKS = r"`(?:\\.|[^`\\])*+`?"
_IN_CODE = re.compile(
    rf"""\\. | \$'(?:\\.|[^'\\])*+'? | '[^']*+'? | {_BACKTICKS} | (?<![^\s;&|(])\#[^\n]*+
    | \(\( | [()"\n] | <<<
    | <<(?P<dash>-?)[ \t]*+(?P<word>(?:\\.|'[^'\n]*+'|"[^"\n]*+"|[^\s;&|<>()'"\\])++)""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(rf'\\.|{_BACKTICKS}|\$\{{[^{{}}\n]*+\}}|\$\(\(?|"', re.DOTALL)
_TABS = re.compile(r"(?m)^\t+")
_INDENTED = re.compile(r" {2,}+\S")
_EXPANDED = re.compile(
    rf"\\[$`\\\n]|\$(?:[A-Za-z_]\w*|[0-9@*#?$!({{\[-])|{_BACKTICKS}", re.DOTALL | re.ASCII
)
_BRACKETS = {
    "$(": re.compile(r"""\\.|'[^'\n]*+'|"(?:\\.|[^"\\\n])*+"|(\()|(\))""", re.DOTALL),
    "${": re.compile(r"\\.|(\$\{)|(\})", re.DOTALL),
    "$[": re.compile(r"\\.|(\[)|(\])", re.DOTALL),
}
_OUTPUT_FILE = re.compile(r"""(?:(?<![0-9>])>|\btee +(?=[^-]))[ \t]*+["']?([^\s;&|<>"')]+)""")
_APPENDED_TO = re.compile(r"""(?:>>|\btee +-a)[ \t]*+["']?([^\s;&|<>"')]+)""")
_ONLY_CAT = re.compile(r"\s*(?:\{\s+)?cat(?: -)? *<<\S*(?: [^\s|>]+)?\s*")
_MORE_OUTPUT = re.compile(r"(?:\s|#.*)*+(?:cat|echo|printf|if|for|while|case|\[)\s")
_PATCHES = re.compile(r"\b(?:kubectl|oc) (?:\S+ ){0,4}patch ")
_EDITS = re.compile(r"(?<![\w./-])(?:sed|awk|perl|yq) ")
_LONGEST_COMMAND = 2000
_MOST_IN_A_COMMAND = 16
"""bash refuses more."""


class _Opening(NamedTuple):
    delimiter: str
    expands: bool
    strips_tabs: bool


def here_documents(script: str) -> Iterator[Passage]:
    """Yield each here-document as the shell hands it to its command."""
    last_appended = {found[1]: found.start() for found in _APPENDED_TO.finditer(script)}
    open_signs: list[str] = []
    waiting: list[_Opening] = []
    position = line_start = 0
    while token := (_IN_QUOTES if open_signs[-1:] == ['"'] else _IN_CODE).search(script, position):
        position = token.end()
        if token[0] == "\n":
            command = script[max(line_start, position - _LONGEST_COMMAND) : position]
            for opening in waiting[:_MOST_IN_A_COMMAND]:
                start = position
                end, position = _end_of_body(script, start, opening, "(" in open_signs[-1:])
                context = _context(command, script, position, last_appended)
                yield _passage(script, start, end, opening, context)
            waiting, line_start = [], position
        elif token.lastgroup == "word" and open_signs[-1:] != ["(("]:
            bare = re.sub(r"""\\(.)|["']""", r"\1", token["word"])
            waiting.append(_Opening(bare, bare == token["word"], bool(token["dash"])))
        else:
            _nest(open_signs, token[0])


def _nest(open_signs: list[str], sign: str) -> None:
    """Inside `((`, which two signs close, `<<` is a shift."""
    innermost = open_signs[-1] if open_signs else ""
    if (sign, innermost) in (('"', '"'), (")", "("), (")", "((")):
        open_signs.pop()
    elif sign in ("((", "$(("):
        open_signs += "((", "(("
    elif sign in ("(", "$("):
        open_signs.append("((" if (sign, innermost) == ("(", "((") else "(")
    elif sign == '"':
        open_signs.append(sign)


def _end_of_body(script: str, start: int, opening: _Opening, in_brackets: bool) -> tuple[int, int]:
    """Return where the closing line starts, and where the script goes on."""
    is_continued = False
    while start < len(script):
        end = script.find("\n", start) + 1 or len(script)
        line = script[start:end].removesuffix("\n")
        word = line.lstrip("\t") if opening.strips_tabs else line
        if not is_continued and word == opening.delimiter:
            return start, end
        if not is_continued and in_brackets and word.startswith(opening.delimiter + ")"):
            return start, script.index(")", start)
        is_continued = opening.expands and (len(line) - len(line.rstrip("\\"))) % 2 == 1
        start = end
    return start, start


def _context(command: str, script: str, after: int, last_appended: dict[str, int]) -> Context:
    """A patch, or text that more is added to, is part of a job. What sed edits proves no error."""
    files = _OUTPUT_FILE.findall(command) + _APPENDED_TO.findall(command)
    if (
        _PATCHES.search(command)
        or any(last_appended.get(file, -1) >= after for file in files)
        or (_ONLY_CAT.fullmatch(command) and _MORE_OUTPUT.match(script, after))
    ):
        return Context(Part.FRAGMENT, "script", example=True)
    return Context(Part.WHOLE, "script", example=bool(_EDITS.search(command)))


def _passage(script: str, start: int, end: int, opening: _Opening, context: Context) -> Passage:
    replacements = list(_expansions(script, start, end)) if opening.expands else []
    margin = ""
    if opening.strips_tabs:
        replacements = list(_without_tabs(script, start, end, replacements))
        margin = found[0] if (found := _TABS.match(script, start, end)) else ""
    spelling = Spelling(margin, _escaped if opening.expands else str)
    return Passage(script, start, end, replacements, context, spelling)


def _expansions(script: str, position: int, end: int) -> Iterator[Replacement]:
    while token := _EXPANDED.search(script, position, end):
        start, position = token.span()
        if token[0].startswith("\\"):
            yield Replacement(start, position, token[0][1].strip("\n"))
            continue
        if brackets := _BRACKETS.get(token[0]):
            position = _after_closing(brackets, script, position, end)
        yield Replacement(start, position, hole(script[start:position], Language.HERE_DOCUMENT))
        if script[start - 1] == "\n" and _INDENTED.match(script, position, end):
            yield Replacement(position, position, "\n")  # It can only print whole lines.


def _after_closing(brackets: re.Pattern[str], script: str, start: int, end: int) -> int:
    depth = 1
    for sign in brackets.finditer(script, start, end):
        depth += bool(sign[1]) - bool(sign[2])
        if not depth:
            return sign.end()
    return end


def _without_tabs(
    script: str, position: int, end: int, expansions: list[Replacement]
) -> Iterator[Replacement]:
    """Lines are joined first, so one that continues another keeps its tabs."""
    is_joined = False
    for expansion in (*expansions, Replacement(end, end)):
        for tabs in _TABS.finditer(script, position, expansion.start):
            if not (is_joined and tabs.start() == position):
                yield Replacement(*tabs.span())
        yield expansion
        position, is_joined = expansion.end, not expansion.text


def _escaped(text: str) -> str:
    return re.sub(r"[$`]|\\(?=[$`\\\n⟦]|\Z)", r"\\\g<0>", text)
