"""The text of new values. The ordinary editor words it, in the template's own style."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from mpikit.model.edit import Change
from mpikit.model.fields import Json, with_value
from mpikit.model.formulas import has_action
from mpikit.model.placeholder import HOLE, as_written
from mpikit.text.editing.block import block_entries
from mpikit.text.editing.composing import document_text
from mpikit.text.editing.draft import Draft
from mpikit.text.editing.page import Page
from mpikit.text.editing.splices import Splice
from mpikit.text.templates.actions import ActionKind
from mpikit.text.templates.editing.differences import Reword
from mpikit.text.templates.editing.errors import UncertainError
from mpikit.text.templates.editing.outline import Outline, VariantView
from mpikit.text.templates.languages import escaped

_WORD = re.compile(rf"{HOLE}|[\w-]+|\s+|.")


def new_lines(outline: Outline, view: VariantView, value: Json, margin: int, at: int) -> str:
    lines = block_entries(Page(view.tree, outline.style), _drafted(None, value), " " * margin)
    return _for_the_template(outline, lines, at)


def _drafted(key: str | None, data: Json) -> Draft:
    draft = Draft(key, data)
    if isinstance(data, (dict, list)):
        pairs = data.items() if isinstance(data, dict) else ((None, item) for item in data)
        draft.children = [_drafted(*pair) for pair in pairs]
    return draft


def reworded(outline: Outline, view: VariantView, change: Reword) -> Iterator[Splice]:
    """Change only the words that differ, so that the actions between them stay as they are."""
    tree = view.tree
    text = document_text(
        tree, Change(with_value(tree.root.value, change.path, change.value)), {}, afresh=False
    )
    start, rest = change.entry.start, len(tree.text) - tree.text.index("\n", change.entry.node.end)
    old, new = (_words(each[start : len(each) - rest]) for each in (tree.text, text))
    for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        begins, ends = (start + len("".join(old[:index])) for index in (a, b))
        if a == b and old[a : a + 1] in ([], ["\n"]):  # A line's end may follow a trimmed action.
            begins = ends = view.origin(begins - 1, begins)[1]
        else:
            begins, ends = view.origin(begins, ends)
        if any(
            each.kind is not ActionKind.VALUE and each.code
            for each in outline.template.actions_in(begins, ends)
        ):
            raise UncertainError("a value that must change has a condition within it", begins)
        yield Splice(begins, ends, _for_the_template(outline, "".join(new[c:d]), begins))


def _words(text: str) -> list[str]:
    return [found[0] for found in _WORD.finditer(text)]


def _for_the_template(outline: Outline, text: str, at: int) -> str:
    if any("…" in found[0] for found in re.finditer(HOLE, text)):
        raise UncertainError("lines that an action indents would have to be written anew", at)
    text = escaped(outline.template.language, text)
    return re.sub(HOLE, lambda word: as_written(word[0]) if has_action(word[0]) else word[0], text)
