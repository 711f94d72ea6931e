"""Reading a launcher's arguments: which are its options, and where the program's own begin."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mpikit.linting.launch.dialects import (
    INTEL_MPI,
    LAUNCHERS,
    MPI_DIALECTS,
    MPICH,
    OPEN_MPI,
    Dialect,
)
from mpikit.linting.launch.process import Command
from mpikit.linting.launch.unknown_options import UnknownOption, extent, guess, is_one_option
from mpikit.linting.launch.words import Word, variable_in, whole_number
from mpikit.linting.launch.wrappers import unwrap

TYPOGRAPHIC_DASHES = "\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}\N{HYPHEN}"

_MAX_UNKNOWN = 16
_FOLDERS = (("openmpi", OPEN_MPI), ("mpich", MPICH), ("/intel/", INTEL_MPI), ("oneapi", INTEL_MPI))
_INFORMATIONAL = frozenset({"h", "help", "V", "version", "info", "cb", "check-build"})
_PROBES = frozenset(
    {"hostname", "true", "echo", "date", "env", "printenv", "ls", "uptime", "fi_info"}
    | {"nvidia-smi", "rocm-smi", "amd-smi", "hl-smi", "neuron-ls"}
)


class Option(NamedTuple):
    name: str
    """The same for every spelling and dialect: `np` for `-n`, `--np` and `--num-proc`."""
    word: Word
    values: Sequence[Word]
    """Fewer than it takes, if the command line ends first."""
    dialect: Dialect
    """Whose option it is, which need not be the launch's dialect."""

    @property
    def value(self) -> str:
        return self.values[0].text if self.values else ""

    @property
    def spelling(self) -> str:
        return self.word.text.partition("=")[0]


class Launch(NamedTuple):
    """One call of mpirun, mpiexec, horovodrun or deepspeed."""

    command: Command
    dialect: Dialect
    options: Sequence[Option]
    last: dict[str, Option]
    """The options by name. Of a repeated one, the last counts."""
    parameters: dict[str, str]
    """What `--mca` sets."""
    programs: Sequence[Sequence[Word]]
    """Each with its own arguments. Several are separated by `:`."""
    obstacle: Word | None
    """The variable, or the unknown option of unclear extent, at which reading had to stop."""
    is_misread: bool
    """Whether a mistake makes the launcher take a piece of its options for the program."""
    unknown: Sequence[UnknownOption] = ()

    @property
    def word(self) -> Word:
        return self.command.words[0]

    @property
    def is_mpirun(self) -> bool:
        return self.dialect.is_mpi

    @property
    def is_complete(self) -> bool:
        """Tell whether we see every option, so that a missing one is truly missing."""
        is_read = self.obstacle is None and not self.is_misread
        return is_read and "configfile" not in self.last

    @property
    def is_doubtful(self) -> bool:
        """Tell whether the call may be skipped, or be changed by what we cannot see."""
        return self.command.doubtful or bool(self.unknown or self.command.cleared_by)

    @property
    def is_informational(self) -> bool:
        return not _INFORMATIONAL.isdisjoint(self.last)

    @property
    def is_probe(self) -> bool:
        """Tell a call that only tries the workers, as `mpirun hostname` does, from real work."""
        words = self.programs[0] if self.programs else ()
        if words and words[0].basename == "env":
            words = unwrap(words).words or words
        return bool(words) and words[0].basename in _PROBES

    def all(self, name: str) -> list[Option]:
        return [option for option in self.options if option.name == name]

    def number(self, option: Option | None) -> int | None:
        """Return an option's count, also through a variable that the manifest sets."""
        return whole_number(self.expanded(option.value) or "") if option else None

    def expanded(self, text: str) -> str | None:
        """Return a text, or the value of the variable that it consists of, if that is known."""
        name = variable_in(text)
        return self.command.variables.get(name) if name else text

    def parameter(self, name: str) -> str | None:
        """Return an MCA parameter of Open MPI: None if unset, `$` if it cannot be known."""
        if name in self.parameters:
            return self.parameters[name]
        for prefix in ("OMPI_MCA_", "PRTE_MCA_"):
            if prefix + name in self.command.variables:
                return self.command.variables[prefix + name] or "$"
        return None


