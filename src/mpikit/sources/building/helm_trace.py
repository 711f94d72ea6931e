"""Tracing each line that Helm prints to its template's."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from mpikit.model.finding import Location, Span
from mpikit.model.placeholder import hole
from mpikit.sources.headers import names_job
from mpikit.sources.passage import Replacement
from mpikit.text.file import UnreadableError, read_text
from mpikit.text.positions import Lines

CHART_FILE = "Chart.yaml"
_SOURCE_COMMENT = r"(?m)^---\n# Source: [^/\n]+/(.+)\n"
_ONE_VALUE = r"\{\{ *\$?\.Values\.[\w.]+(?: *\| *(?:s?quote|lower|upper|trim|toString))* *\}\}"


class ChartTrace:
    def __init__(self, folder: str, built: str) -> None:
        marks = list(re.finditer(_SOURCE_COMMENT, built))
        ends = [*(mark.start() for mark in marks[1:]), len(built)]
        self._starts = [0, *(mark.end() for mark in marks)]
        self._parts = [_Output(os.path.join(folder, CHART_FILE), "")] + [
            _Output(os.path.normpath(os.path.join(folder, mark[1])), built[mark.end() : end])
            for mark, end in zip(marks, ends, strict=False)
        ]

    def locate(self, start: int, end: int) -> Location:
        index = bisect_right(self._starts, start) - 1
        return self._parts[index].locate(start - self._starts[index], end - self._starts[index])

    def empty_values(self) -> Iterator[Replacement]:
        """Yield a hole for each action that prints one of the values, and printed nothing."""
        for offset, part in zip(self._starts, self._parts, strict=True):
            for start, end, text in part.empty_values():
                yield Replacement(offset + start, offset + end, text)


class _Output:
    """What one template produced. Helm keeps no line numbers, so the two texts are aligned."""

    def __init__(self, file: str, text: str) -> None:
        self._file = file
        self._text = text
        self._lines = Lines(file, text)

    def locate(self, start: int, end: int) -> Location:
        rendered = self._lines.locate(start, end)
        if not self._template:  # In a packed subchart.
            return Location.of_line(self._file)
        number = self._template_line(rendered.span.line - 1)
        line = self._template[number]
        span = rendered.span
        stop = span.end_column - 1 if span.end_line == span.line else None
        words = rendered.source_line[span.column - 1 : stop]
        if line[span.column - 1 :].startswith(words):
            column = span.column - 1
        elif action := re.search(r"\{\{.*\}\}|\{\{.*", line):
            column, words = action.start(), action[0]
        else:
            column, words = len(line) - len(line.lstrip()), line.strip()
        span = Span(number + 1, column + 1, number + 1, column + 1 + len(words))
        return Location(self._file, span, line)

    def empty_values(self) -> Iterator[Replacement]:
        if not names_job(self._text):
            return
        lines = self._text.split("\n")
        starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
        for number, line in enumerate(lines if self._template else ()):
            for action, start, end in _printed(self._template[self._template_line(number)], line):
                if line[start:end] in ("", '""', "''") and re.fullmatch(_ONE_VALUE, action):
                    gap = " " * (start > len(line))
                    start, end = min(start, len(line)), min(end, len(line))
                    yield Replacement(
                        starts[number] + start, starts[number] + end, gap + hole(action)
                    )

    @cached_property
    def _template(self) -> list[str]:
        try:
            return read_text(self._file).normalised().split("\n")
        except UnreadableError:
            return []

    @cached_property
    def _aligned(self) -> dict[int, int]:
        rendered, template = (
            [_skeleton(line) for line in lines]
            for lines in (self._text.split("\n"), self._template)
        )
        blocks = SequenceMatcher(None, rendered, template, autojunk=False).get_matching_blocks()
        pairs = ((a + n, b + n) for a, b, size in blocks for n in range(size))
        return {a: b for a, b in pairs if rendered[a]}

    @cached_property
    def _anchors(self) -> list[int]:
        return list(self._aligned)

    def _template_line(self, rendered: int) -> int:
        """A line with no counterpart came from an action between its aligned neighbours."""
        if rendered in self._aligned:
            return self._aligned[rendered]
        index = bisect_right(self._anchors, rendered)
        above = self._aligned[self._anchors[index - 1]] if index else -1
        below = self._aligned[self._anchors[index]] if index < len(self._anchors) else None
        between = range(len(self._template))[above + 1 : below]
        output = r"\{\{(?!-?\s*(?:if|else|end|with|range|\$\w+ *:?=|/\*))"
        actions = (number for number in between if re.search(output, self._template[number]))
        return next(actions, max(above, 0))


def _printed(template: str, line: str) -> list[tuple[str, int, int]]:
    """Return each action of a template's line with what it printed, if it made `line`."""
    first, *rest = re.split(r"(\{\{(?:[^{}]|\{[^{}]*\})*+\}\})", template.rstrip())
    line += " " * (line.rstrip() == first.rstrip() and len(line) < len(first))  # It was trimmed.
    if not (first.strip() and line.startswith(first)):
        return []
    printed, start = [], len(first)
    for action, literal in zip(rest[::2], rest[1::2], strict=True):
        end = line.find(literal, start) if literal else max(start, len(line.rstrip()))
        if end < 0:
            return []
        printed.append((action, start, end))
        start = end + len(literal)
    return printed


def _skeleton(line: str) -> str:
    """Return what rendering leaves alone in a line: its indent and key."""
    key = re.match(r"[ -]*[\w./-]+:(?!\S)", line)
    return key[0] if key else line.rstrip()
