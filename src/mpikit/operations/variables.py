"""The values that a user gives for `${VAR}`."""

import io
import re
from collections.abc import Iterator, Sequence

from dotenv.parser import Original, parse_stream

from mpikit.model.errors import MpikitError
from mpikit.sources import Blanks
from mpikit.text import read_text

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_COMPUTED = re.compile(r"\$\(|`")
_QUOTED_OR_COMMENT = r""""(?:\\.|[^"\\])*+"|'[^']*+'|(?<!\S)#.*"""
_OPENS = re.compile(r"(?:^|[;)]|\b(?:then|else|do))\s*+(?:if|case|for|while)\s++(?!=)")
_CLOSES = re.compile(r"(?:^|;)\s*+(?:fi|esac|done)\s*+(?=$|[;<|&])")
_ASSIGNS = re.compile(r"(?<![\w$-])([A-Za-z_]\w*+)\+?=", re.ASCII)


def read_variables(files: Sequence[str], assignments: Sequence[str]) -> dict[str, str]:
    """A later file beats an earlier one, and `NAME=VALUE` beats all. The environment is unread."""
    given = dict(map(_assigned, assignments))
    variables = dict(given)
    for file in files:
        for name, value, written in _assignments(file):
            if name in given:
                continue
            if value is not None and written.startswith("'"):
                variables[name] = value
            elif value is None or _COMPUTED.search(value):  # Only a shell could say.
                variables.pop(name, None)
            else:
                (filled,) = Blanks(variables=variables).with_variables_filled(value)
                variables[name] = filled.text
    return variables


def _assignments(file: str) -> Iterator[tuple[str, str | None, str]]:
    """Yield each name, its value, and that as it is written. In an `if` or a loop there is none."""
    open_blocks: list[Original] = []
    for binding in parse_stream(io.StringIO(read_text(file).normalised())):
        written = binding.original.string.strip()
        code = re.sub(_QUOTED_OR_COMMENT, "", written)
        open_blocks += [binding.original] * len(_OPENS.findall(code))
        if open_blocks:
            yield from ((name, None, "") for name in _ASSIGNS.findall(code))
            for _ in _CLOSES.findall(code)[: len(open_blocks)]:
                open_blocks.pop()
        elif binding.error:
            raise _no_assignment(file, binding.original)
        elif binding.key is not None and binding.value is not None:
            yield binding.key, binding.value, written.partition("=")[2]
    if open_blocks:
        raise _no_assignment(file, open_blocks[0])


def _no_assignment(file: str, statement: Original) -> MpikitError:
    written = statement.string.lstrip()
    line = statement.line + statement.string.removesuffix(written).count("\n")
    return MpikitError(f"{file}:{line}: expected NAME=VALUE; found {written.strip()[:80]!r}")


def _assigned(assignment: str) -> tuple[str, str]:
    name, equals, value = assignment.partition("=")
    if not (equals and _NAME.fullmatch(name)):
        raise MpikitError(f"--var: expected NAME=VALUE; found {assignment!r}")
    return name, value
