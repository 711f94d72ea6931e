"""The few terminal styles that reports use."""

from enum import StrEnum

from mpikit.model.finding import Severity


class Style(StrEnum):
    BOLD = "1"
    FAINT = "2"
    RED = "1;31"
    GREEN = "1;32"
    YELLOW = "1;33"
    CYAN = "1;36"


SEVERITY_STYLES = {
    Severity.ERROR: Style.RED,
    Severity.WARNING: Style.YELLOW,
    Severity.HINT: Style.CYAN,
}


def paint(text: str, style: Style, color: bool) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if color else text
