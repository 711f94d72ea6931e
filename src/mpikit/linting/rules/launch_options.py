"""Options that the launcher refuses, misreads or never sees."""

from collections.abc import Iterator

from mpikit.linting.launch.arguments import TYPOGRAPHIC_DASHES, Launch, Option
from mpikit.linting.launch.dialects import DEEPSPEED, HOROVOD, LAUNCHERS, OPEN_MPI
from mpikit.linting.launch.pointing import at_option, at_word, unless_doubtful
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.launch.words import Word, shown, whole_number
from mpikit.linting.rule import Problem, rule
from mpikit.model.finding import Severity
from mpikit.model.job import Job
from mpikit.model.spelling import closest

_COUNTS = frozenset({"np", "ppn", "min-np", "max-np", "num_nodes"})
_ARGUMENT_STRINGS = frozenset({"mpi-args", "binding-args", "launcher_args", "bootstrap-exec-args"})
_PLACES = ("slot", "hwthread", "core", "l1cache", "l2cache", "l3cache", "socket", "package", "numa")
_POLICIES = {
    "map-by": (*_PLACES, "node", "board", "ppr", "seq", "dist", "rankfile", "pe"),
    "bind-to": (*_PLACES[1:], "none", "board", "cpu-list", "cpulist"),
}
_ONLY_FOR_MPIRUN = frozenset(
    {"allow-run-as-root", "oversubscribe", "mca", "map-by", "bind-to", "tag-output", "npernode"}
)


@rule("unknown-launch-option", Severity.WARNING)
def unknown_launch_option(job: Job) -> Iterator[Problem]:
    """An option of the launcher is misspelt, or lacks its dashes.

    The launcher stops at an option that it does not know, and takes a word without dashes
    for the program. Releases and vendors add options, so one that resembles no known option
    is only a hint.
    """
    for launch in startup_of(job).launches:
        word = launch.obstacle or (launch.programs[0][0] if launch.programs else None)
        if not word or not word.is_known or len(word.text.split()) != 1:
            continue
        name = launch.command.name
        spelled, equals, value = word.text.lstrip("-" + TYPOGRAPHIC_DASHES).partition("=")
        if word.text.startswith("-"):
            if word is not launch.obstacle:  # It follows `--`, and so is no option.
                continue
            message = f"{name} has no option {shown(word.text)}"
            meant = _meant(launch, spelled) if len(spelled) < 60 else None
        elif launch.is_misread and spelled in launch.dialect.arities:
            message = f"{name} takes {shown(word.text)} for the program to run"
            meant = _dashed(spelled)
        else:
            continue
        if meant:
            fix = word.replaced(job.launcher, (meant + equals + value).split(), safe=False)
            yield at_word(word, message, f"write {meant}")._replace(fix=fix)
        else:
            yield at_word(word, message, f"see {name} --help")._replace(severity=Severity.HINT)


def _meant(launch: Launch, spelled: str) -> str | None:
    name = spelled.rstrip("0123456789")
    if name != spelled and launch.dialect.synonyms.get(name, name) in _COUNTS:
        return f"{_dashed(name)} {spelled.removeprefix(name)}"
    if not launch.is_mpirun and any(known.startswith(spelled) for known in launch.dialect.arities):
        return None  # Python's argparse takes any unambiguous beginning.
    if launch.dialect is HOROVOD and spelled == "n":
        return "-np"
    known = closest(spelled, launch.dialect.arities)
    return known and _dashed(known)


def _dashed(name: str) -> str:
    return f"-{name}" if len(name) <= 3 else f"--{name}"


@rule("invalid-launch-option", Severity.ERROR)
def invalid_launch_option(job: Job) -> Iterator[Problem]:
    """An option of the launcher has a missing or impossible value, or no program follows.

    An option that lacks a value swallows the next word, so the launcher's own message is
    often about something else. Open MPI 4 also refuses `--option=value`, and an MCA
    parameter that is given twice; those are warnings, since other releases take some of them.
    """
    for launch in startup_of(job).launches:
        if problem := next(_flaws(job, launch), None):  # The rest is misread after the first.
            yield problem._replace(severity=problem.severity or unless_doubtful(launch))


def _flaws(job: Job, launch: Launch) -> Iterator[Problem]:
    parameters: set[str] = set()
    for option in launch.options:
        if option.dialect is not launch.dialect or " " in option.word.text:
            return
        if option.name == "mca" and " " in option.value.strip():
            return  # joined-arguments explains it better.
        if problem := _flaw(job, launch, option):
            yield problem
        if option.name == "mca" and option.value in parameters and len(launch.programs) == 1:
            message = f"the MCA parameter {shown(option.value)} is given twice"
            hint = "keep one, and separate several values with commas"
            yield at_option(option, message, hint)._replace(severity=Severity.WARNING)
        elif option.name == "mca":
            parameters.add(option.value)
    if launch.options and (problem := _missing_part(launch)):
        yield problem


