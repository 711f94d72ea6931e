"""The values that a user gives for `${VAR}`."""

import io
import re
from collections.abc import Sequence

from dotenv.parser import parse_stream

from mpikit.model.errors import MpikitError
from mpikit.sources import Blanks
from mpikit.text import read_text

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_COMPUTED = re.compile(r"\$\(|`")


def read_variables(files: Sequence[str], assignments: Sequence[str]) -> dict[str, str]:
    """A later file beats an earlier one, and `NAME=VALUE` beats all. The environment is unread."""
    given = dict(map(_assigned, assignments))
    variables = dict(given)
    for file in files:
        for binding in parse_stream(io.StringIO(read_text(file).normalised())):
            written = binding.original.string.lstrip()
            if binding.error:
                line = binding.original.line + binding.original.string.removesuffix(written).count(
                    "\n"
                )
                raise MpikitError(
                    f"{file}:{line}: expected NAME=VALUE; found {written.strip()[:80]!r}"
                )
            if binding.key is None or binding.value is None or binding.key in given:
                continue
            if written.partition("=")[2].startswith("'"):
                variables[binding.key] = binding.value
            elif _COMPUTED.search(binding.value):  # Only a shell could say, so it stays unknown.
                variables.pop(binding.key, None)
            else:
                (filled,) = Blanks(variables=variables).with_variables_filled(binding.value)
                variables[binding.key] = filled.text
    return variables


def _assigned(assignment: str) -> tuple[str, str]:
    name, equals, value = assignment.partition("=")
    if not (equals and _NAME.fullmatch(name)):
        raise MpikitError(f"--var: expected NAME=VALUE; found {assignment!r}")
    return name, value
