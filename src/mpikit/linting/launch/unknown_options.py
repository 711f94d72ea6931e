"""Reading past an option that no table has: as the one that it resembles, or by its neighbours."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mpikit.linting.launch.dialects import COUNTS, Dialect
from mpikit.linting.launch.words import Word
from mpikit.model.spelling import closest

_SURELY_A_PROGRAM = r"python[\d.]*|bash|sh|hostname|.*\.(?:py|sh)"


class UnknownOption(NamedTuple):
    word: Word
    read_as: str
    """The option that it resembles, without dashes and with any `=VALUE`; or nothing."""
    meant: str = ""
    """The same, as the user should write it."""
    is_accepted: bool = False
    """Whether the launcher reads it that way too."""


def is_one_option(word: Word) -> bool:
    """Tell an unknown option from a variable, and from several words in one item."""
    return word.is_known and len(word.text.partition("=")[0].split()) == 1


def guess(word: Word, dialect: Dialect) -> UnknownOption:
    spelled, equals, value = word.text.lstrip("-").partition("=")
    name = spelled.rstrip("0123456789")
    if name != spelled and dialect.synonyms.get(name, name) in COUNTS:
        count = spelled.removeprefix(name)
        return UnknownOption(word, f"{name}={count}", f"{dashed(name)} {count}")
    longer = [each for each in dialect.arities if each.startswith(spelled)]
    if len(longer) == 1 and word.text.startswith("--") and not dialect.is_mpi:
        # Python's argparse takes any unambiguous beginning.
        return UnknownOption(word, longer[0] + equals + value, is_accepted=True)
    known = "np" if spelled == "n" else closest(spelled[:60], dialect.arities)
    if known is None:
        return UnknownOption(word, "")
    return UnknownOption(word, known + equals + value, dashed(known) + equals + value)


def dashed(name: str) -> str:
    return f"-{name}" if len(name) <= 3 else f"--{name}"


def extent(words: Sequence[Word], dialect: Dialect) -> int:
    """Return how many of three words an unknown option takes, or 0 if they leave that open."""
    if len(words) < 3 or "=" in words[0].text or words[1].text.startswith("-"):
        return 1
    first, second = words[1].basename[-200:], words[2].text[-200:]
    if re.fullmatch(_SURELY_A_PROGRAM, first):
        return 1
    # Options of one letter, as in `./test -n 100`, are often the program's own.
    option = second.lstrip("-") if second.startswith("-") else ""
    goes_on = option in dialect.arities and (len(option) > 1 or option == "x")
    return 2 if goes_on or words[1].text.isdigit() else 0
