"""The variables and MCA parameters that a job means its ranks to have, wherever it sets them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from mpikit.linting.launch.arguments import Launch, Option
from mpikit.linting.launch.process import SHELLS, Process, read_words
from mpikit.linting.launch.shell import split_script
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.launch.words import Word, is_literal, variable_in
from mpikit.model.fields import FieldPath
from mpikit.model.job import Job, Role

INTERFACE_OPTION = "-iface"
"""The name under which a launcher's own choice of interfaces is listed."""

_Stated: TypeAlias = tuple[str, str | None, FieldPath, Word | None]
"""The fields of a `Setting`, as written."""
_WITH_SETTINGS = frozenset({"x", "env", "genv", "mca", "iface", "mpi-args", "launcher_args"})


class Setting(NamedTuple):
    name: str
    """That of an MCA parameter lacks the prefix that it has as a variable."""
    value: str
    at: FieldPath
    word: Word | None = None

    @property
    def excerpt(self) -> str:
        return self.word.excerpt() if self.word else ""


def rank_settings(job: Job, names: Collection[str]) -> list[dict[str, Setting]]:
    """Return those of `names` whose value is known: for each launch, or once if none is read."""
    startup = startup_of(job)
    shared: dict[str, Setting] = {}
    for role in reversed(job.roles):
        _apply(shared, _in_container(role), names)
    scripted = [each for each in _in_script(startup.launcher) if _plain(each[0]) in names]
    each = [
        _apply(dict(shared), _in_launch(one, scripted, names), names) for one in startup.launches
    ]
    return each or [_apply(shared, scripted, names)]


def rank_process(program: Sequence[Word]) -> Process:
    """Return what a rank runs, seen through its shell and wrappers."""
    return read_words(program, {})


def _apply(
    known: dict[str, Setting], settings: Iterable[_Stated], names: Collection[str]
) -> dict[str, Setting]:
    for written, value, at, word in settings:
        name = _plain(written)
        if name in names and value is not None and is_literal(value):
            known[name] = Setting(name, value, at, word)
        elif name in known:
            del known[name]
    return known


def _plain(name: str) -> str:
    return name.partition("_MCA_")[2] or name


def _in_container(role: Role) -> Iterator[_Stated]:
    for index, variable in enumerate(role.main.get("env") or ()):
        value = None if "valueFrom" in variable else variable.get("value", "")
        yield variable.get("name", ""), value, (*role.main_at, "env", index, "value"), None


def _in_script(process: Process) -> Iterator[_Stated]:
    for name, value, word, _, _ in process.assignments:
        if "=" in word.text:
            yield name, value, word.at, word


def _in_launch(
    launch: Launch, scripted: Sequence[_Stated], names: Collection[str]
) -> Iterator[_Stated]:
    in_force = launch.command.variables.items()  # Not what is set later, or for another command.
    yield from (each for each in scripted if each[:2] in in_force)
    for option in launch.options:
        if option.name in _WITH_SETTINGS and option.values:
            for name, text, word in _pairs(option):
                # `-x A=$A` only passes on what was set before.
                if _plain(name) in names and variable_in(text) != name:
                    yield name, launch.expanded(text), word.at, word
    for program in launch.programs:
        if program[0].basename == "env" or program[0].basename in SHELLS:
            yield from _in_script(rank_process(program))


def _pairs(option: Option) -> Iterator[tuple[str, str, Word]]:
    first, last = option.values[0], option.values[-1]
    if option.name == "iface":
        yield INTERFACE_OPTION, first.text, first
    elif option.name.endswith("args"):
        yield from _passed_to_mpirun(first)
    elif first.text == "mca_base_env_list":
        entries = (entry.partition("=") for entry in last.text.split(";"))
        yield from ((name, value, last) for name, equals, value in entries if equals)
    elif last is not first:
        yield first.text, last.text, last._replace(start=first.start) if last.script else last
    elif "=" in first.text:
        name, _, value = first.text.partition("=")
        yield name, value, first


def _passed_to_mpirun(arguments: Word) -> Iterator[tuple[str, str, Word]]:
    """Look into the options that horovodrun or deepspeed hand on in one word."""
    commands = split_script(arguments.text, arguments.at)
    texts = [word.text for command in commands for word in command.words]
    for option, first, second in zip(texts, texts[1:], [*texts[2:], "$"], strict=False):
        name, equals, value = first.partition("=")
        if option == "-x" and equals:
            yield name, value, arguments
        elif option in ("-mca", "--mca"):
            yield first, second, arguments
