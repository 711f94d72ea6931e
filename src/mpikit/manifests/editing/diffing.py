"""A patch that `git apply` and `patch -p1` accept."""

import json
import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from mpikit.manifests.source import Source

_CONTEXT = 3
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_KIND = re.compile(r"""kind["']?: *["']?MPIJob""")


class _Difference(NamedTuple):
    old: range
    new: range


def unified_diff(source: Source, text: str) -> str:
    """Return the patch from the source's text to `text`; empty if they are the same."""
    if text == source.text:
        return ""
    bom = "\ufeff" if source.bom and source.encoding == "utf-8" else ""
    old, new = _LINE.findall(bom + source.text), _LINE.findall(bom + text)
    hunks: list[list[_Difference]] = []
    for difference in _differences(old, new):
        if not hunks or difference.old.start - hunks[-1][-1].old.stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(difference)
    lines = [f"--- {_label('a', source.name)}\n", f"+++ {_label('b', source.name)}\n"]
    for hunk in hunks:
        lines += _hunk(hunk, old, new)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _label(side: str, name: str) -> str:
    label = f"{side}/{_from_here(name).replace(os.sep, '/').lstrip('/')}"
    if not label.isprintable() or '"' in label or "\\" in label:
        spelt = (chr(b) if 32 <= b < 127 else f"\0{b:03o}" for b in os.fsencode(label))
        return json.dumps("".join(spelt)).replace("\\u0000", "\\")
    return f"{label}\t" if " " in label else label


def _from_here(name: str) -> str:
    """A patch is applied in the working folder, however its files were named."""
    return os.path.normpath(name).removeprefix(os.path.join(os.getcwd(), ""))


def _differences(old: list[str], new: list[str]) -> Iterator[_Difference]:
    """Compare job by job: difflib's time grows with the square of the length."""
    from difflib import SequenceMatcher

    old_parts, new_parts = _parts(old), _parts(new)
    if len(old_parts) != len(new_parts):
        old_parts, new_parts = [(0, len(old))], [(0, len(new))]
    for (i, old_end), (j, new_end) in zip(old_parts, new_parts, strict=True):
        before, after = old[i:old_end], new[j:new_end]
        if before != after:
            matcher = SequenceMatcher(None, before, after, autojunk=len(before) > 2000)
            for tag, a, b, c, d in matcher.get_opcodes():
                if tag != "equal":
                    yield _Difference(range(i + a, i + b), range(j + c, j + d))


def _parts(lines: list[str]) -> list[tuple[int, int]]:
    """Split at lines that no edit adds or removes: between documents, and in each job of a list."""
    starts = (n for n, line in enumerate(lines) if line.startswith("---") or _KIND.search(line))
    return list(pairwise([0, *starts, len(lines)]))


def _hunk(differences: list[_Difference], old: list[str], new: list[str]) -> Iterator[str]:
    first, last = differences[0], differences[-1]
    before, after = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.stop)
    spans = (
        f"{head.start - before + 1},{tail.stop + after - head.start + before}"
        for head, tail in zip(first, last, strict=True)
    )
    yield "@@ -{} +{} @@\n".format(*spans)
    position = first.old.start - before
    for removed, added in differences:
        yield from (f" {line}" for line in old[position : removed.start])
        yield from (f"-{old[number]}" for number in removed)
        yield from (f"+{new[number]}" for number in added)
        position = removed.stop
    yield from (f" {line}" for line in old[position : position + after])
