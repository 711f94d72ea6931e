"""What a container runs: its `command` and `args`, seen through shells and wrappers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from mpikit.linting.launch.dialects import LAUNCHERS
from mpikit.linting.launch.shell import SimpleCommand, split_script
from mpikit.linting.launch.words import Word, is_literal, variable_in
from mpikit.linting.launch.wrappers import Unwrapped, unwrap
from mpikit.model.fields import FieldPath, Object

SHELLS = frozenset({"sh", "bash", "dash", "ash", "zsh", "ksh"})
CHORES = frozenset(
    {"echo", "printf", "true", ":", "set", "trap", "cd", "mkdir", "date", "hostname", "ls", "cat"}
    | {"ulimit", "nvidia-smi", "touch", "chmod", "cp", "ln", "[", "[[", "test", "chown", "rm"}
    | {"sleep", "tail", "wait", "pause", "exit", "break", "tee", "grep", "printenv", "ldconfig"}
    | {"cut", "wc", "sort", "head", "sed", "awk", "pwd", "df", "getent", "nslookup", "dig"}
)
"""Commands that neither start a program of the user's nor read the job's variables."""

MAX_ARGUMENT = 128 * 1024
"""Linux passes no longer argument to a program, so a longer script is not worth reading."""
MAX_SHELL_DEPTH = 4
MAX_LAUNCHES = 64
"""Each launch keeps a copy of the environment, so their number is bounded."""

_OPENERS = frozenset({"if", "case", "while", "until", "for", "select", "{"})
_CLOSERS = frozenset({"fi", "esac", "done", "}"})
_KEYWORDS = _OPENERS | _CLOSERS | {"then", "else", "elif", "do", "!"}
_DECLARATIONS = frozenset({"export", "declare", "readonly", "local", "typeset"})
_REBINDERS = frozenset({"for", "select", "read", "unset", "let", "getopts"})
_EVALUATORS = frozenset({"source", ".", "eval", "module", "conda", "spack"})
_RECONFIGURATIONS = ("mca-params.conf", "mpirun()", "function mpirun", "alias mpirun")
"""A script with one of these may give mpirun settings that its calls do not show."""

Variables: TypeAlias = Mapping[str, str | None]
"""By name. A value is None where it cannot be known."""


class Assignment(NamedTuple):
    name: str
    value: str | None
    """None where it cannot be known, or the assignment may be skipped."""
    word: Word
    is_exported: bool
    """Whether the script puts it into the environment of a launcher that follows."""
    step: int
    """The number of commands before it."""


class Command(NamedTuple):
    words: Sequence[Word]
    """The program and its arguments, less keywords, assignments and wrappers such as `exec`."""
    variables: Variables
    """Kept only for launchers."""
    doubtful: bool
    """Whether it may not run, may be allowed to fail, or may have variables that we cannot see."""
    in_background: bool = False
    user: str = ""
    """Whom `sudo`, `su` or their like make it run as, as that is written."""
    cleared_by: Word | None = None
    """The wrapper, such as `sudo`, that starts it without the container's variables."""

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
    assignments: Sequence[Assignment] = ()
    untimed_scripts: Sequence[Sequence[SimpleCommand]] = ()
    """The shell scripts that no `timeout` limits."""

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
    return read_words(argv, variables, has_entrypoint, unseen="envFrom" in container)


def read_words(
    argv: Sequence[Word], variables: Variables, has_entrypoint: bool = False, unseen: bool = False
) -> Process:
    """Read a command line. `unseen` says that it has variables beside the given ones."""
    if not argv:
        return Process(argv, (), variables, has_entrypoint)
    reader = _Reader(dict(variables), unseen=unseen or has_entrypoint)
    reader.read(SimpleCommand(list(argv), ""), _Scope())
    return Process(
        argv, reader.commands, variables, has_entrypoint, reader.assignments, reader.untimed_scripts
    )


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


