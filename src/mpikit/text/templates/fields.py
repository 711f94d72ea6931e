"""Languages that only substitute: Python's `{name}`, the shell's `${NAME}`, and `{{name}}`."""

import re
from collections.abc import Iterator
from string import Formatter

from mpikit.model.placeholder import HOLE
from mpikit.text.masking import VARIABLES
from mpikit.text.templates.actions import Action, ActionKind, broken

_VARIABLES_AS_A_LINE = rf"(?m)^[ \t]*({VARIABLES}|\$\([^()\n]+\)|\$[A-Za-z_]\w*|{HOLE})[ \t]*$"
_PARAMETER = r"\{\{(?:[^{}\n]|\{[^{}\n]*\})+\}\}"


def lex_format(text: str) -> Iterator[Action]:
    position = 0
    try:
        for literal, name, spec, conversion in Formatter().parse(text):
            position += len(literal)
            if name is None:
                if literal.endswith(("{", "}")):  # It was doubled.
                    yield Action(position, position + 1, ActionKind.SILENT)
                    position += 1
                continue
            inside = position + 1 + len(name) + 2 * bool(conversion)
            end = inside + text.startswith(":", inside) + len(spec or "") + 1
            if re.fullmatch(r"\w[\w.\[\]]*", name) and not (spec or "").startswith(" "):
                yield Action(
                    position, end, ActionKind.VALUE, name
                )  # The rest is YAML, such as `{}`.
            position = end
    except ValueError as error:
        brace = re.compile("[{}]").search(text, position)
        at = brace.start() if brace else position
        hint = "close the field, or double a brace that is meant as text"
        raise broken(f"Python cannot format this: {error}", hint, at, at + 1) from None


def lex_parameters(text: str) -> Iterator[Action]:
    for found in re.finditer(_PARAMETER, text):
        yield Action(*found.span(), ActionKind.VALUE, found[0][2:-2].strip())


def lex_variables(text: str) -> Iterator[Action]:
    """Any variable but one that stands for whole lines is a placeholder as it is."""
    for found in re.finditer(_VARIABLES_AS_A_LINE, text):
        yield Action(*found.span(1), ActionKind.VALUE, found[1], prints_lines=True)
