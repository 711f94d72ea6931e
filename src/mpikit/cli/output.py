"""Data goes to stdout, and everything else to stderr."""

import os
import sys
from collections.abc import Iterable
from enum import IntEnum
from typing import TYPE_CHECKING, TextIO

from mpikit.model.finding import Finding, Skipped
from mpikit.model.wording import file_and_line
from mpikit.reporting.escaping import printable

if TYPE_CHECKING:
    from mpikit.operations.migration.results import Remark


class Status(IntEnum):
    FINE = 0
    FINDINGS = 1
    """Errors in the input, or pending changes."""
    COULD_NOT_RUN = 2


def emit(data: str) -> None:
    """Write to stdout as UTF-8, whatever the locale, and with line ends left as they are."""
    sys.stdout.flush()
    remaining = memoryview(data.encode(errors="backslashreplace"))
    while remaining:  # Unbuffered, as in many containers, a write may take only a part.
        remaining = remaining[sys.stdout.buffer.write(remaining) :]
    sys.stdout.buffer.flush()


def tell(message: str) -> None:
    """Write a message for a person to stderr. Control characters in it stay text."""
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


def tell_findings(findings: Iterable[Finding]) -> None:
    """Write located findings to stderr, each with its source line."""
    from mpikit.reporting.text import format_finding

    color = wants_color(sys.stderr)
    for finding in findings:
        print(format_finding(finding, color).rstrip("\n"), file=sys.stderr)


def tell_remarks(remarks: Iterable["Remark"]) -> None:
    from mpikit.reporting.migration.summary import note_lines

    for line in note_lines(remarks, wants_color(sys.stderr)):
        print(line, file=sys.stderr)


def tell_skipped(skipped: Iterable[Skipped]) -> None:
    for file, reason, line in skipped:
        tell(f"{file_and_line(printable(file), line)}: skipped: {reason}")


def wants_color(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    return stream.isatty() and os.environ.get("TERM") != "dumb"
