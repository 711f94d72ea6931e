"""Rewriting a template, and proving the result in every variant before anyone sees it."""

from collections.abc import Mapping
from typing import TypeAlias

from mpikit.model.edit import Change
from mpikit.model.finding import Location
from mpikit.model.shape import shape_of
from mpikit.text.editing.lines import with_line_ends_of, with_plain_line_ends
from mpikit.text.editing.modeline import with_modeline_for
from mpikit.text.errors import EditError
from mpikit.text.faults import ParseError
from mpikit.text.file import TextFile
from mpikit.text.limits import MAX_EDITED_VARIANTS, MAX_TEMPLATE_CHARACTERS
from mpikit.text.stream import Stream
from mpikit.text.templates.actions import Role
from mpikit.text.templates.agreement import Variants
from mpikit.text.templates.editing.amending import amend
from mpikit.text.templates.editing.differences import first_difference, says
from mpikit.text.templates.editing.moving import move
from mpikit.text.templates.editing.outline import Outline, View
from mpikit.text.templates.editing.removing import comment_out
from mpikit.text.templates.editing.splices import Splice, UncertainError, spliced
from mpikit.text.templates.template import Choice, Template
from mpikit.text.templates.variant import stands_for_lines

Changes: TypeAlias = Mapping[Choice, Mapping[int, Change]]
"""For each variant that values can give, the changes to its documents, by index."""

_MOST_ROUNDS = 4
_BY_HAND = "edit it by hand; the same command on what it renders shows what must change"


def choices_to_edit(variants: Variants) -> list[Choice]:
    """Take each branch once with all other conditions true, and once with all of them false."""
    template = variants.template
    needs = [template.root.needs, *(branch.needs for branch in template.branches)]
    choices = {Choice.of(each, others): None for others in (True, False) for each in needs}
    if len(choices) > min(MAX_EDITED_VARIANTS, MAX_TEMPLATE_CHARACTERS // len(template.text)):
        reason = "the template has too many branches to prove an edit in each"
        raise EditError(variants.file, reason, _BY_HAND)
    return list(choices)


def rewrite_template(file: TextFile, variants: Variants, changes: Changes) -> str:
    """Return the file's text with `changes`. Raises EditError."""
    try:
        plain = Variants(file.name, with_plain_line_ends(file.text), variants.template.language)
    except ParseError as error:
        raise EditError(file.name, error.fault.message, error.fault.hint) from None
    draft = first = _Draft(plain, changes)
    try:
        _require_every_branch(first.outline.template, changes)
        # A field that is a comment already would be taken along by the one below it.
        draft = draft.after(comment_out(draft.outline, carried=True))
        draft = draft.after([*move(draft.outline), *comment_out(draft.outline, carried=False)])
        for _ in range(_MOST_ROUNDS):  # Of two splices that overlap, one waits for the next round.
            if draft.is_done:
                break
            draft = draft.after(amend(draft.outline))
        draft.prove(first)
        edited, draft = draft.text, first  # What is lost has a place only in the old text.
        _require_nothing_lost(first.outline, edited)
    except UncertainError as error:
        raise EditError(
            file.name, error.reason, _BY_HAND, draft.line_in(first, error.offset)
        ) from None
    for old, new in {
        (shape_of(v.document.data), shape_of(v.change.data)) for v in first.outline.views
    }:
        if old and new and old != new:
            edited = with_modeline_for(edited, old, new)
    return with_line_ends_of(file.text, edited)


def _require_every_branch(template: Template, changes: Changes) -> None:
    for branch in template.branches:
        if branch.opener and not any(choice.allows(branch.needs) for choice in changes):
            reason = "this branch gives no valid job in which to prove the edit"
            raise UncertainError(reason, branch.opener.start)


def _require_nothing_lost(old: Outline, text: str) -> None:
    """A value may go with its field, but no comment, and no action that prints whole lines."""
    for offset, comment in old.comments.items():
        if comment not in text:
            raise UncertainError("this comment would be lost", offset)
    for action in old.template.actions:
        if action.role is Role.VALUE and stands_for_lines(old.template.text, action):
            end = action.indent.start if action.indent else action.end
            if old.template.text[action.start : end].strip("${}()- ") not in text:
                raise UncertainError("what this action prints would be lost", action.start)


def _repeated_keys(stream: Stream) -> dict[str, Location]:
    warnings = (each for found in stream.warnings.values() for each in found)
    return {str(each.path[-1]): each.location for each in warnings if each.location}


class _Draft:
    def __init__(self, variants: Variants, changes: Changes) -> None:
        self._variants, self._changes = variants, changes
        self.text = variants.template.text
        self._streams = {each: variants[each].read(variants.lines.locate) for each in changes}
        views = [
            View(choice, variants[choice], document, changes[choice][document.index])
            for choice, stream in self._streams.items()
            for document in stream.documents
            if document.index in changes[choice]
        ]
        self.outline = Outline(variants.template, views)

    @property
    def is_done(self) -> bool:
        return all(says(view.document.data, view.change.data) for view in self.outline.views)

    def after(self, splices: list[Splice]) -> "_Draft":
        if not splices:
            return self
        file, language = self._variants.file, self._variants.template.language
        try:
            draft = _Draft(Variants(file, spliced(self.text, splices), language), self._changes)
        except ParseError:
            raise UncertainError(
                "its blocks cut across the fields that change", splices[0].start
            ) from None
        for choice, stream in draft._streams.items():
            if len(stream.documents) != len(self._streams[choice].documents):
                reason = "the white space that its actions trim would break the edited lines"
                raise UncertainError(reason, splices[0].start)
        return draft

    def prove(self, first: "_Draft") -> None:
        """Every variant must say what it should, under conditions that mean what they did."""
        for choice, stream in self._streams.items():
            before = first._streams[choice]
            for old, new in zip(before.documents, stream.documents, strict=True):
                wanted = self._changes[choice].get(old.index, old).data
                if not says(new.data, wanted):
                    place = new.locate(first_difference(new.data, wanted), on_key=True)
                    reason = "no one edit makes this field right in each branch"
                    raise UncertainError(reason, self._variants.lines.offset(place.span))
            if repeated := _repeated_keys(stream).keys() - _repeated_keys(before).keys():
                place = _repeated_keys(stream)[min(repeated)]
                reason = "this field would be given twice in some branch"
                raise UncertainError(reason, self._variants.lines.offset(place.span))
        known = {name for name, _ in first._variants.deciding}
        for (name, _), branches in self._variants.deciding.items():
            if name not in known and (block := branches[0].block):
                reason = "this condition would have to move away from its variables"
                raise UncertainError(reason, block.opener.start)

    def line_in(self, first: "_Draft", offset: int) -> int:
        """Return the line of the unedited template that a place in this draft came from."""
        ours, theirs = ([line.strip() for line in each.text.split("\n")] for each in (self, first))
        for line in reversed(ours[: self.text.count("\n", 0, offset) + 1]):
            if self is not first and theirs.count(line) == 1:
                return theirs.index(line) + 1
        return self.text.count("\n", 0, offset) + 1
