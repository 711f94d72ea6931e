"""What mpikit has to say about a manifest, and where."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from mpikit.model.edit import Fix
from mpikit.model.fields import FieldPath
from mpikit.model.wording import with_hint


class Severity(StrEnum):
    ERROR = "error"
    """The manifest alone proves that the job will be refused, will fail, or breaks the policy."""
    WARNING = "warning"
    """The job probably fails or wastes resources."""
    HINT = "hint"
    """Advice, shown on request."""

    def at_least(self, other: "Severity") -> bool:
        return _RANK[self] >= _RANK[other]


_RANK = {Severity.HINT: 0, Severity.WARNING: 1, Severity.ERROR: 2}


class Span(NamedTuple):
    """A stretch of text. Lines and columns count from 1, and the end column is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int


class Location(NamedTuple):
    file: str
    span: Span
    source_line: str = ""
    """The text of the span's first line."""

    @staticmethod
    def of_line(file: str, line: int | None = None) -> "Location":
        """Return the start of a line; without one, that of the file."""
        return Location(file, Span(line or 1, 1, line or 1, 1))

    def __str__(self) -> str:
        return f"{self.file}:{self.span.line}:{self.span.column}"


class Finding(NamedTuple):
    """One problem. The pure layers give its path; whoever read the file adds its location."""

    rule: str
    severity: Severity
    message: str
    hint: str = ""
    path: FieldPath = ()
    """The field at fault. For a missing field, the path that it would have."""
    on_key: bool = False
    """Whether the fault lies in the field's name rather than in its value."""
    fix: Fix | None = None
    because: tuple[FieldPath, ...] = ()
    """Other fields that the verdict rests on. It is dropped if one of them is in doubt."""
    excerpt: str = ""
    """The words at fault inside a long string, such as `-np 16` in a shell script."""
    location: Location | None = None
    job: str = ""
    """The job's name, as `name` or `namespace/name`."""
    binding: bool = False
    """Whether this is the policy's verdict, which nothing in a job can silence."""

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return f"{place}{self.severity}[{self.rule}] {with_hint(self.message, self.hint)}"


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity is Severity.ERROR]


class Skipped(NamedTuple):
    """A file, or a job in it, that was not checked. The reason includes the way out."""

    file: str
    reason: str
    line: int | None = None


class SkippedLookalike(Skipped):
    """An object that only resembles an MPIJob, as another product's does."""


class SkippedWithoutJob(Skipped):
    """What shows no sign of a job. It is listed like the others, and never fails a run."""
