"""Command lines that would work in a terminal, and do not as `command` and `args`."""

import re
from collections.abc import Iterator

from mpikit.linting.launch.arguments import Launch
from mpikit.linting.launch.dialects import LAUNCHERS
from mpikit.linting.launch.pointing import at_word
from mpikit.linting.launch.process import MAX_ARGUMENT, SHELLS, Process, script_index
from mpikit.linting.launch.startup import processes_of, startup_of
from mpikit.linting.launch.words import Word, shown, variable_in
from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Fix
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role

_WELL_KNOWN = frozenset({*LAUNCHERS, *SHELLS, "python", "python3", "sshd", "sleep", "tail", "cd"})
_OPERATORS = frozenset({"&&", "||", "|", ";", "&", ">", ">>", "2>&1", "\\"})
_BUILT_INS = frozenset({"cd", "source", ".", "export", "exec", "set", "ulimit"})
_MAY_USE_ARGUMENTS = r"\$\{?[0-9@*#]|^\$|getopts"
_OPTION_AND_VALUE = r"--?[A-Za-z][\w-]* +[^\s{]"
_SHELL_SYNTAX = frozenset("\"'\\$`;&|<>()*?[]{}~#\n")


@rule("joined-arguments", Severity.ERROR)
def joined_arguments(job: Job) -> Iterator[Problem]:
    """One item of `command` or `args` holds several arguments.

    No shell splits these items, so `-np 2` reaches mpirun as one unknown option, and
    `mpirun -np 2` is looked up as a file. `--mca` takes the name and the value as two.

    This is a warning under the image's entry point, which may split its arguments again, and
    for an option of the program itself, such as `--epochs 3`.
    """
    for role, process in processes_of(job):
        if not process.argv or not _is_command_line(first := process.argv[0]):
            continue
        problem = _joined(role, first, "is looked up as the name of one program")
        if not process.has_entrypoint:
            yield problem
        elif first.text.split()[0].rpartition("/")[2] in LAUNCHERS:
            yield problem._replace(fix=None, severity=Severity.WARNING)
    for launch in startup_of(job).launches:
        if not launch.word.script:
            severity = Severity.WARNING if launch.command.doubtful else None
            for word in _joined_in(launch):
                problem = _joined(job.launcher, word, f"reaches {launch.command.name} as one word")
                yield problem._replace(severity=severity)
            yield from _joined_for_program(job, launch)


def _joined_for_program(job: Job, launch: Launch) -> Iterator[Problem]:
    for program, *arguments in () if launch.is_misread else launch.programs:
        if program.basename in SHELLS:  # Its script may split them again.
            continue
        for before, word in zip((program, *arguments), arguments, strict=False):
            may_be_value = before.text.startswith("-") and before.text.endswith(("args", "opts"))
            if " " in word.text and not may_be_value and re.match(_OPTION_AND_VALUE, word.text):
                problem = _joined(job.launcher, word, "reaches the program as one word")
                fix = problem.fix and problem.fix._replace(safe=False)
                yield problem._replace(severity=Severity.WARNING, fix=fix)


def _is_command_line(word: Word) -> bool:
    parts = word.text.split(maxsplit=2)
    if len(parts) < 2 or "{{" in parts[0]:
        return False
    return parts[0].rpartition("/")[2] in _WELL_KNOWN or parts[1].startswith("-")


def _joined_in(launch: Launch) -> Iterator[Word]:
    for option in launch.options:
        if option.name == "mca" and option.values and _has_words(option.values[0]):
            yield option.values[0]
            return
    obstacle = launch.obstacle
    if obstacle and obstacle.text.startswith("-") and _has_words(obstacle):
        yield obstacle
    elif launch.programs and _is_command_line(launch.programs[0][0]):
        yield launch.programs[0][0]


def _has_words(word: Word) -> bool:
    """A template's `{{ value }}` has spaces and is one word all the same."""
    return len(word.text.partition("{{")[0].split(maxsplit=1)) > 1


def _joined(role: Role, word: Word, consequence: str) -> Problem:
    message = f"{shown(word.text)} {consequence}"
    first, *rest = word.text.split()
    has_script = first.rpartition("/")[2] in SHELLS and len(rest) > 2
    if has_script or first in _BUILT_INS or not _SHELL_SYNTAX.isdisjoint(word.text.strip()):
        return at_word(word, message, "give each argument an item of its own, or use `sh -c`")
    problem = at_word(word, message, "give each argument an item of its own")
    return problem._replace(fix=_split(role, word))


def _split(role: Role, word: Word) -> Fix | None:
    """Split an item. In `-x A=b c` or `plm_rsh_args -p 22`, some spaces may belong to a value."""
    parts = word.text.split()
    return word.replaced(role, parts, safe=len(parts) == 2 or _is_command_line(word))


