"""Loops in which a script waits for something, with no limit to how long."""

import re
from collections.abc import Iterator, Sequence

from mpikit.linting.launch.shell import SimpleCommand, split_script
from mpikit.linting.launch.words import Word

_LOOPS = frozenset({"while", "until", "for", "select"})
_ENDLESS = frozenset({"true", ":"})
_ABOUT_ITSELF = frozenset({"read", "getopts", "kill", "pgrep", "ps", "wait"})
_WAYS_OUT = frozenset({"break", "exit", "return", "kill"})
_COUNTS_OR_TIMES = r"\(\(|\blet\b|\bexpr\b|\bshift\b|\+=|SECONDS|\+%s"
_MAX_LOOPS = 64


def has_loop(text: str) -> bool:
    """Tell, without reading it, whether a text may hold a loop that waits."""
    return "sleep" in text and ("until" in text or "while" in text)


def endless_waits(script: Word) -> Iterator[Word]:
    """Yield the `until` or `while` of each loop that sleeps until something else happens."""
    if not has_loop(script.text):
        return
    commands = split_script(script.text, script.at)
    opened: list[tuple[Word, int]] = []
    closed = 0
    for index, (words, _) in enumerate(commands):
        first = next((word for word in words if word.text not in ("do", "then", "else", "{")), None)
        if first and first.text in _LOOPS:
            opened.append((first, index))
        elif first and first.text == "done" and opened and closed < _MAX_LOOPS:
            (keyword, start), closed = opened.pop(), closed + 1
            counts = re.search(_COUNTS_OR_TIMES, script.text[keyword.start : first.end])
            if not counts and _waits(keyword, commands[start:index]):
                yield keyword


def _waits(keyword: Word, loop: Sequence[SimpleCommand]) -> bool:
    texts = [word.text for words, _ in loop for word in words if word.start > keyword.start]
    if keyword.text not in ("until", "while") or "sleep" not in texts:
        return False
    if keyword.text == "while" and texts[0] in _ENDLESS:
        return "break" in texts  # Without one, it is meant to idle for good.
    condition = texts[: texts.index("do")] if "do" in texts else texts
    return _ABOUT_ITSELF.isdisjoint(condition) and _WAYS_OUT.isdisjoint(texts)
