"""A template's tree: its blocks, their branches, and the conditions that lead to each."""

import re
from bisect import bisect_right
from collections import ChainMap
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias
from zlib import crc32

from mpikit.model.formulas import Language
from mpikit.text.faults import past_limit
from mpikit.text.limits import MAX_CONDITIONS
from mpikit.text.templates.actions import OPENERS, Action, ActionKind, broken
from mpikit.text.templates.languages import lex

Conditions: TypeAlias = frozenset[tuple[str, bool]]
"""Expressions, each with its truth. Those that read the same, in the same scope, are one."""


class Choice(NamedTuple):
    """A truth for every condition."""

    fixed: Conditions = frozenset()
    others: bool = True

    def allows(self, needed: Conditions) -> bool:
        return all(self.truth(condition) == truth for condition, truth in needed)

    def truth(self, condition: str) -> bool:
        return self.others != ((condition, not self.others) in self.fixed)

    @classmethod
    def of(cls, needed: Conditions, others: bool) -> "Choice":
        """Return the one spelling of a choice, so that equal ones compare equal."""
        return cls(frozenset(each for each in needed if each[1] != others), others)


class Block:
    """An `if` or a loop, from its first action to its end."""

    def __init__(self, parent: "Branch", opener: Action) -> None:
        self.parent = parent
        self.opener = opener
        self.closer = opener
        self.branches: list[Branch] = []
        """The last one is the `else`, written or not, unless the block has no condition."""


class Branch:
    def __init__(self, block: Block | None, opener: Action | None, needs: Conditions) -> None:
        self.block = block
        self.opener = opener
        """None for the whole template, and for an `else` that is not written."""
        self.needs = needs

    @property
    def is_possible(self) -> bool:
        return len(dict(self.needs)) == len(self.needs)

    @property
    def lineage(self) -> list["Branch"]:
        """The branches that lead to this one, outermost first, without the whole template."""
        return [*self.block.parent.lineage, self] if self.block else []


class Template:
    """Raises ParseError for text that its engine would refuse, or that is past a limit."""

    def __init__(self, text: str, language: Language) -> None:
        self.text = text
        self.language = language
        self.actions = _folded(text, lex(language, text))
        self.root = Branch(None, None, frozenset())
        self.blocks: list[Block] = []
        self.scopes: list[list[str]] = []
        """For each action, a mark for each of its variables that tells it from its namesakes."""
        self.following: list[Branch] = []
        """For each action, the branch that the text after it belongs to."""
        self._nest()

    @property
    def branches(self) -> list[Branch]:
        return [each for block in self.blocks for each in block.branches if each.is_possible]

    def branch_at(self, offset: int) -> Branch:
        index = bisect_right(self.actions, offset, key=lambda action: action.end)
        return self.following[index - 1] if index else self.root

    def actions_in(self, start: int, end: int) -> list[Action]:
        """Return the actions that overlap a stretch of the text."""
        first = bisect_right(self.actions, start, key=lambda action: action.end)
        return self.actions[first : bisect_right(self.actions, end - 1, key=lambda a: a.start)]

    def covering(self) -> Iterator[Choice]:
        """Yield few choices, between which every written branch is taken."""
        waiting = [branch for branch in self.branches if branch.opener] or [self.root]
        while waiting:
            truths: dict[str, bool] = {}
            for branch in waiting:
                if all(truths.get(name, truth) == truth for name, truth in branch.needs):
                    truths.update(branch.needs)
            yield (choice := Choice.of(frozenset(truths.items()), others=True))
            waiting = [branch for branch in waiting if not choice.allows(branch.needs)]

    def _nest(self) -> None:
        branch, variables = self.root, ChainMap[str, str]()
        untaken: list[Conditions] = []  # For each open block: none of its branches so far is taken.
        for action in self.actions:
            block = branch.block
            if action.kind in (ActionKind.ELSE_IF, ActionKind.ELSE, ActionKind.END):
                variables = variables.parents
            scope = sorted({variables[name] for name in action.reads if name in variables})
            if action.kind in OPENERS:
                self.blocks.append(block := Block(branch, action))
                untaken.append(branch.needs)
            if block and action.kind is ActionKind.END:
                branch = _closed(block, action, untaken.pop())
            elif block and action.kind not in (
                ActionKind.VALUE,
                ActionKind.SILENT,
                ActionKind.COMMENT,
            ):
                test = _test(action, scope)
                block.branches.append(branch := Branch(block, action, untaken[-1] | test))
                untaken[-1] |= {(name, not truth) for name, truth in test}
                variables = variables.new_child()
                if max(len(branch.needs), len(untaken)) > MAX_CONDITIONS:
                    message = f"this branch depends on more than {MAX_CONDITIONS} conditions"
                    raise past_limit(message, "split the template", action.start)
            _bind(variables, action, scope)
            self.scopes.append(scope)
            self.following.append(branch)