def read_launch(command: Command, expected: Dialect) -> Launch:
    """Read a call in the `expected` dialect, unless its program or all its options deny that."""
    likely = _likely_dialect(command, expected)
    dialects = sorted(LAUNCHERS[command.name], key=lambda dialect: dialect is not likely)
    launches = []
    for dialect in dialects:
        launch = _read(command, dialect)
        if all(option.dialect is dialect for option in launch.options):
            return launch
        launches.append(launch)
    return launches[0]


def _likely_dialect(command: Command, expected: Dialect) -> Dialect:
    for folder, dialect in _FOLDERS:
        if folder in command.words[0].text:
            return dialect
    if expected is OPEN_MPI and any(name.startswith("I_MPI_") for name in command.variables):
        return INTEL_MPI
    return expected


def _read(command: Command, dialect: Dialect) -> Launch:
    words = command.words
    dialects = (dialect, *MPI_DIALECTS) if dialect.is_mpi else (dialect,)
    options: list[Option] = []
    programs: list[Sequence[Word]] = []
    unknown: list[UnknownOption] = []
    obstacle, index = None, 1
    while index < len(words):
        word = words[index]
        if word.text.startswith("-") and word.text != "--":
            option, end = _option(words, index, word.text, dialects)
            if option is None and len(unknown) < _MAX_UNKNOWN and is_one_option(word):
                guessed = guess(word, dialect)
                unknown += () if guessed.is_accepted else [guessed]
                option, end = _option(words, index, guessed.read_as, (dialect,))
                end = end if option else index + extent(words[index : index + 3], dialect)
            if end == index:
                obstacle = word
                break
            options += [option] if option else ()
            index = end
        elif not word.is_known and not _is_path(word):
            obstacle = word  # It may expand to options as well as to the program.
            break
        else:
            start = index = index + (word.text == "--")
            while index < len(words) and not (dialect.is_mpi and words[index].text == ":"):
                index += 1
            if index > start:
                programs.append(words[start:index])
            index += 1
    last = {option.name: option for option in options}
    pairs = (o.values for o in options if o.name == "mca" and len(o.values) == 2)
    parameters = {name.text: value.text for name, value in pairs}
    is_misread = bool(programs) and _is_left_over(programs[0][0].text, options, dialect)
    return Launch(
        command, dialect, options, last, parameters, programs, obstacle, is_misread, unknown
    )


def _is_path(word: Word) -> bool:
    return word.text.startswith(("/", "./")) or bool(re.search(r"/[\w.-]+$", word.text[-200:]))


def _is_left_over(program: str, options: Sequence[Option], dialect: Dialect) -> bool:
    return (
        (program in dialect.arities and program != "env")
        or program.isdigit()
        or program.startswith((" ", *TYPOGRAPHIC_DASHES))
        or any(_swallows_an_option(option, dialect) for option in options if option.name == "mca")
    )


def _swallows_an_option(mca: Option, dialect: Dialect) -> bool:
    """Tell whether `--mca` has both its words in one, and more than a flag is lost by that."""
    is_joined = " " in mca.value or "=" in mca.value
    return is_joined and dialect.arities.get(mca.values[-1].text.lstrip("-")) != 0


def _option(
    words: Sequence[Word], index: int, text: str, dialects: tuple[Dialect, ...]
) -> tuple[Option | None, int]:
    """Return the option at `index` if a dialect has `text`, and the index after its values."""
    word = words[index]
    spelled, equals, attached = text.lstrip("-").partition("=")
    for dialect in dialects:
        arity = dialect.arities.get(spelled)
        if arity is None:
            continue
        if equals:
            values: Sequence[Word] = [word._replace(text=attached)]
            end = index + 1
        else:
            values = words[index + 1 : index + 1 + arity]
            if arity == 2 and dialect is not OPEN_MPI and values and "=" in values[0].text:
                values = values[:1]  # Hydra takes `-genv A=1` as well as `-genv A 1`.
            end = index + 1 + len(values)
        return Option(dialect.synonyms.get(spelled, spelled), word, values, dialect), end
    return None, index
