"""Writing lines under the conditions of branches that stand elsewhere in the template."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from mpikit.model.formulas import Language
from mpikit.text.templates.actions import Action, ActionKind
from mpikit.text.templates.template import Block, Branch, Choice, Template, negated_by


class Guarded(NamedTuple):
    branches: Sequence[Branch]
    """Outermost first."""
    lines: str


def leading_to(branch: Branch, within: Branch) -> list[Branch]:
    """Return the branches that text `within` one must open, to be printed when another is."""
    return [each for each in branch.lineage if each not in within.lineage]


def under_guards(template: Template, parts: Sequence[Guarded], margin: int) -> str:
    text = ""
    for block, group in groupby(
        parts, lambda part: part.branches[0].block if part.branches else None
    ):
        if block is None:
            text += "".join(part.lines for part in group)
            continue
        inner: dict[Branch, list[Guarded]] = {}
        for (branch, *deeper), lines in group:
            inner.setdefault(branch, []).append(Guarded(deeper, lines))
        bodies = [under_guards(template, inner.get(each, ()), margin) for each in block.branches]
        text += _block(template, block, bodies, margin)
    return text


def taken_by_just(
    template: Template, wanted: set[Choice], among: set[Choice], here: Branch, *, loops: bool
) -> list[Branch] | None:
    """Return branches of which each wanted choice takes one, and the others none.

    They must exclude each other, and no other conditions may fit as well, or it could be chance.
    """
    takers = {
        branch: {choice for choice in among if choice.allows(branch.needs)}
        for branch in template.branches
        if loops or not any(map(_repeats, leading_to(branch, here)))
    }
    found: list[Branch] = []
    left = set(wanted)
    for branch in sorted(takers, key=lambda each: (-len(takers[each]), _awkwardness(each, here))):
        if not takers[branch] or not takers[branch] <= left:
            continue
        needs = branch.needs | here.needs
        rivals = (each.needs | here.needs for each in takers if takers[each] == takers[branch])
        if any(each != needs for each in rivals) or any(_may_coincide(branch, f) for f in found):
            return None
        found.append(branch)
        left -= takers[branch]
    return None if left else [branch for branch in takers if branch in found]


def _awkwardness(branch: Branch, here: Branch) -> tuple[int, int]:
    """Of branches with the same conditions, a plain `if` reads best and moves no variable."""
    openers = [each.block.opener for each in leading_to(branch, here) if each.block]
    return len(openers), sum(len(each.declares) for each in openers)


def _may_coincide(one: Branch, other: Branch) -> bool:
    return not any((name, not truth) in other.needs for name, truth in one.needs)


def _repeats(branch: Branch) -> bool:
    return branch.opener is not None and branch.opener.kind is ActionKind.LOOP


def _block(template: Template, block: Block, bodies: list[str], margin: int) -> str:
    while not bodies[-1]:
        bodies.pop()
    openers = [_line(template, each.opener, margin) for each in block.branches if each.opener]
    end = _line(template, block.closer, margin)
    if len(bodies) == 2 and not bodies[0] and (negated := _negated(template, block, openers[0])):
        return negated + bodies[1] + end
    otherwise = re.sub(r"end\w*", "else", end, count=1)
    return "".join(a + b for a, b in zip([*openers, otherwise], bodies, strict=False)) + end


def _negated(template: Template, block: Block, line: str) -> str | None:
    """Spell an `if` of which only the `else` is wanted."""
    opener = block.opener
    if len(block.branches) > 2 or opener.kind is not ActionKind.IF or opener.declares:
        return None
    before, _, after = line.rpartition(opener.code)
    if subject := negated_by(opener.code):
        return f"{before}{subject}{after}"
    code = opener.code if re.fullmatch(r"[\w.$]+", opener.code) else f"({opener.code})"
    return f"{before}not {code}{after}"


def _line(template: Template, action: Action, margin: int) -> str:
    """Give an action a line of its own, which prints nothing whatever the engine's settings."""
    code = template.text[action.start + 2 : action.end - 2].strip("+-").strip()
    if template.language is Language.JINJA:
        return f"{{% {code} %}}\n"
    return f"{' ' * margin}{{{{- {code} }}}}\n"
