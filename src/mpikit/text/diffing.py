"""A patch that `git apply` and `patch -p1` accept."""

import json
import os
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

from mpikit.text.file import TextFile

_LINE = r"[^\n]*\n|[^\n]+"
_START_OF_PART = r"""^---|kind["']?: *["']?MPIJob"""


def unified_diff(file: TextFile, text: str, folder: str) -> str:
    """Return the patch from the file's text to `text`, to be applied in `folder`."""
    bom = "\ufeff" if file.bom and file.encoding == "utf-8" else ""
    old, new = re.findall(_LINE, bom + file.text), re.findall(_LINE, bom + text)
    name = os.path.normpath(file.name).removeprefix(os.path.join(folder, ""))
    lines = []
    for hunk in _JobByJob(old, new).get_grouped_opcodes():
        (_, i, _, j, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        lines.append(f"@@ -{i + 1},{old_end - i} +{j + 1},{new_end - j} @@\n")
        for tag, a, b, c, d in hunk:
            lines += ((" " if tag == "equal" else "-") + line for line in old[a:b])
            lines += ("+" + line for line in new[c:d] if tag != "equal")
    header = f"--- {_label('a', name)}\n+++ {_label('b', name)}\n" if lines else ""
    return header + "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _label(side: str, name: str) -> str:
    label = f"{side}/{name.replace(os.sep, '/').lstrip('/')}"
    if not label.isprintable() or '"' in label or "\\" in label:
        spelt = (chr(b) if 32 <= b < 127 else f"\0{b:03o}" for b in os.fsencode(label))
        return json.dumps("".join(spelt)).replace("\\u0000", "\\")
    return f"{label}\t" if " " in label else label


class _JobByJob(SequenceMatcher[str]):
    """Compares each job with itself, as difflib's time grows with the square of the length."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Any]:
        blocks = [[0, 0, 0]]
        for i, j, size in self._matches():
            last = blocks[-1]
            if (i, j) == (last[0] + last[2], last[1] + last[2]):
                last[2] += size
            elif size:
                blocks.append([i, j, size])
        return [*blocks, (len(self._old), len(self._new), 0)]

    def _matches(self) -> Iterator[tuple[int, int, int]]:
        parts = _parts(self._old), _parts(self._new)
        if len(parts[0]) != len(parts[1]):
            parts = [(0, len(self._old))], [(0, len(self._new))]
        for (i, old_end), (j, new_end) in zip(*parts, strict=True):
            old, new = self._old[i:old_end], self._new[j:new_end]
            for a, b, size in SequenceMatcher(
                None, old, new, len(old) > 2000
            ).get_matching_blocks():
                yield i + a, j + b, size


def _parts(lines: list[str]) -> list[tuple[int, int]]:
    """Split at lines that no edit adds or removes: between documents, and in each job of a list."""
    starts = (number for number, line in enumerate(lines) if re.search(_START_OF_PART, line))
    return list(pairwise([0, *starts, len(lines)]))
