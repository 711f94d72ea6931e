"""An entry's text at another depth, with the `indent` of each action in it shifted too."""

from collections.abc import Iterator

from mpikit.text.editing.lines import next_line
from mpikit.text.editing.splices import Splice, spliced
from mpikit.text.templates.actions import Action, ActionKind
from mpikit.text.templates.editing.errors import UncertainError
from mpikit.text.templates.editing.outline import Spot
from mpikit.text.templates.template import Template
from mpikit.text.templates.variant import stands_for_lines


def shifted(template: Template, spot: Spot, margin: int, key: str) -> str:
    """Return the entry's lines, at `margin` and under `key`."""
    top, end, by = spot.top, spot.end, margin - spot.margin
    splices = [Splice(spot.start, spot.key_end, key)]
    if by:
        splices += _margins(
            template, top if spot.has_own_line else next_line(template.text, top), end, by
        )
        splices += (_width(template, each, by) for each in template.actions_in(top, end))
    return " " * margin * (not spot.has_own_line) + spliced(template.text, splices, top, end)


def _margins(template: Template, start: int, end: int, by: int) -> Iterator[Splice]:
    text = template.text
    while start < end:
        line = text[start : next_line(text, start)]
        margin = len(line) - len(line.lstrip(" "))
        first = next(iter(template.actions_in(start + margin, start + margin + 1)), None)
        if line.strip() and not (first and _stays(first, start)):
            yield Splice(start, start + margin, " " * max(margin + by, 0))
        start += len(line)


def _stays(action: Action, line: int) -> bool:
    """Tell whether the white space before an action is not the depth of what it prints."""
    if action.start < line:  # It began on an earlier line.
        return True
    indent = action.indent
    if indent and indent.first_line and not indent.new_line:
        return True
    return action.start == line and (action.kind is not ActionKind.VALUE or indent is not None)


def _width(template: Template, action: Action, by: int) -> Splice:
    indent = action.indent
    if indent and indent.width is not None and indent.width + by >= 0:
        return Splice(indent.start, indent.end, str(indent.width + by))
    if indent:
        reason = "this line moves to another depth, and its `indent` is no plain number to shift"
        raise UncertainError(reason, action.start)
    if action.kind is ActionKind.VALUE and stands_for_lines(template.text, action):
        is_at_the_edge = template.text[action.start - 1] == "\n"
        if action.prints_lines or action.trims_before or is_at_the_edge:
            reason = "this line moves to another depth, and has no `indent` to move what it prints"
            raise UncertainError(reason, action.start)
    return Splice(action.end, action.end)
