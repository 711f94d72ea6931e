"""Writing a passage's new text into its host, in the old spelling wherever the words are old."""

import re
from collections import defaultdict, deque
from difflib import SequenceMatcher
from itertools import accumulate

from mpikit.model.placeholder import HOLE, as_written, has_hole
from mpikit.sources.passage import Passage, Spelling

_LINE = re.compile(r".*\n|.+")
_WORD = re.compile(r"\s+|\S+")


class Respelling:
    def __init__(self, passage: Passage, spelling: Spelling) -> None:
        self._passage = passage
        self._spelling = spelling
        host = passage.host
        self._holes = {
            text: host[start:end] for start, end, text in passage.replacements if has_hole(text)
        }
        self._lines: dict[str, deque[str]] = defaultdict(deque)
        self._irregular: dict[str, int] = {}
        """Where each line starts that would be spelt otherwise if it were new, less its indent."""
        for line in _LINE.finditer(passage.text):
            self._lines[line[0]].append(host[slice(*map(passage.after, line.span()))])
            words = line[0].lstrip(" ")
            start = line.end() - len(words)
            if host[slice(*passage.offsets(start, line.end()))] != self._afresh(words):
                self._irregular[words] = start

    def of(self, text: str) -> str:
        """Return what stands for `text` in the passage's place."""
        return "".join(map(self._line, _LINE.findall(text)))

    def _line(self, line: str) -> str:
        if unchanged := self._lines.get(line):
            return unchanged.popleft()
        if line == "\n":
            return self._spelling.margin.rstrip() + line
        words = line.lstrip(" ")
        return self._spelling.margin + line[: len(line) - len(words)] + self._reworded(words)

    def _reworded(self, line: str) -> str:
        """A long command keeps its `\\` line breaks, although it has moved or gained an option."""
        vocabulary = set(line.split())
        old = line if line in self._irregular else ""
        old = old or max(
            self._irregular, key=lambda each: len(vocabulary.intersection(each.split())), default=""
        )
        if 2 * len(vocabulary.intersection(old.split())) <= len(set(old.split())):
            return self._afresh(line)
        before, after = _WORD.findall(old), _WORD.findall(line)
        starts = list(accumulate(map(len, before), initial=self._irregular[old]))
        places = [self._passage.before(starts[0]), *map(self._passage.after, starts[1:])]
        return "".join(
            self._passage.host[places[a] : places[b]]
            if verdict == "equal"
            else self._afresh("".join(after[c:d]))
            for verdict, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes()
        )

    def _afresh(self, text: str) -> str:
        return re.sub(HOLE, lambda found: self._for_hole(found[0]), self._spelling.escape(text))

    def _for_hole(self, word: str) -> str:
        """Write this passage's own holes, and formulas on them. Others are left to their host."""
        is_formula = any(f" {own} " in as_written(word) for own in self._holes.values())
        return self._holes.get(word, as_written(word) if is_formula else word)
