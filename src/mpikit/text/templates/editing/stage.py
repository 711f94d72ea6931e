"""A template on its way through an edit, with each of its variants read."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeAlias

from mpikit.model.edit import Change
from mpikit.text.editing.splices import Splice, spliced
from mpikit.text.faults import ParseError
from mpikit.text.templates.agreement import Variants
from mpikit.text.templates.editing.differences import says
from mpikit.text.templates.editing.errors import UncertainError
from mpikit.text.templates.editing.outline import Outline, VariantView
from mpikit.text.templates.template import Choice

Changes: TypeAlias = Mapping[Choice, Mapping[int, Change]]
"""For each variant that values can give, the changes to its documents, by index."""


class Stage:
    def __init__(self, variants: Variants, changes: Changes) -> None:
        self.variants = variants
        self.changes = changes
        self.text = variants.template.text
        self.streams = {each: variants[each].read(variants.lines.locate) for each in changes}
        views = [
            VariantView(choice, variants[choice], document, changes[choice][document.index])
            for choice, stream in self.streams.items()
            for document in stream.documents
            if document.index in changes[choice]
        ]
        self.outline = Outline(variants.template, views)

    @property
    def is_done(self) -> bool:
        return all(says(view.document.data, view.change.data) for view in self.outline.views)

    def after(self, splices: list[Splice]) -> "Stage":
        if not splices:
            return self
        text, at = spliced(self.text, splices), splices[0].start
        try:
            variants = Variants(self.variants.file, text, self.variants.template.language)
        except ParseError:
            raise UncertainError("its blocks cut across the fields that change", at) from None
        stage = Stage(variants, self.changes)
        for choice, stream in stage.streams.items():
            if len(stream.documents) != len(self.streams[choice].documents):
                raise UncertainError("the edited lines would not be YAML in every branch", at)
        return stage

    def line_in(self, first: "Stage", offset: int) -> int:
        """Return the line of the unedited template that a place in this text came from."""
        number = self.text.count("\n", 0, offset) + 1
        if self is first:
            return number
        ours, theirs = ([line.strip() for line in each.text.split("\n")] for each in (self, first))
        counts = Counter(theirs)
        landmarks = (line for line in reversed(ours[:number]) if counts[line] == 1)
        return theirs.index(next(landmarks, theirs[0])) + 1