def _closed(block: Block, end: Action, untaken: Conditions) -> Branch:
    block.closer = end
    last = block.branches[-1].opener
    if last and last.kind in (ActionKind.IF, ActionKind.LOOP, ActionKind.ELSE_IF):
        block.branches.append(Branch(block, None, untaken))
    return block.parent


def _test(action: Action, scope: list[str]) -> Conditions:
    if action.kind not in (ActionKind.IF, ActionKind.LOOP, ActionKind.ELSE_IF):
        return frozenset()
    return frozenset({condition_of(action, scope)})


def condition_of(action: Action, scope: list[str]) -> tuple[str, bool]:
    """Return what must hold for an action's expression to be true."""
    code = " ".join(action.code.replace("$.", ".").split())
    subject = negated_by(code)
    return "\0".join([subject or code, *scope]), not subject


def negated_by(code: str) -> str | None:
    """Return `x` for `not x` or `not (x)`."""
    found = re.fullmatch(r"not\s+(?:\(([^()]*)\)|(\S+))", code)
    return found and (found[1] or found[2])


def _bind(variables: ChainMap[str, str], action: Action, scope: list[str]) -> None:
    for name in (*action.declares, *action.assigns):
        origin = " ".join([action.kind.name, name, action.code, *scope])
        holders = (each for each in variables.maps if name in each)
        holder = next(holders, variables.maps[-1]) if name in action.assigns else variables
        holder[name] = f"{crc32(origin.encode(errors='replace')):x}"


def _folded(text: str, actions: Iterable[Action]) -> list[Action]:
    """Pair each block with its end. One whose lines are not printed as they stand is one action."""
    folded: list[Action] = []
    opened: list[tuple[int, Action]] = []  # Where each open block starts, and its latest branch.
    for action in actions:
        folded.append(action)
        if action.kind in OPENERS:
            opened.append((len(folded) - 1, action))
        elif action.kind in (ActionKind.ELSE_IF, ActionKind.ELSE):
            if not opened or opened[-1][1].kind not in (
                ActionKind.IF,
                ActionKind.LOOP,
                ActionKind.ELSE_IF,
            ):
                hint = "remove it, or add the `if`"
                raise broken("this `else` belongs to no `if`", hint, action.start, action.end)
            opened[-1] = opened[-1][0], action
        elif action.kind is ActionKind.END:
            if not opened:
                hint = "remove it, or add the `if` or the loop that it was to end"
                raise broken("this ends no block", hint, action.start, action.end)
            _fold(text, folded, opened.pop()[0])
    if opened:
        first = folded[opened[-1][0]]
        raise broken("this block is never ended", "add its end", first.start, first.end)
    return folded


def _fold(text: str, actions: list[Action], index: int) -> None:
    first, last = actions[index], actions[-1]
    is_hidden = (
        first.kind is ActionKind.DEFINITION and text.find("MPIJob", first.end, last.start) < 0
    )
    if is_hidden or first.kind is ActionKind.CAPTURE:
        kind = ActionKind.SILENT if is_hidden else ActionKind.VALUE
        whole = first._replace(end=last.end, kind=kind, trims_after=last.trims_after, declares=())
        actions[index:] = [whole]
