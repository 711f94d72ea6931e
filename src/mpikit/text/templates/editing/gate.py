"""What an edit must pass, whichever way it was made. Each check raises `UncertainError`."""

from mpikit.model.finding import Location
from mpikit.text.stream import Stream
from mpikit.text.templates.actions import ActionKind
from mpikit.text.templates.editing.differences import first_difference, says
from mpikit.text.templates.editing.errors import UncertainError
from mpikit.text.templates.editing.stage import Stage
from mpikit.text.templates.variant import stands_for_lines


def require_every_branch(old: Stage) -> None:
    for branch in old.variants.template.branches:
        if branch.opener and not any(choice.allows(branch.needs) for choice in old.changes):
            reason = "this branch gives no valid job in which to prove the edit"
            raise UncertainError(reason, branch.opener.start)


def require_wanted_data(old: Stage, new: Stage) -> None:
    """A hole that has left the reach of its variables is another hole, so this finds that too."""
    for choice, stream in new.streams.items():
        before = old.streams[choice]
        for was, document in zip(before.documents, stream.documents, strict=True):
            wanted = new.changes[choice].get(was.index, was).data
            if not says(document.data, wanted):
                place = document.locate(first_difference(document.data, wanted), on_key=True)
                reason = "no one edit makes this field right in each branch"
                raise UncertainError(reason, new.variants.lines.offset(place.span))
        for key, place in _repeated_keys(stream).items():
            if key not in _repeated_keys(before):
                reason = "this field would be given twice in some branch"
                raise UncertainError(reason, new.variants.lines.offset(place.span))


def require_same_conditions(old: Stage, new: Stage) -> None:
    known = {name for name, _ in old.variants.deciding}
    for (name, _), branches in new.variants.deciding.items():
        if name not in known and (block := branches[0].block):
            reason = "this condition would have to move away from its variables"
            raise UncertainError(reason, block.opener.start)


def require_nothing_lost(old: Stage, text: str) -> None:
    """A value may go with its field, but no comment, and no action that prints whole lines."""
    for offset, comment in old.outline.comments.items():
        if comment not in text:
            raise UncertainError("this comment would be lost", offset)
    for action in old.variants.template.actions:
        if action.kind is ActionKind.VALUE and stands_for_lines(old.text, action):
            end = action.indent.start if action.indent else action.end
            if old.text[action.start : end].strip("${}()- ") not in text:
                raise UncertainError("what this action prints would be lost", action.start)


def _repeated_keys(stream: Stream) -> dict[str, Location]:
    warnings = (each for found in stream.warnings.values() for each in found)
    return {str(each.path[-1]): each.location for each in warnings if each.location}
