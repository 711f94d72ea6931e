"""Taking entries out, with the blocks that hold nothing else, or turning them into comments."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from mpikit.model.fields import is_within
from mpikit.text.editing.lines import next_line
from mpikit.text.editing.splices import Splice, spliced
from mpikit.text.templates.actions import ActionKind
from mpikit.text.templates.editing.errors import UncertainError
from mpikit.text.templates.editing.outline import Outline, Spot
from mpikit.text.templates.languages import as_comment
from mpikit.text.templates.template import Block, Template

_PLAIN_KEY = re.compile(r"[\w\"']")


def comment_out(outline: Outline, *, carried: bool) -> list[Splice]:
    """Turn entries into comments: those that a move has `carried` along, or the others."""
    entries = (
        view.tree.entry_at(path)
        for view in outline.views
        for path in view.change.commented
        if carried == any(is_within(path, source) for source, _ in view.change.moves)
    )
    spots = {outline[entry]: None for entry in entries if entry and not entry.parent.flow}
    return [each for spot in spots for each in _as_comments(outline.template, spot)]


def _as_comments(template: Template, spot: Spot) -> Iterator[Splice]:
    """An action that prints several lines would break out of YAML's comment."""
    text, start, end = template.text, spot.start, spot.end
    yield Splice(start, start, "# ")
    for action in template.actions_in(start, end):
        if action.kind is ActionKind.VALUE and (action.indent or action.prints_lines):
            written = as_comment(template.language, text[action.start : action.end])
            yield Splice(action.start, action.end, written)
    while (start := next_line(text, start)) < end:
        line = text[start : next_line(text, start)]
        margin = len(line) - len(line.lstrip(" "))
        first = template.actions_in(start + margin, start + margin + 1)
        if line.strip() and not (
            first and (first[0].kind is not ActionKind.VALUE or first[0].start < start)
        ):
            inner = " " * (margin - spot.margin)
            yield Splice(start, start + margin, f"{' ' * spot.margin}# {inner}")


def cut(template: Template, spot: Spot, instead: str = "") -> Splice:
    """Remove an entry's lines. After a dash, the next key moves up to take its place."""
    if spot.has_own_line:
        return Splice(spot.top, spot.end, instead)
    content = spot.end + spot.margin
    is_next = template.text[spot.end : content].isspace() and _PLAIN_KEY.match(
        template.text, content
    )
    if is_next and not instead:
        return Splice(spot.start, content)
    return Splice(len(template.text[: spot.start].rstrip(" ")), spot.end, f"\n{instead}")


def delete(outline: Outline, spot: Spot) -> Splice:
    """Remove an entry, but keep each comment in it that stands nowhere else."""
    template, top, end = outline.template, spot.top, spot.end
    written = {
        action: template.text[action.start : action.end]
        for action in template.actions
        if action.kind in (ActionKind.SILENT, ActionKind.COMMENT) and action.code
    }
    notes = outline.comments | {action.start: text for action, text in written.items()}
    counts = Counter(notes.values())
    unique = {
        at: text for at, text in sorted(notes.items()) if top <= at < end and counts[text] == 1
    }
    for action in written:
        if action.kind is ActionKind.SILENT and action.start in unique:
            raise UncertainError("this action stands in a field that must go", action.start)
    return cut(template, spot, "".join(f"{' ' * spot.margin}{text}\n" for text in unique.values()))


def with_emptied_blocks(template: Template, splices: Iterable[Splice]) -> list[Splice]:
    """Add the removal of each block in which the splices leave nothing."""
    splices = list(splices)
    removals = [each for each in splices if each.start < each.end and not each.text]
    around = {b.block for each in removals for b in template.branch_at(each.start).lineage}
    for block in reversed(template.blocks):
        if block in around and (lines := _if_emptied(template, block, splices)):
            splices.append(lines)
    return splices


def _if_emptied(template: Template, block: Block, splices: list[Splice]) -> Splice | None:
    text = template.text
    start, end = text.rfind("\n", 0, block.opener.start) + 1, next_line(text, block.closer.end)
    own = [*(branch.opener for branch in block.branches), block.closer]
    within = [each for each in splices if start < each.start < end or start < each.end < end]
    within += (Splice(action.start, action.end) for action in own if action)
    return None if spliced(text, within, start, end).strip() else Splice(start, end)
