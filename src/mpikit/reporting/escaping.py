"""Keeping what users wrote from acting on a terminal or on a page."""

import unicodedata

_MARKDOWN = {ord(mark): f"\\{mark}" for mark in "\\`*_[]<>|~&#!$@:"}


def printable(text: str) -> str:
    """Spell out line breaks, terminal escapes and invisible characters, as in `\\n` or `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(char if _is_shown(char) else ascii(char)[1:-1] for char in text)


def markdown(text: str) -> str:
    """Return `text` as literal Markdown, fit for the middle of a line or for a table's cell."""
    return printable(text).translate(_MARKDOWN)


def _is_shown(char: str) -> bool:
    return char.isprintable() or unicodedata.category(char) == "Zs"