def _missing_part(launch: Launch) -> Problem | None:
    name = launch.command.name
    if launch.programs and (program := launch.programs[0][0]).text.isdigit():
        message = f"{name} takes {shown(program.text)} for the program to run"
        return at_word(program, message, "check the option before it; -x takes NAME=VALUE")
    if not launch.is_complete:
        return None
    if launch.programs and (problem := _variable_as_program(launch)):
        return problem
    if not launch.programs and all(word.is_known for word in launch.command.words):
        return at_word(launch.word, f"{name} has no program to run", "name it after the options")
    if launch.dialect is HOROVOD and "np" not in launch.last:
        return at_word(launch.word, f"{name} needs a number of ranks", "add -np before the program")
    return None


def _variable_as_program(launch: Launch) -> Problem | None:
    program, *arguments = launch.programs[0]
    name, equals, _ = program.text.partition("=")
    message = f"{launch.command.name} takes {shown(program.text)} for the program to run"
    if equals and name.isidentifier():
        return at_word(program, message, "pass the variable with an option, such as -x NAME=VALUE")
    last = launch.options[-1]
    follows_name = last.name == "x" and "=" not in last.value and bool(arguments)
    if follows_name and last.value.endswith("_DEBUG") and program.text.isupper():
        problem = at_word(program, message, f"write {last.value}={program.text} as one word")
        return problem._replace(severity=Severity.WARNING)
    return None


def _flaw(job: Job, launch: Launch, option: Option) -> Problem | None:
    if not option.values:
        return None
    spelling, value = option.spelling, option.value
    if option.word.text != spelling and launch.dialect is OPEN_MPI:
        problem = at_word(
            option.word,
            f"Open MPI 4 does not take a value after {spelling}=",
            "write the value as a word of its own",
        )
        is_plain = value.replace("/", "").replace(":", "").isalnum()
        fix = option.word.replaced(job.launcher, (spelling, value), safe=True) if is_plain else None
        return problem._replace(fix=fix, severity=Severity.WARNING)
    if option.name == "mca" and "=" in value and len(option.values) == 2:
        return _parameter_with_equals(launch, option)
    if _is_option(launch, option.values[-1]) and _takes_no_options(option):
        message = f"{spelling} lacks a value, so it swallows {option.values[-1].text}"
        return at_option(option, message, f"give {spelling} its value")
    if option.name in _COUNTS and _cannot_count(option.values[0]):
        message = f"{spelling} needs a whole number, not {shown(value)}"
        return at_option(option, message, "write the number as the next word")
    policy = value.lower().partition(":")[0] if option.name in _POLICIES else ""
    if launch.dialect is OPEN_MPI and policy.isalpha() and len(policy) < 20:
        known = _POLICIES[option.name]
        if not any(policy.startswith(name) or name.startswith(policy) for name in known):
            hint = f"use {closest(policy, known) or 'one of ' + ', '.join(known)}"
            problem = at_option(option, f"{spelling} has no policy {shown(policy)}", hint)
            return problem._replace(severity=Severity.WARNING)
    return None


def _parameter_with_equals(launch: Launch, option: Option) -> Problem:
    pair, swallowed = option.values
    name, _, value = pair.text.partition("=")
    return at_word(
        pair,
        f"{option.spelling} takes a name and a value as two words, "
        f"so it swallows {shown(swallowed.text)}",
        f"write {shown(name)} and {shown(value)} apart",
    )._replace(severity=Severity.HINT if launch.programs and not launch.is_misread else None)


def _is_option(launch: Launch, word: Word) -> bool:
    return word.text.startswith("-") and word.text.lstrip("-") in launch.dialect.arities


def _takes_no_options(option: Option) -> bool:
    passes_on = option.name in _ARGUMENT_STRINGS or option.value.endswith("_args")
    is_variable = option.name in ("env", "genv")
    return not (passes_on or is_variable) and option.values[0].is_known


def _cannot_count(word: Word) -> bool:
    """A mere word is let through: it is a marker, such as NUM_RANKS, that sed will replace."""
    text = word.text
    if not word.is_known or whole_number(text) is not None or text == "-1":
        return False
    is_number = text.strip().lstrip("-").replace(".", "", 1).isdigit()
    return not text or is_number or "/" in text or text.startswith("python")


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
