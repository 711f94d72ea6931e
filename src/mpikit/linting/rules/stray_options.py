"""Options that the launcher does not know, or never sees."""

from collections.abc import Iterator

from mpikit.linting.launch.arguments import TYPOGRAPHIC_DASHES, Launch
from mpikit.linting.launch.dialects import DEEPSPEED, HOROVOD, LAUNCHERS
from mpikit.linting.launch.pointing import at_word
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.launch.unknown_options import dashed
from mpikit.linting.launch.words import Word, shown
from mpikit.linting.rule import Problem, rule
from mpikit.model.finding import Severity
from mpikit.model.job import Job

_ONLY_FOR_MPIRUN = frozenset(
    {"allow-run-as-root", "oversubscribe", "mca", "map-by", "bind-to", "tag-output", "npernode"}
)


@rule("unknown-launch-option", Severity.WARNING)
def unknown_launch_option(job: Job) -> Iterator[Problem]:
    """An option of the launcher is misspelt, or lacks its dashes.

    The launcher stops at an option that it does not know, and takes a word without dashes
    for the program. Releases and vendors add options, so one that resembles no known option
    is only a hint. The rest of the call is judged as if the option were spelt rightly.
    """
    for launch in startup_of(job).launches:
        name = launch.command.name
        for word, _, meant, _ in launch.unknown:
            yield _misspelt(job, word, f"{name} has no option {shown(word.text)}", meant, name)
        if launch.is_misread and len((word := launch.programs[0][0]).text.split()) == 1:
            spelled, equals, value = word.text.lstrip(TYPOGRAPHIC_DASHES + "-").partition("=")
            if spelled in launch.dialect.arities:
                message = f"{name} takes {shown(word.text)} for the program to run"
                yield _misspelt(job, word, message, dashed(spelled) + equals + value, name)


def _misspelt(job: Job, word: Word, message: str, meant: str, launcher: str) -> Problem:
    if not meant:
        return at_word(word, message, f"see {launcher} --help")._replace(severity=Severity.HINT)
    fix = word.replaced(job.launcher, meant.split(" ", 0 if "=" in meant else 1), safe=False)
    return at_word(word, message, f"write {meant.partition('=')[0]}")._replace(fix=fix)


@rule("option-after-program", Severity.WARNING)
def option_after_program(job: Job) -> Iterator[Problem]:
    """An option of the launcher stands after the program's name.

    Everything after the program is passed to the program, so the launcher never sees it.
    Only options that are unmistakably the launcher's are reported: `-n 100` and `-c 1` are
    usually the program's own.
    """
    for launch in startup_of(job).launches:
        if not launch.programs or launch.is_misread:
            continue
        program = launch.programs[-1][0]
        for word in launch.programs[-1]:
            if word.basename in LAUNCHERS:
                break
            if word.text.startswith("-") and _belongs_to(launch, word.text):
                yield at_word(
                    word,
                    f"{word.text} goes to {shown(program.basename)}, not to {launch.command.name}",
                    "move it before the program's name",
                )
                break


def _belongs_to(launch: Launch, text: str) -> bool:
    name = text.lstrip("-").partition("=")[0]
    if launch.dialect is DEEPSPEED or launch.dialect is HOROVOD:
        return name == "hostfile" and "hostfile" not in launch.last
    return name in _ONLY_FOR_MPIRUN or (text == "-np" and "np" not in launch.last)
