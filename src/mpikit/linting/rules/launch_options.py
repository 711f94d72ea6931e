"""Options whose values the launcher refuses or misreads."""

from collections.abc import Iterator

from mpikit.linting.launch.arguments import Launch, Option
from mpikit.linting.launch.dialects import COUNTS, HOROVOD, INTEL_MPI, OPEN_MPI
from mpikit.linting.launch.open_mpi import release_of
from mpikit.linting.launch.pointing import at_option, at_word, unless_doubtful
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.launch.words import Word, shown, whole_number
from mpikit.linting.rule import Problem, rule_under_settings
from mpikit.model.finding import Severity
from mpikit.model.job import Job
from mpikit.model.settings import Settings
from mpikit.model.spelling import closest

_ARGUMENT_STRINGS = frozenset({"mpi-args", "binding-args", "launcher_args", "bootstrap-exec-args"})
_PLACES = ("slot", "hwthread", "core", "l1cache", "l2cache", "l3cache", "socket", "package", "numa")
_POLICIES = {
    "map-by": (*_PLACES, "node", "board", "ppr", "seq", "dist", "rankfile", "pe"),
    "bind-to": (*_PLACES[1:], "none", "board", "cpu-list", "cpulist"),
}
_WITH_FORMS = frozenset({"mca", *COUNTS, *_POLICIES})


@rule_under_settings("invalid-launch-option", Severity.ERROR)
def invalid_launch_option(job: Job, settings: Settings) -> Iterator[Problem]:
    """An option of the launcher has a missing or impossible value, or no program follows.

    An option that lacks a value swallows the next word, so the launcher's own message is
    often about something else. Open MPI 4 also refuses `--option=value`, and an MCA
    parameter that is given twice; those are warnings, since other releases take some of them.
    Intel MPI and MPICH refuse a second number of ranks for one program.
    """
    for launch in startup_of(job).launches:
        flaws = _flaws(job, launch, settings)
        if problem := next(flaws, None):  # The rest is misread after the first.
            yield problem._replace(severity=problem.severity or unless_doubtful(launch))


def _flaws(job: Job, launch: Launch, settings: Settings) -> Iterator[Problem]:
    parameters: set[str] = set()
    for option in launch.options:
        if option.dialect is not launch.dialect or " " in option.word.text:
            return
        if option.name == "mca" and " " in option.value.strip():
            return  # joined-arguments explains it better.
        if not option.values:
            continue
        if "=" in option.word.text and _refuses_equals(job, launch, option, settings):
            yield _with_equals(job, option)
        if problem := _flaw(launch, option):
            yield problem
        if option.name == "mca" and option.value in parameters and len(launch.programs) == 1:
            message = f"the MCA parameter {shown(option.value)} is given twice"
            hint = "keep one, and separate several values with commas"
            yield at_option(option, message, hint)._replace(severity=Severity.WARNING)
        elif option.name == "mca":
            parameters.add(option.value)
    if launch.options and (problem := _missing_part(launch) or _second_count(launch)):
        yield problem


def _second_count(launch: Launch) -> Problem | None:
    if launch.obstacle or not launch.is_mpirun:
        return None
    limits = [*launch.all("ppn"), *launch.all("rr")] if launch.dialect is INTEL_MPI else ()
    if len(limits) > 1:
        return at_option(limits[1], "the number of ranks on each host is given twice", "keep one")
    counts = launch.all("np") if len(launch.programs) == 1 else ()
    if len(counts) < 2:
        return None
    problem = at_option(counts[1], "the number of ranks is given twice", "keep one")
    if launch.dialect is not OPEN_MPI:
        return problem
    message = f"{problem.message}; Open MPI 4 takes the last, and 5 the first"
    differ = counts[0].value != counts[-1].value
    return problem._replace(message=message, severity=Severity.WARNING) if differ else None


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


def _refuses_equals(job: Job, launch: Launch, option: Option, settings: Settings) -> bool:
    if launch.dialect is not OPEN_MPI:
        return False
    release = release_of(job, settings)
    return not (release and release.is_5) or option.name in ("map-by", "rank-by", "bind-to")


def _with_equals(job: Job, option: Option) -> Problem:
    spelling, value = option.spelling, option.value
    is_plain = value.replace("/", "").replace(":", "").isalnum()
    return at_word(
        option.word,
        f"not every Open MPI takes a value after {spelling}=",
        "write the value as a word of its own",
    )._replace(
        fix=option.word.replaced(job.launcher, (spelling, value), safe=True) if is_plain else None,
        severity=Severity.WARNING,
    )


def _flaw(launch: Launch, option: Option) -> Problem | None:
    if option.name not in _WITH_FORMS and not option.values[-1].text.startswith("-"):
        return None
    spelling, value = option.spelling, option.value
    if option.name == "mca" and "=" in value and len(option.values) == 2:
        return _parameter_with_equals(launch, option)
    if _is_option(launch, option.values[-1]) and _takes_no_options(option):
        message = f"{spelling} lacks a value, so it swallows {option.values[-1].text}"
        return at_option(option, message, f"give {spelling} its value")
    if option.name in COUNTS and _cannot_count(option.values[0]):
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
