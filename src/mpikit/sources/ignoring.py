"""Patterns in the syntax of `.gitignore`.

The pathspec library does this too, but takes longer to import than a whole lint run.
"""

import re
from collections.abc import Iterable
from functools import cached_property

_TOKENS = r"\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^]])*\]|\*+|."
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "lower": "a-z",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


class Patterns:
    """The lines of one ignore file. Paths are relative to its folder and use `/`."""

    def __init__(self, lines: Iterable[str]) -> None:
        trimmed = (_trimmed(line) for line in lines if not line.startswith("#"))
        self._patterns = [_Pattern(line) for line in trimmed if line.strip("!/")][::-1]

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Say whether the last pattern that matches ignores `path`; None if none matches."""
        for pattern in self._patterns:
            if pattern.hallmark in path and pattern.matches(path, is_folder):
                return not pattern.negated
        return None

    def covers(self, file: str) -> bool:
        """Tell whether `file`, or a folder that it lies in, is ignored."""
        if not self._patterns:
            return False
        folders = (file[:end] for end, character in enumerate(file) if character == "/")
        return any(self.verdict(path, True) for path in folders) or bool(self.verdict(file, False))


class _Pattern:
    def __init__(self, line: str) -> None:
        self.negated = line.startswith("!")
        self._folders_only = line.endswith("/")
        self._glob = line.removeprefix("!").removesuffix("/")
        self._anchored = "/" in self._glob
        head = self._glob.replace("\\", "[").partition("[")[0]
        words = head.replace("?", "*").replace("/", "*").split("*")
        self.hallmark = max(words, key=len)
        """Text that every match contains. It spares most patterns from being compiled."""

    def matches(self, path: str, is_folder: bool) -> bool:
        if self._folders_only and not is_folder:
            return False
        subject = path if self._anchored else path.rpartition("/")[2]
        return self._expression.fullmatch(subject + "/") is not None

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        *folders, last = self._glob.removeprefix("/").split("/")
        steps = ["(?:[^/]+/)*" if _spans_folders(step) else _step(step) for step in folders]
        steps = [s for n, s in enumerate(steps) if s != "(?:[^/]+/)*" or steps[n - 1 : n] != [s]]
        ending = "(?:[^/]+/)+" if self._anchored and _spans_folders(last) else _step(last)
        try:
            return re.compile("".join(steps) + ending, re.DOTALL)
        except re.error:  # Such as the range [z-a], which matches nothing in Git.
            return re.compile("(?!)")


def _trimmed(line: str) -> str:
    line = line.removesuffix("\r")
    bare = line.rstrip(" ")
    return line[: len(bare) + 1] if bare.endswith("\\") else bare


def _spans_folders(step: str) -> bool:
    return len(step) > 1 and not step.strip("*")


def _step(glob: str) -> str:
    """Translate one name. Each `*` but the last commits to its first match, so none backtracks."""
    runs = [""]
    for token in re.findall(_TOKENS, glob):
        if token[0] == "*":
            runs.append("")
        else:
            runs[-1] += _character(token)
    if len(runs) == 1:
        return f"{runs[0]}/"
    return runs[0] + "".join(f"(?>[^/]*?{run})" for run in runs[1:-1]) + f"[^/]*{runs[-1]}/"


def _character(token: str) -> str:
    if token == "?":
        return "[^/]"
    if token in ("[", "\\"):  # Left open, which Git takes for no match.
        return "(?!)"
    if token[0] != "[":
        return re.escape(token[-1])
    negated = token[1] in "!^"
    members = re.sub(
        r"\[:(\w+):\]|\\?([^-])",
        lambda member: _CLASSES.get(member[1], "") if member[1] else re.escape(member[2]),
        token[1 + negated : -1],
    )
    return f"(?!/)[{'^' * negated}{members}]"
