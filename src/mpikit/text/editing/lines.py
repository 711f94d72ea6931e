"""Lines of text, by character offset. The editor works on text whose lines all end in LF."""

import re
from collections import Counter, defaultdict, deque

_LINE_END = re.compile(r"\r{0,2}\n|\r")  # kubectl takes one CR off, and YAML reads CRLF as one.
_BLANK_LINES = re.compile(r"(?:[ \t]*\n)*")
_DEEPEST_MARGIN = 2000


def line_start(text: str, offset: int) -> int:
    """Look back only so far, or JSON on one long line would take quadratic time."""
    limit = offset - _DEEPEST_MARGIN if offset > _DEEPEST_MARGIN else 0
    return text.rfind("\n", limit, offset) + 1 or limit


def next_line(text: str, offset: int) -> int:
    """Return where the line after the one that holds `offset` starts."""
    return text.find("\n", offset) + 1 or len(text)


def margin_at(text: str, offset: int) -> str:
    """Return the indentation of the line that holds `offset`."""
    before = text[line_start(text, offset) : offset]
    return before[: len(before) - len(before.lstrip(" \t"))]


def after_blank_lines(text: str, offset: int) -> int:
    return end_of(_BLANK_LINES, text, offset)


def end_of(pattern: re.Pattern[str], text: str, offset: int) -> int:
    """Return the offset after what `pattern` matches at `offset`, which may be nothing."""
    match = pattern.match(text, offset)
    return match.end() if match else offset


def shift(lines: str, old: str, new: str) -> str:
    """Move whole lines from the margin `old` to the margin `new`."""
    if old == new:
        return lines
    return "\n".join([line and _shifted(line, old, new) for line in lines.split("\n")])


def shift_rest(text: str, old: str, new: str) -> str:
    """Like `shift`, for text that starts in the middle of a line."""
    if old == new:
        return text
    first, newline, rest = text.partition("\n")
    return first + newline + shift(rest, old, new) if rest else text


def _shifted(line: str, old: str, new: str) -> str:
    if line.startswith(old):
        return new + line[len(old) :]
    content = line.lstrip(" ")
    return " " * (len(line) - len(content) + len(new) - len(old)) + content


def with_plain_line_ends(text: str) -> str:
    """End every line in LF, the last one too, as kubectl does before it parses."""
    text = _LINE_END.sub("\n", text) if "\r" in text else text
    return text if text.endswith("\n") else text + "\n"


def with_line_ends_of(original: str, text: str, line_end: str = _LINE_END.pattern) -> str:
    """Undo `with_plain_line_ends`. Where the original mixes them, each line keeps its own."""
    if not original.endswith(("\n", "\r")) and not text.endswith("\n\n"):
        text = text.removesuffix("\n")
    if "\r" not in original:
        return text
    parts = re.split(f"({line_end})", original)
    lines = list(zip(parts[::2], parts[1::2], strict=False))
    usual = Counter(end for _, end in lines).most_common(1)[0][0]
    ends: dict[str, deque[str]] = defaultdict(deque)
    for line, end in lines:
        ends[line].append(end)
    *whole, last = text.split("\n")
    return "".join(line + (ends[line].popleft() if ends[line] else usual) for line in whole) + last
