"""The few colours and weights that reports use."""

from enum import StrEnum

from mpikit.model.finding import Severity


class Ink(StrEnum):
    BOLD = "1"
    FAINT = "2"
    RED = "1;31"
    GREEN = "1;32"
    YELLOW = "1;33"
    CYAN = "1;36"


SEVERITY_INKS = {
    Severity.ERROR: Ink.RED,
    Severity.WARNING: Ink.YELLOW,
    Severity.HINT: Ink.CYAN,
}


def paint(text: str, ink: Ink, color: bool) -> str:
    return f"\x1b[{ink}m{text}\x1b[0m" if color else text
