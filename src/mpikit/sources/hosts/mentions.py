"""Jobs in text that no adapter reads, such as a program's source. They can only be listed."""

import re
from collections.abc import Iterator

from mpikit.text.limits import MAX_FAULTS

_SIGN = (
    r"""(?<!\w)(?:(?P<kind>kind)[\\"']{0,2} *+[:=] *+[\\"']{0,2}MPIJob\b"""
    r"|mpiReplicaSpecs\W{0,3} *+[:=](?:\\n|\W){1,200}+(?:Launcher|Worker)\b)"
    r"|MPIJobSpec[({]\s*+\w++ ?[:=]"  # Built with the client of Go or Python.
)
_NEAR = 2000


def mentions(text: str, start: int, end: int) -> Iterator[int]:
    """Yield the offset of each job in `text[start:end]`. A reference to one has no spec."""
    awaits_roles, count = False, 0
    for sign in re.compile(_SIGN).finditer(text, start, end):
        before = text[max(start, sign.start() - _NEAR) : sign.start()]
        after = text[sign.end() : min(end, sign.end() + _NEAR)]
        if before.rpartition("\n")[2].lstrip().startswith(("#", "//")):
            continue
        if sign["kind"]:
            has_version = re.search(r"apiVersion|api_version", before + after)
            is_new = awaits_roles = bool(has_version and re.search(r"\bspec\W{0,2} *+[:=]", after))
        else:
            is_new, awaits_roles = not awaits_roles, False
        if is_new:
            yield sign.start()
        if (count := count + is_new) == MAX_FAULTS:
            return
