"""Removing, rewording and adding entries, each under just the conditions that call for it."""

from collections.abc import Iterator

from mpikit.model.fields import leaves
from mpikit.model.placeholder import has_hole
from mpikit.text.editing.lines import next_line
from mpikit.text.editing.splices import Splice
from mpikit.text.templates.editing.differences import (
    Add,
    Amendment,
    Differences,
    Remove,
    Reword,
    says,
)
from mpikit.text.templates.editing.errors import UncertainError
from mpikit.text.templates.editing.guards import Guarded, leading_to, taken_by_just, under_guards
from mpikit.text.templates.editing.outline import Outline, Spot, VariantView, after_blocks
from mpikit.text.templates.editing.removing import cut, delete, with_emptied_blocks
from mpikit.text.templates.editing.wording import new_lines, reworded
from mpikit.text.templates.template import Branch, Choice


def amend(outline: Outline) -> list[Splice]:
    """A value that changes in only some of its variants is replaced under their condition."""
    wishes = _Wishes(outline, replaced=set())
    if contested := wishes.contested():
        wishes = _Wishes(outline, contested)
    splices = [*wishes.rewordings, *wishes.removals(), *wishes.additions()]
    return with_emptied_blocks(outline.template, splices)


class _Wishes:
    """Each amendment that some variant asks for, with all the choices that do."""

    def __init__(self, outline: Outline, replaced: set[Spot]) -> None:
        self._outline = outline
        self._template = outline.template
        self.rewordings: dict[Splice, tuple[Spot, set[Choice]]] = {}
        self._removals: dict[Spot, set[Choice]] = {}
        self._additions: dict[object, tuple[VariantView, Add, int, set[Choice]]] = {}
        self._worded: dict[object, list[Splice]] = {}
        differences = Differences(outline, replaced)
        for view in outline.views:
            if not says(view.document.data, view.change.data):
                for amendment in differences.within(view.tree.root, view.change.data):
                    self._note(view, amendment)

    def _note(self, view: VariantView, amendment: Amendment) -> None:
        if isinstance(amendment, Remove):
            self._removals.setdefault(self._outline[amendment.entry], set()).add(view.choice)
        elif isinstance(amendment, Reword):
            spot = self._outline[amendment.entry]
            if (
                key := (spot, repr(amendment.entry.node.value), repr(amendment.value))
            ) not in self._worded:
                self._worded[key] = list(reworded(self._outline, view, amendment))
            for splice in self._worded[key]:
                self.rewordings.setdefault(splice, (spot, set()))[1].add(view.choice)
        else:
            at = self._place(amendment)
            parent = self._outline[amendment.parent] if amendment.parent else None
            what = parent, repr(amendment.value), isinstance(amendment.value, list) and at
            self._additions.setdefault(what, (view, amendment, at, set()))[3].add(view.choice)

    def contested(self) -> set[Spot]:
        """Return the entries that some variants reword or remove, and that others keep."""
        spots = {spot for spot, choices in self._removals.items() if choices != set(spot.values)}
        for splice, (spot, choices) in self.rewordings.items():
            if choices != self._taking(self._template.branch_at(splice.start)) & set(spot.values):
                spots.add(spot)
        return spots

    def removals(self) -> Iterator[Splice]:
        for spot, choices in self._removals.items():
            filled = {each for each, value in spot.values.items() if not says(value, None)}
            if not (keeping := filled - choices):
                yield delete(self._outline, spot)
            if not keeping or keeping == filled:  # Where it is empty, it does no harm.
                continue
            lines = self._template.text[spot.top : spot.end]
            lines = lines if spot.has_own_line else " " * spot.margin + lines
            guards = self._guards(keeping, keeping | choices, spot.start, loops=False)
            yield cut(self._template, spot, self._guarded(lines, guards, spot.margin))

    def additions(self) -> Iterator[Splice]:
        for view, amendment, at, choices in self._additions.values():
            margin, among = self._margin(amendment), self._taking(self._template.branch_at(at))
            lines = new_lines(self._outline, view, amendment.value, margin, at)
            loops = any(has_hole(value) for _, value in leaves(amendment.value))
            guards = self._guards(choices, among, at, loops=loops)
            yield Splice(at, at, self._guarded(lines, guards, margin))

    def _taking(self, branch: Branch) -> set[Choice]:
        return {view.choice for view in self._outline.views if view.choice.allows(branch.needs)}

    def _guards(
        self, wanted: set[Choice], among: set[Choice], at: int, *, loops: bool
    ) -> list[list[Branch]]:
        if wanted == among:
            return [[]]
        here = self._template.branch_at(at)
        branches = taken_by_just(self._template, wanted, among, here, loops=loops)
        if branches is None:
            raise UncertainError("what must change here depends on several conditions at once", at)
        return [leading_to(branch, here) for branch in branches]

    def _guarded(self, lines: str, guards: list[list[Branch]], margin: int) -> str:
        return under_guards(self._template, [Guarded(each, lines) for each in guards], margin)

    def _place(self, amendment: Add) -> int:
        """Return a place after the sibling that is to come first, outside of its conditions."""
        template = self._template
        before = self._outline[amendment.before] if amendment.before else None
        if amendment.parent is None:
            return before.end if before else 0
        parent = self._outline[amendment.parent]
        if before is None:
            if amendment.parent.key is None or parent.inner is None:  # A dash's line has an entry.
                return parent.end
            return after_blocks(template, next_line(template.text, parent.key_end), parent.branch)
        if amendment.following and self._outline[amendment.following].branch is before.branch:
            return before.end
        if isinstance(amendment.value, list) and not amendment.following:
            return parent.end
        return after_blocks(template, before.end, parent.branch)

    def _margin(self, amendment: Add) -> int:
        if amendment.parent is None:
            return self._outline[amendment.before].margin if amendment.before else 0
        return self._outline.inner_margin(
            self._outline[amendment.parent], isinstance(amendment.value, list)
        )
