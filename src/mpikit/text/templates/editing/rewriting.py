"""Rewriting a template, and proving the result in every variant before anyone sees it."""

from mpikit.model.shape import shape_of
from mpikit.text.editing.lines import with_line_ends_of, with_plain_line_ends
from mpikit.text.editing.modeline import with_modeline_for
from mpikit.text.errors import EditError
from mpikit.text.faults import ParseError
from mpikit.text.file import TextFile
from mpikit.text.limits import MAX_EDITED_VARIANTS, MAX_TEMPLATE_CHARACTERS
from mpikit.text.templates.agreement import Variants
from mpikit.text.templates.editing.amending import amend
from mpikit.text.templates.editing.errors import UncertainError
from mpikit.text.templates.editing.gate import (
    require_every_branch,
    require_nothing_lost,
    require_same_conditions,
    require_wanted_data,
)
from mpikit.text.templates.editing.moving import move
from mpikit.text.templates.editing.removing import comment_out
from mpikit.text.templates.editing.stage import Changes, Stage
from mpikit.text.templates.template import Choice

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
    stage = first = Stage(plain, changes)
    try:
        require_every_branch(first)
        # A field that is a comment already would be taken along by the one below it.
        stage = stage.after(comment_out(stage.outline, carried=True))
        stage = stage.after([*move(stage.outline), *comment_out(stage.outline, carried=False)])
        for _ in range(_MOST_ROUNDS):  # Of two splices that overlap, one waits for the next round.
            if not stage.is_done:
                stage = stage.after(amend(stage.outline))
        require_wanted_data(first, stage)
        require_same_conditions(first, stage)
        text, stage = stage.text, first  # What is lost has a place only in the old text.
        require_nothing_lost(first, text)
    except UncertainError as error:
        line = stage.line_in(first, error.offset)
        raise EditError(file.name, error.reason, _BY_HAND, line) from None
    return with_line_ends_of(file.text, _with_modeline(text, first))


def _with_modeline(text: str, first: Stage) -> str:
    for view in first.outline.views[:1]:
        old, new = shape_of(view.document.data), shape_of(view.change.data)
        text = with_modeline_for(text, old, new) if old and new else text
    return text
