"""Rendering a chart, and tracing each rendered line to its template's."""

import os
import re
import shutil
import tempfile
from bisect import bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property

from mpikit.model.finding import Location, Span
from mpikit.sources.building.programs import missing, output_of
from mpikit.sources.reading import collect
from mpikit.sources.source import SourceFile
from mpikit.text.file import TextFile, UnreadableError, read_text
from mpikit.text.positions import Lines
from mpikit.text.stream import parse_stream

CHART_FILE = "Chart.yaml"
_SOURCE_COMMENT = r"(?m)^---\n# Source: [^/\n]+/(.+)\n"


def build_chart(
    folder: str, values: Sequence[str] = (), sets: Sequence[str] = (), namespace: str = ""
) -> SourceFile:
    """Run `helm template` with these values files and `key=value` settings. Raises MpikitError."""
    helm = shutil.which("helm")
    if helm is None:
        raise missing("helm", folder)
    # Absolute paths, so that Helm takes none of them for a flag, a URL or a repository.
    command = [helm, "template", os.path.abspath(folder)]
    command += [f"--values={_csv_field(os.path.abspath(file))}" for file in values]
    command += [f"--set={setting}" for setting in sets]
    command += [f"--namespace={namespace}"] if namespace else []
    with tempfile.TemporaryDirectory() as empty:
        text = output_of(command, folder, {"HELM_PLUGINS": empty, "HELM_NO_PLUGINS": "1"})
    return collect(TextFile(folder, text), parse_stream(text, _Chart(folder, text).locate))


def _csv_field(path: str) -> str:
    """Helm splits this flag's value at commas."""
    return '"' + path.replace('"', '""') + '"'


class _Chart:
    def __init__(self, folder: str, rendered: str) -> None:
        marks = list(re.finditer(_SOURCE_COMMENT, rendered))
        ends = [*(mark.start() for mark in marks[1:]), len(rendered)]
        self._starts = [0, *(mark.end() for mark in marks)]
        self._parts = [_Rendering(os.path.join(folder, CHART_FILE), rendered)] + [
            _Rendering(os.path.normpath(os.path.join(folder, mark[1])), rendered[mark.end() : end])
            for mark, end in zip(marks, ends, strict=False)
        ]

    def locate(self, start: int, end: int) -> Location:
        index = bisect_right(self._starts, start) - 1
        return self._parts[index].locate(start - self._starts[index], end - self._starts[index])


class _Rendering:
    """What one template produced. Helm keeps no line numbers, so the two texts are aligned."""

    def __init__(self, file: str, text: str) -> None:
        self._file = file
        self._text = text
        self._lines = Lines(file, text)

    def locate(self, start: int, end: int) -> Location:
        rendered = self._lines.locate(start, end)
        if not self._template:  # In a packed subchart.
            return rendered._replace(span=Span(1, 1, 1, 1), source_line="")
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

    def _template_line(self, rendered: int) -> int:
        """A line with no counterpart came from an action between its aligned neighbours."""
        if rendered in self._aligned:
            return self._aligned[rendered]
        above = max((b for a, b in self._aligned.items() if a < rendered), default=-1)
        below = min((b for a, b in self._aligned.items() if a > rendered), default=None)
        between = range(len(self._template))[above + 1 : below]
        output = r"\{\{(?!-?\s*(?:if|else|end|with|range|\$\w+ *:?=|/\*))"
        actions = (number for number in between if re.search(output, self._template[number]))
        return next(actions, max(above, 0))


def _skeleton(line: str) -> str:
    """Return what rendering leaves alone in a line: its indent and key."""
    key = re.match(r"[ -]*[\w./-]+:(?!\S)", line)
    return key[0] if key else line.rstrip()
