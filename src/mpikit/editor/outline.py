"""Where the cursor is in a job, told from indentation alone: half-typed text does not parse."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mpikit.model.fields import Object
from mpikit.model.shape import KIND, Shape, shape_of

_ENTRY = re.compile(
    r"""( *(?:- +)*)["']?([\w./$-][\w./${}-]*|<<)["']? *:(?:\s+["']?([^\s"'#]*)|$)"""
)
_TYPED = re.compile(r"""( *(?:- +)*)(?:([\w./-]+): +["']?)?([\w./-]*)""")
_OTHER_BRANCH = re.compile(r"\s*\{[{%][-+]?\s*(?:else|elif)\b")
_RELEASED: Object = {"mpiReplicaSpecs": {}}
_TRANSPARENT = ("- ", "#", "{", "}", "]", "$")


class Cursor(NamedTuple):
    shape: Shape | None
    """None while the apiVersion is none of ours."""
    path: tuple[str, ...]
    """The keys of the mappings around it, without the indexes of lists."""
    key: str | None
    """The key whose value is being typed; None where a key is."""
    word: str
    """What has been typed of it."""
    taken: frozenset[str]
    """The other keys of its mapping, but for those beyond an `else` of a template."""


class _Entry(NamedTuple):
    line: int
    column: int
    starts_item: bool
    key: str
    value: str


def cursor_in(lines: Sequence[str], line: int, before: str) -> Cursor | None:
    """`before` is the text of the cursor's line up to it. Outside a job, return None."""
    if not (typed := _TYPED.fullmatch(before)):
        return None
    margin, key, word = typed.groups()
    entry: _Entry | None = _Entry(line, len(margin), "-" in margin, key or "", "")
    path: tuple[str, ...] = ()
    taken = None
    while entry:
        others, parent, last_line = _mapping_of(lines, entry)
        siblings = {each.key: each.value for each in others}
        if taken is None:
            branch = _branch_around(lines, line)
            taken = frozenset(each.key for each in others if each.line in branch)
        lacks_only_its_kind = not path and "kind" not in siblings
        if siblings.get("kind") == KIND or (
            lacks_only_its_kind and shape_of({**siblings, "kind": KIND, "spec": _RELEASED})
        ):
            spec: Object = {} if _is_proposal(lines[entry.line : last_line + 1]) else _RELEASED
            return Cursor(
                shape_of({**siblings, "kind": KIND, "spec": spec}), path, key, word, taken
            )
        entry, path = parent, (parent.key, *path) if parent else path
    return None


def _branch_around(lines: Sequence[str], line: int) -> range:
    turns = [-1, *(n for n, text in enumerate(lines) if _OTHER_BRANCH.match(text)), len(lines)]
    after = bisect(turns, line, hi=len(turns) - 1)
    return range(turns[after - 1], turns[after])


def _mapping_of(lines: Sequence[str], own: _Entry) -> tuple[list[_Entry], _Entry | None, int]:
    """Return the other entries of a mapping, the entry that holds it, and its last line."""
    siblings, parent, last_line = [], None, own.line
    is_inside = not own.starts_item
    for entry in _entries(lines, range(own.line - 1, -1, -1), own.column):
        if entry.column < own.column:
            parent = entry
            break
        if entry.column == own.column and is_inside:
            siblings.append(entry)
            is_inside = not entry.starts_item
    for entry in _entries(lines, range(own.line + 1, len(lines)), own.column):
        if entry.column < own.column or (entry.column == own.column and entry.starts_item):
            break
        last_line = entry.line
        if entry.column == own.column:
            siblings.append(entry)
    return siblings, parent, last_line


def _entries(lines: Sequence[str], numbers: range, column: int) -> Iterator[_Entry]:
    """Go on until the text is no longer this document's, as at `---` or a here-document's end."""
    for number in numbers:
        line = lines[number].rstrip()
        if found := _ENTRY.match(line):
            yield _Entry(number, len(found[1]), "-" in found[1], found[2], found[3] or "")
        elif _is_foreign(line, column):
            return


def _is_foreign(line: str, column: int) -> bool:
    text = line.lstrip()
    is_ours = text in ("", "-") or text.startswith(_TRANSPARENT)
    return not is_ours and len(line) - len(text) <= column


def _is_proposal(lines: Sequence[str]) -> bool:
    """v1alpha2 has two shapes. A job with no field of either yet gets the one that was released."""
    return re.search(r"launcherSpec|workerSpec|processingUnits", "".join(lines)) is not None
