"""What a container runs: its `command` and `args`, seen through shells and wrappers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from mpikit.linting.launch.dialects import LAUNCHERS
from mpikit.linting.launch.shell import SimpleCommand, split_script
from mpikit.linting.launch.words import Word, is_literal
from mpikit.model.fields import FieldPath, Object

SHELLS = frozenset({"sh", "bash", "dash", "ash", "zsh", "ksh"})

MAX_ARGUMENT = 128 * 1024
"""Linux passes no longer argument to a program, so a longer script is not worth reading."""
MAX_SHELL_DEPTH = 4
MAX_LAUNCHES = 64
"""Each launch keeps a copy of the environment, so their number is bounded."""

_OPENERS = frozenset({"if", "case", "while", "until", "for", "select", "{"})
_CLOSERS = frozenset({"fi", "esac", "done", "}"})
_KEYWORDS = _OPENERS | _CLOSERS | {"then", "else", "elif", "do", "!"}
_WRAPPERS = frozenset(
    {"exec", "env", "time", "timeout", "nohup", "nice", "stdbuf", "setsid", "tini", "dumb-init"}
)
_RUNNERS = frozenset(
    {"conda", "mamba", "micromamba", "uv", "poetry", "pixi", "nsys", "numactl", "taskset"}
)
"""These take options of their own before the program, and may change its variables."""
_DECLARATIONS = frozenset({"export", "declare", "readonly", "local", "typeset"})
_REBINDERS = frozenset({"for", "select", "read", "unset", "let", "getopts"})
_EVALUATORS = frozenset({"source", ".", "eval", "module", "conda", "spack"})
_RECONFIGURATIONS = ("mca-params.conf", "mpirun()", "function mpirun", "alias mpirun")
"""A script with one of these may give mpirun settings that its calls do not show."""

Variables: TypeAlias = Mapping[str, str | None]
"""By name. A value is None where it cannot be known."""


class Command(NamedTuple):
    words: Sequence[Word]
    """The program and its arguments, less keywords, assignments and wrappers such as `exec`."""
    variables: Variables
    """Kept only for launchers."""
    doubtful: bool
    """Whether it may not run, may be allowed to fail, or may have variables that we cannot see."""
    in_background: bool = False

    @property
    def name(self) -> str:
        return self.words[0].basename


class Process(NamedTuple):
    argv: Sequence[Word]
    commands: Sequence[Command]
    variables: Variables
    """Those of the container's `env`."""
    has_entrypoint: bool
    """Whether the image's entry point comes first, as it does where `command` is absent."""

    def mentions(self, *texts: str) -> bool:
        whole = " ".join([word.text for word in self.argv])
        return any(text in whole for text in texts)


def read_process(container: Object, at: FieldPath) -> Process:
    variables: dict[str, str | None] = {}
    for variable in container.get("env") or ():
        value = None if "valueFrom" in variable else variable.get("value", "")
        variables[variable.get("name", "")] = value if value is None or is_literal(value) else None
    argv = [
        Word(text, (*at, key, index))
        for key in ("command", "args")
        for index, text in enumerate(container.get(key) or ())
    ]
    has_entrypoint = not container.get("command")
    if not argv:
        return Process(argv, (), variables, has_entrypoint)
    reader = _Reader(dict(variables), unseen=has_entrypoint or "envFrom" in container)
    reader.read(SimpleCommand(argv, ""), depth=0, conditional=False)
    return Process(argv, reader.commands, variables, has_entrypoint)


def script_index(words: Sequence[Word]) -> int | None:
    """Return which word of `sh -c SCRIPT ...` is the script."""
    takes_script = is_option_name = False
    for index, word in enumerate(words[1:], 1):
        if is_option_name:  # As `pipefail` is, after `-o`.
            is_option_name = False
        elif not word.text.startswith(("-", "+")):
            return index if takes_script else None
        elif not word.text.startswith("--"):
            takes_script = takes_script or "c" in word.text
            is_option_name = "o" in word.text.lower()
    return None