@rule("missing-shell", Severity.WARNING)
def missing_shell(job: Job) -> Iterator[Problem]:
    """A command uses the shell's syntax, but no shell runs it.

    Kubernetes starts `command` directly. Operators such as `&&` and `>` become arguments,
    and of all variables only the form `$(NAME)` is replaced.
    """
    for role, process in processes_of(job):
        if process.has_entrypoint or process.argv[0].basename in SHELLS:
            continue
        first, hint = process.argv[0], f"run the {role.name.lower()}'s command with `sh -c`"
        if first.text in _BUILT_INS or (
            first.text.partition("=")[0].isidentifier() and "=" in first.text
        ):
            yield at_word(first, f"{shown(first.text)} means something only to a shell", hint)
        elif operator := next((word for word in process.argv if word.text in _OPERATORS), None):
            message = f"{shown(operator.text)} is passed to the program as an argument"
            yield at_word(operator, message, hint)
    startup = startup_of(job)
    for launch in startup.launches:
        if not launch.word.script and not startup.launcher.has_entrypoint:
            yield from _unexpanded(job, launch)


def _unexpanded(job: Job, launch: Launch) -> Iterator[Problem]:
    """Find counts that name the container's own variables, which envsubst is not meant to fill."""
    for option in (launch.last.get("np"), launch.last.get("ppn")):
        if option and option.value.startswith("$"):
            word, name = option.values[0], variable_in(option.value)
            if word.text.startswith("$((") or (word.text.startswith("$(") and " " in word.text):
                message = f"nothing evaluates {shown(word.text)}"
                yield at_word(word, message, "run the command as a script, with `sh -c`")
            elif name and not word.text.startswith("$(") and _is_set_in_the_pod(job, name):
                problem = at_word(word, f"nothing expands {word.text}", f"write $({name})")
                is_whole = option.word.at != word.at
                fix = word.replaced(job.launcher, [f"$({name})"], safe=False) if is_whole else None
                yield problem._replace(fix=fix)


def _is_set_in_the_pod(job: Job, name: str) -> bool:
    return any(
        variable.get("name") == name and "$" not in variable.get("value", "")
        for variable in job.launcher.main.get("env") or ()
    )


@rule("broken-script", Severity.ERROR)
def broken_script(job: Job) -> Iterator[Problem]:
    """A shell gets only a part of the command that was meant for it.

    `sh -c` runs the one item after it, and keeps further items as `$0`, `$1` and so on.
    Without `-c`, the item is the name of a file. Inside a script, a backslash continues a
    command only at the very end of a line, and a folded scalar (`>`) removes those line ends.
    A script of more than 128 KiB does not reach the shell at all.
    """
    for role, process in processes_of(job):
        if process.argv and process.argv[0].basename in SHELLS:
            yield from _misused_shell(role, process)
    startup = startup_of(job)
    for launch in startup.launches:
        words = launch.command.words if "\\ " in launch.word.script else ()
        escapes = (word for word in words if word.script.startswith("\\ ", word.start))
        if escaped := next(escapes, None):
            yield Problem(
                escaped.at,
                "this backslash is followed by a space, so it does not continue the line",
                "end the line with the backslash, and write the script as a `|` scalar",
                excerpt=escaped.excerpt(),
                severity=Severity.WARNING,
            )
            return
    for command in startup.launcher.commands if startup.launches else ():
        first = command.words[0]
        if first.script and first.text.startswith("-") and _starts_a_line(first):
            message = f"{shown(first.text)} starts a new command"
            problem = at_word(first, message, "end the line above with a backslash")
            yield problem._replace(severity=Severity.WARNING)
            return


def _starts_a_line(word: Word) -> bool:
    """Tell a stray option from a pattern of `case`, which a bracket or a bar follows."""
    before = word.script[max(word.start - 200, 0) : word.start]
    is_pattern = word.script[word.end : word.end + 20].lstrip(" ").startswith((")", "|"))
    return before.rstrip(" \t").endswith("\n") and not is_pattern


def _misused_shell(role: Role, process: Process) -> Iterator[Problem]:
    argv = process.argv
    shell, index = argv[0].basename, script_index(argv)
    if index is None:
        file = next((word for word in argv[1:] if not word.text.startswith("-")), None)
        if file and (_is_command_line(file) or file.text in LAUNCHERS):
            message = f"{shell} takes {shown(file.text)} for the name of a script file"
            yield at_word(file, message, "put -c before it, and the whole command in one item")
        elif not file and argv[-1].text == "-c":
            yield at_word(argv[-1], f"{shell} -c has no script", "add it as the next item")
    elif len(argv[index].text) >= MAX_ARGUMENT:
        message = "this script is longer than the 128 KiB that Linux usually allows an argument"
        problem = at_word(argv[index], message, "mount it as a file, from a ConfigMap")
        yield problem._replace(severity=Severity.WARNING)
    elif len(argv) > index + 1 and not re.search(_MAY_USE_ARGUMENTS, argv[index].text):
        script, dropped = argv[index : index + 2]
        is_name = len(argv) == index + 2 and dropped.text in ("", "--", "-", "_", *SHELLS)
        is_one_word = script.basename in _WELL_KNOWN and " " not in script.text
        if not is_name:  # A name for $0 is a harmless habit.
            yield at_word(
                dropped,
                f"{shell} -c runs only {shown(script.text)} and ignores the items after it",
                f"put the {role.name.lower()}'s whole command in one item",
            )._replace(severity=None if is_one_word else Severity.WARNING)
