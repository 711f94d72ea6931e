"""The words of a command line, each of which knows where in the manifest it stands."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mpikit.model.edit import Fix, Set
from mpikit.model.fields import FieldPath, value_at
from mpikit.model.job import Role
from mpikit.model.placeholder import has_hole
from mpikit.model.wording import shortened


class Word(NamedTuple):
    """One argument, less its quotes. Variables and substitutions stay as they were written."""

    text: str
    at: FieldPath
    """The item of `command` or `args` that is this word, or whose script holds it."""
    script: str = ""
    """The shell script that holds the word at `start:end`; empty for a whole item."""
    start: int = 0
    end: int = 0

    @property
    def is_known(self) -> bool:
        return is_literal(self.text)

    @property
    def basename(self) -> str:
        return self.text.rpartition("/")[2]

    def excerpt(self, last: "Word | None" = None) -> str:
        """Return the script from this word to `last`, or more if that also stands further up."""
        if not self.script:
            return ""
        script = self.script
        line_start = script.rfind("\n", 0, self.start) + 1
        line_end = f"{script}\n".index("\n", self.start)
        for end in (min((last or self).end, line_end), line_end):
            if script.find(words := script[self.start : end]) == self.start:
                return words
        return script[line_start:line_end].lstrip()

    def replaced(self, role: Role, texts: Sequence[str], *, safe: bool) -> Fix | None:
        """Return the fix that writes `texts`, which must need no quotes, in this word's place."""
        items = value_at(role.template, self.at[len(role.at) : -1])
        index = int(self.at[-1])
        if self.script:
            is_quoted = self.script[self.start : self.end] != self.text
            if is_quoted or items[index] != self.script:  # As a script within a script is.
                return None
            texts = [self.script[: self.start] + " ".join(texts) + self.script[self.end :]]
        if len(texts) == 1:
            return Fix((Set(self.at, texts[0]),), safe)
        return Fix((Set(self.at[:-1], [*items[:index], *texts, *items[index + 1 :]]),), safe)


def is_literal(text: str) -> bool:
    """Tell whether a text will reach the program as it stands."""
    return "$" not in text and "`" not in text and "{{" not in text and not has_hole(text)


def whole_number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


def variable_in(text: str) -> str | None:
    """Return the name of the variable that a text consists of: `$N`, `${N}` or `$(N)`."""
    if not text.startswith("$"):
        return None
    match = re.fullmatch(r"\$(?:(\w+)|\{(\w+)\}|\((\w+)\))", text)
    return match and (match[1] or match[2] or match[3])


def shown(text: str) -> str:
    """Quote a word for a message, which a long one must not swamp."""
    return repr(shortened(text, 60))
