"""What the lexers of all template languages have in common."""

from enum import Enum, auto
from typing import NamedTuple

from mpikit.model.finding import Severity
from mpikit.model.manual import declare
from mpikit.text.faults import Fault, ParseError

INVALID_TEMPLATE = declare(
    "invalid-template",
    Severity.ERROR,
    """The template engine would refuse the text, whatever the values.

    An action is not closed, or an `if` or a loop has no end, or an end too many. No job in
    the file is checked until that is mended.
    """,
)


class ActionKind(Enum):
    VALUE = auto()
    """It prints something."""
    SILENT = auto()
    """An assignment, for one."""
    COMMENT = auto()
    IF = auto()
    LOOP = auto()
    GROUP = auto()
    """It opens lines that are always printed."""
    DEFINITION = auto()
    """It opens lines that are printed elsewhere, if at all."""
    CAPTURE = auto()
    """It opens lines that are printed after some change, so that nothing is known of them."""
    ELSE_IF = auto()
    ELSE = auto()
    END = auto()


OPENERS = frozenset(
    (ActionKind.IF, ActionKind.LOOP, ActionKind.GROUP, ActionKind.DEFINITION, ActionKind.CAPTURE)
)


class Indent(NamedTuple):
    """A call that indents what an action prints."""

    width: int | None
    """None if it is worked out as the template runs."""
    start: int
    end: int
    """Where the width is written."""
    first_line: bool = True
    new_line: bool = False


class Action(NamedTuple):
    start: int
    end: int
    kind: ActionKind
    code: str = ""
    """What it prints, tests or assigns."""
    trims_before: bool = False
    trims_after: bool = False
    reads: frozenset[str] = frozenset()
    declares: tuple[str, ...] = ()
    """Variables that last until the end of the block."""
    assigns: tuple[str, ...] = ()
    indent: Indent | None = None
    prints_lines: bool = False
    """Whether it is of the kind that prints several lines, as an `include` is."""


def broken(message: str, hint: str, start: int, end: int) -> ParseError:
    return ParseError(Fault(INVALID_TEMPLATE, message, hint, start, end))
