"""Loops in which a script waits for something, with no limit to how long."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from mpikit.linting.launch.shell import SimpleCommand
from mpikit.linting.launch.words import Word

_LOOPS = frozenset({"while", "until", "for", "select"})
_LEADS = frozenset({"do", "then", "else", "elif", "if", "{", "!"})
_ENDLESS = frozenset({"true", ":", "sleep"})
_ABOUT_ITSELF = frozenset({"read", "getopts", "kill", "pgrep", "ps", "wait"})
_POLLS = frozenset({"sleep", "ssh", "nc", "ping", "nslookup", "getent", "mpirun"})
_WAYS_OUT = frozenset({"break", "exit", "return", "kill"})
_COUNTS_OR_TIMES = r"\(\(|\blet\b|\bexpr\b|\bshift\b|\+=|SECONDS|\+%s"
_COMPARES = r"\[|\(\(|\btest\b|\blet\b"
_IN_BACKGROUND = r"(?:[\s;]*+[)}])?(?: *+[\d&]?>>? *+[^\s;]++)* *+&(?![&>])"
_MAX_LOOPS = 64


def has_loop(text: str) -> bool:
    """Tell, without reading it, whether a text may hold a loop that waits."""
    return "done" in text and ("until" in text or "while" in text)


def endless_waits(script: Sequence[SimpleCommand]) -> Iterator[Word]:
    """Yield the `until` or `while` of each loop that holds a script until something happens."""
    commands = [words for words, _ in script]
    if not commands or not has_loop(commands[0][0].script):
        return
    opened: list[tuple[Word, int]] = []
    closed = 0
    for index, words in enumerate(commands):
        first = _program(words)
        if first.text in _LOOPS:
            opened.append((first, index))
        elif first.text == "done" and opened and closed < _MAX_LOOPS:
            (keyword, start), closed = opened.pop(), closed + 1
            is_aside = re.match(_IN_BACKGROUND, first.script[first.end : first.end + 200])
            if not is_aside and _waits(keyword, commands[start:index], first):
                yield keyword


def _program(words: Sequence[Word]) -> Word:
    return next(dropwhile(lambda word: word.text in _LEADS, words), words[-1])


def _waits(keyword: Word, loop: Sequence[Sequence[Word]], done: Word) -> bool:
    words = [word for command in loop for word in command if word.start > keyword.start]
    names = [word.basename for word in words]
    if keyword.text not in ("until", "while") or "do" not in names or _POLLS.isdisjoint(names):
        return False
    body = names.index("do")
    ways_out = _WAYS_OUT.intersection(_program(command).text for command in loop)
    counts = re.search(_COUNTS_OR_TIMES, keyword.script[keyword.start : done.start])
    if keyword.text == "while" and names[0] in _ENDLESS:
        return "break" in ways_out and not counts  # Without one, it is meant to idle for good.
    is_bounded = counts and re.search(_COMPARES, keyword.script[keyword.start : words[body].start])
    return not (ways_out or is_bounded) and _ABOUT_ITSELF.isdisjoint(names[:body])
