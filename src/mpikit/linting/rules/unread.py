"""The launches that the other rules cannot judge."""

import re
from collections.abc import Iterator

from mpikit.linting.launch.dialects import LAUNCHERS
from mpikit.linting.launch.pointing import at_option, at_word
from mpikit.linting.launch.process import CHORES, SHELLS
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.launch.words import shown
from mpikit.linting.rule import Problem, rule
from mpikit.model.finding import Severity
from mpikit.model.job import Job

_INTERPRETERS = SHELLS | {"python", "python3", "source", "."}
_SUBSTITUTED = rf"\$\( *(?:[\w./-]*/)?({'|'.join(LAUNCHERS)}) (?!--?(?:version|V)\b)"
_HINT = "to have it checked, write the launcher's call out in `command`"


@rule("launch-not-read", Severity.HINT)
def launch_not_read(job: Job) -> Iterator[Problem]:
    """The call of mpirun cannot be read, so the job counts as checked only in part.

    It is in a script file, in `$(...)` or in the image's own command, or its options come from a
    variable or a file. The rules on ranks, hosts and variables then say nothing, which does not
    mean that those are right.
    """
    startup = startup_of(job)
    for launch in startup.launches:
        if word := launch.obstacle:
            message = f"{launch.command.name}'s arguments are read only up to {shown(word.text)}"
            yield at_word(word, message, _HINT)
            return
        if option := launch.last.get("configfile"):
            yield at_option(option, f"the options in {shown(option.value)} are not read", _HINT)
            return
    launcher = startup.launcher
    for word in launcher.argv:
        if "$(" in word.text and (call := re.search(_SUBSTITUTED, word.text)):
            message = f"a call of {call[1]} inside $(...) is not read"
            yield Problem(word.at, message, "send its output to a file instead", excerpt=call[0])
            return
    if not all(launch.is_probe for launch in startup.launches):
        return
    others = [c for c in launcher.commands if c.name not in CHORES and c.name not in LAUNCHERS]
    if others:
        program, *arguments = others[-1].words
        files = (word for word in arguments if not word.text.startswith("-"))
        word = next(files, program) if program.basename in _INTERPRETERS else program
        yield at_word(word, f"what {shown(word.text)} launches is not known", _HINT)
    elif not launcher.argv and job.launcher.main:
        at = (*job.launcher.main_at, "command")
        yield Problem(at, "what the image's own command launches is not known", _HINT)
