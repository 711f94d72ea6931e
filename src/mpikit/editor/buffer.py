"""One state of an open file: what lint says of it, and its places in the editor's terms."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from lsprotocol import types
from pygls.workspace import PositionCodec

from mpikit.model.errors import MpikitError
from mpikit.model.finding import Finding, Span
from mpikit.model.report import Report
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import Input
from mpikit.operations.lint import lint_file, report_of
from mpikit.sources import Kustomizations, SourceFile

_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
"""The protocol knows fewer line ends than `str.splitlines` does."""
_LARGE = 50_000
MARK = "\ufeff"
"""A few editors send the byte order mark, which the reader's columns do not count."""


class Buffer:
    def __init__(
        self, path: str, text: str, configured: Configuration | MpikitError, codec: PositionCodec
    ) -> None:
        self.path = path
        self.text = text
        self.configured = configured
        self.configuration = (
            configured if isinstance(configured, Configuration) else Configuration()
        )
        self.notes_on: dict[str, str] = {}
        """What a person must check if the text becomes one that an action has offered."""
        self._codec = codec
        self._offsets: dict[int, Sequence[int]] = {}
        is_excluded = self.configuration.matches(path, self.configuration.exclude)
        self._input = self._as_it_stands(b"" if is_excluded else text.encode(errors="replace"))
        self._surroundings = self._input.surroundings

    @property
    def is_large(self) -> bool:
        """Whether a check takes longer than the gap between two keystrokes may."""
        return len(self.text) > _LARGE

    @cached_property
    def lines(self) -> list[str]:
        """With their ends, and an empty one for the place after the last."""
        return [*re.findall(_LINE, self.text), ""]

    @cached_property
    def file(self) -> SourceFile:
        return self._input.read()

    @cached_property
    def report(self) -> Report:
        """Raises `MpikitError` where `mpikit lint` could not run either."""
        if not (self.file.sources or self.file.findings or self.file.skipped):
            return Report()
        if isinstance(self.configured, MpikitError):
            raise self.configured
        return report_of([lint_file(self.file, self.configuration)], self.configuration)

    def is_current(self, configured: Configuration | MpikitError) -> bool:
        """Most open files hold no job, and so their kustomizations need no watching."""
        return configured is self.configured and (
            not self._input.is_of_interest
            or self._as_it_stands(None).surroundings == self._surroundings
        )

    def with_text(self, text: str) -> "Buffer":
        return Buffer(self.path, text, self.configured, self._codec)

    def findings_in(self, wanted: types.Range) -> list[Finding]:
        """Return the findings that touch a range."""
        ranges = ((each, self.range_of_finding(each)) for each in self.report.findings)
        return [each for each, at in ranges if at.start <= wanted.end and wanted.start <= at.end]

    def range_of_finding(self, finding: Finding) -> types.Range:
        return self.range_of(finding.location.span if finding.location else Span(1, 1, 1, 1))

    def range_of(self, span: Span) -> types.Range:
        line, column, end_line, end_column = span
        return types.Range(self.position(line, column), self.position(end_line, end_column))

    def range_of_line(self, line: int) -> types.Range:
        text = self.line(line - 1)
        return self.range_of(Span(line, len(text) - len(text.lstrip()) + 1, line, len(text) + 1))

    def line(self, index: int) -> str:
        return self.lines[index].rstrip("\r\n") if index < len(self.lines) else ""

    def before(self, position: types.Position) -> str:
        """Return the text between the start of a position's line and the position."""
        column = bisect_left(self._offsets_in(position.line), position.character)
        return self.line(position.line)[:column].removeprefix(MARK * (position.line == 0))

    def position(self, line: int, column: int) -> types.Position:
        """Both count from 1, as in a `Span`."""
        offsets = self._offsets_in(line - 1)
        column += line == 1 and self.text.startswith(MARK)
        return types.Position(line - 1, offsets[min(column, len(offsets)) - 1])

    def edit_to(self, text: str) -> types.TextEdit:
        """Replace only the lines from the first change to the last, so that the cursor stays."""
        old, new = self.lines[:-1], re.findall(_LINE, text)
        most = min(len(old), len(new))
        start = next((n for n in range(most) if old[n] != new[n]), most)
        kept = next((n for n in range(most - start) if old[~n] != new[~n]), most - start)
        end = types.Position(len(old) - kept, 0)
        if not kept and not self.text.endswith(("\r", "\n")):
            end = self.range_of_line(len(old)).end
        changed = "".join(new[start : len(new) - kept])
        return types.TextEdit(types.Range(types.Position(start, 0), end), changed)

    def _offsets_in(self, index: int) -> Sequence[int]:
        """The editor's count for each column. Minified JSON has all its findings on one line."""
        if index not in self._offsets:
            line = self.line(index)
            self._offsets[index] = (
                range(len(line) + 1)
                if line.isascii()
                else list(accumulate(map(self._codec.client_num_units, line), initial=0))
            )
        return self._offsets[index]

    def _as_it_stands(self, content: bytes | None) -> Input:
        is_patch = self.configuration.matches(self.path, self.configuration.partial)
        blanks = self.configuration.blanks
        return Input(
            self.path, content, partial=is_patch, neighbours=Kustomizations(), blanks=blanks
        )
