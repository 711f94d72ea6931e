"""What a container's command says, as far as its text tells."""

import re

from mpikit.model.fields import Object

_SHELL = r"(?:(?:\S*/)?(?:ba|da|a|z)?sh (?:-\w+ )*-\w*c (?:-- )?)?"
_WAIT = r"(?:exec )?(?:\S*/)?(?:sleep [^\s;&|]+|tail -[fF] /dev/null)"
_PAUSE = rf"{_WAIT}(?: ?& ?wait(?: \$!)?)?"
_TRAP = r"""trap (?::|true|exit|['"](?::|exit(?: 0)?)['"])(?: [A-Z\d]+)+"""
_PRELUDE = rf"(?:(?:set -\w+|{_TRAP}) ?;? )*"
_LOOP = rf"while (?:true|:) ?;? do {_PAUSE} ?;? done"
_IDLE = re.compile(rf"{_SHELL}{_PRELUDE}(?:{_PAUSE}|{_LOOP}) ?;?")
_MPI_LAUNCH = re.compile(r"(?<![\w-])(?:mpirun|mpiexec|horovodrun)\b")


def command_text(container: Object) -> str:
    """Return the command and its arguments as one line."""
    lists = (container.get("command") or [], container.get("args") or [])
    parts = [part for each in lists for part in (each if isinstance(each, list) else [each])]
    return " ".join(" ".join(map(str, parts)).split())


def is_idle(container: Object) -> bool:
    """Tell a command that only keeps the container alive, or a blank that stood in for one."""
    text = command_text(container)
    return bool(container.get("command")) and (not text or bool(_IDLE.fullmatch(text)))


def starts_sshd(container: Object) -> bool:
    text = command_text(container)
    return "sshd" in text or "service ssh " in text or "init.d/ssh " in text


def launches_mpi(container: Object) -> bool:
    return _MPI_LAUNCH.search(command_text(container)) is not None