class _Reader:
    """Walks commands in their order, keeping track of the variables."""

    def __init__(self, variables: dict[str, str | None], *, unseen: bool) -> None:
        self.commands: list[Command] = []
        self._variables = variables
        self._unseen = unseen
        self._launches = 0

    def read(self, command: SimpleCommand, depth: int, *, conditional: bool) -> None:
        words, assigned = self._unwrapped(command.words)
        name = words[0].basename if words else ""
        index = script_index(words) if name in SHELLS and depth < MAX_SHELL_DEPTH else None
        if index and len(words[index].text) < MAX_ARGUMENT:
            self._assign(assigned, conditional=conditional)
            self._read_script(words[index], depth + 1, conditional=conditional)
        elif not words or name in _DECLARATIONS:
            self._assign([*assigned, *words[1:]], conditional=conditional)
        elif name in _REBINDERS:
            self._variables.update((word.text.partition("=")[0], None) for word in words[1:])
        else:
            self._unseen = self._unseen or name in _EVALUATORS
            variables: Variables = {}
            if name in LAUNCHERS and self._launches < MAX_LAUNCHES:
                self._launches += 1
                variables = {**self._variables, **_assignments(assigned)}
            doubtful = conditional or self._unseen
            self.commands.append(Command(words, variables, doubtful, command.ending == "&"))

    def _read_script(self, script: Word, depth: int, *, conditional: bool) -> None:
        blocks, previous = 0, ""
        self._unseen = self._unseen or any(mark in script.text for mark in _RECONFIGURATIONS)
        for words, ending in split_script(script.text, script.at):
            first = 0
            while first < len(words) and (keyword := words[first].text) in _KEYWORDS:
                blocks += (keyword in _OPENERS) - (keyword in _CLOSERS)
                if keyword in _REBINDERS:
                    break
                first += 1
            if words[0].text == "function":  # Its `{` does not begin a command.
                blocks += 1
            optional = conditional or blocks > 0 or "||" in (previous, ending)
            self.read(SimpleCommand(words[first:], ending), depth, conditional=optional)
            previous = ending

    def _unwrapped(self, words: list[Word]) -> tuple[list[Word], list[Word]]:
        """Split off what precedes the real program. Return the rest, and the assignments."""
        assigned, wrapped = [], False
        for index, word in enumerate(words):
            text = word.text
            if "=" in text and text.partition("=")[0].isidentifier():
                assigned.append(word)
            elif word.basename in _WRAPPERS:
                wrapped = True
            elif text.endswith(".sh") and _starts_launcher(words[index + 1 : index + 2]):
                self._unseen = True
            elif word.basename in _RUNNERS and (launch := _from_launcher(words[index:])):
                self._unseen = True
                return launch, assigned
            elif not (wrapped and _is_wrappers_own(word) and index < len(words) - 1):
                return words[index:], assigned
        return [], assigned

    def _assign(self, words: list[Word], *, conditional: bool) -> None:
        for name, value in _assignments(words).items():
            self._variables[name] = None if conditional else value


def _is_wrappers_own(word: Word) -> bool:
    """Tell an option or a duration, as in `timeout -k 5 $LIMIT`, from the wrapped program."""
    return word.text.startswith(("-", "$", *"0123456789")) and "/" not in word.text


def _starts_launcher(words: list[Word]) -> bool:
    return bool(words) and words[0].basename in LAUNCHERS


def _from_launcher(words: list[Word]) -> list[Word]:
    if {"install", "add", "create"}.intersection(word.text for word in words[1:3]):
        return []  # deepspeed is a package's name too.
    return next((words[at:] for at, word in enumerate(words) if word.basename in LAUNCHERS), [])


def _assignments(words: list[Word]) -> dict[str, str | None]:
    pairs = (word.text.partition("=") for word in words)
    return {name: value if is_literal(value) else None for name, equals, value in pairs if equals}