class _Scope(NamedTuple):
    """What a command takes over from the scripts and wrappers around it."""

    depth: int = 0
    is_conditional: bool = False
    is_timed: bool = False
    user: str = ""
    cleared_by: Word | None = None

    def behind(self, wrappers: Unwrapped) -> "_Scope":
        return self._replace(
            is_timed=self.is_timed or wrappers.is_timed,
            user=wrappers.user or self.user,
            cleared_by=wrappers.cleared_by or self.cleared_by,
        )


class _Reader:
    """Walks commands in their order, keeping track of the variables."""

    def __init__(self, variables: dict[str, str | None], *, unseen: bool) -> None:
        self.commands: list[Command] = []
        self.assignments: list[Assignment] = []
        self.untimed_scripts: list[list[SimpleCommand]] = []
        self._variables = variables
        self._unseen = unseen
        self._launches = 0

    def read(self, command: SimpleCommand, scope: _Scope) -> None:
        call, outer = unwrap(command.words), self._variables
        if call.is_timed or call.user or call.cleared_by:
            scope = scope.behind(call)
        self._unseen = self._unseen or call.is_opaque
        if call.cleared_by:
            self._variables = {name: outer.get(name) for name in call.kept}
        self._read_call(call, scope, in_background=command.ending == "&")
        self._variables = outer

    def _read_call(self, call: Unwrapped, scope: _Scope, *, in_background: bool) -> None:
        words = call.words
        name = words[0].basename if words else ""
        index = script_index(words) if name in SHELLS else None
        script = words[index] if index else call.script
        if script and scope.depth < MAX_SHELL_DEPTH and len(script.text) < MAX_ARGUMENT:
            self._variables.update(self._record(call.assigned, scope, is_exported=True))
            self._read_script(script, scope._replace(depth=scope.depth + 1))
        elif not words or name in _DECLARATIONS:
            exports = name == "export" or any(word.text == "-x" for word in words)
            self._variables.update(self._record([*call.assigned, *words[1:]], scope, exports))
        elif name in _REBINDERS:
            self._variables.update((word.text.partition("=")[0], None) for word in words[1:])
        else:
            self._unseen = self._unseen or name in _EVALUATORS
            is_launch = name in LAUNCHERS and self._launches < MAX_LAUNCHES
            self._launches += is_launch
            own = self._record(call.assigned, _Scope(), is_launch) if call.assigned else {}
            variables = self._variables | own if is_launch else {}
            doubtful = scope.is_conditional or self._unseen
            self.commands.append(
                Command(words, variables, doubtful, in_background, scope.user, scope.cleared_by)
            )

    def _read_script(self, script: Word, scope: _Scope) -> None:
        blocks, previous = 0, ""
        self._unseen = self._unseen or any(mark in script.text for mark in _RECONFIGURATIONS)
        commands = split_script(script.text, script.at)
        self.untimed_scripts += () if scope.is_timed else [commands]
        optional = scope._replace(is_conditional=True)
        for words, ending in commands:
            first = 0
            while first < len(words) and (keyword := words[first].text) in _KEYWORDS:
                blocks += (keyword in _OPENERS) - (keyword in _CLOSERS)
                if keyword in _REBINDERS:
                    break
                first += 1
            if words[0].text == "function":  # Its `{` does not begin a command.
                blocks += 1
            is_optional = blocks > 0 or "||" in (previous, ending)
            self.read(SimpleCommand(words[first:], ending), optional if is_optional else scope)
            previous = ending

    def _record(
        self, words: Sequence[Word], scope: _Scope, is_exported: bool
    ) -> dict[str, str | None]:
        """Note assignments, and the bare names of `export NAME`. Return the new values."""
        values = {}
        for word in words:
            name, equals, text = word.text.partition("=")
            if name.isidentifier() and (equals or is_exported):
                source = variable_in(text) if equals else name
                value = self._variables.get(source) if source else text
                is_known = value is not None and is_literal(value) and not scope.is_conditional
                values[name] = value = value if is_known else None
                step = len(self.commands)
                self.assignments.append(Assignment(name, value, word, is_exported, step))
        return values
