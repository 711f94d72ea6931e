"""Print a script that completes mpikit's commands, flags, shapes and rules in a shell.

The script asks mpikit for each answer, so it stays right after an upgrade.
"""

import argparse
import shlex
import sys
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from argcomplete import CompletionFinder, shellcode
from argcomplete.completers import BaseCompleter, FilesCompleter

from mpikit.cli.output import Status, emit
from mpikit.cli.parser import COMMANDS, build_parser
from mpikit.model.shape import VERSIONS
from mpikit.operations.catalog import MANUALS
from mpikit.reporting import FORMATS

EXAMPLE = """\
source <(mpikit completion bash)
source <(mpikit completion zsh)
mpikit completion fish > ~/.config/fish/completions/mpikit.fish"""

_FILE_METAVARS = ("FILE", "PATH", "DIR")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shells = ["bash", "zsh", "fish"]
    parser.add_argument("shell", choices=shells, metavar="SHELL", help="bash, zsh or fish")
    # Scripts that users have saved ask so: the words typed so far come on stdin, one a line.
    parser.add_argument("--suggest", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    if arguments.suggest:
        *before, last = sys.stdin.read().splitlines() or [""]  # bash breaks `--to=v1` into three.
        emit(_as_kubectl_asks([*(word for word in before if word != "="), last.removeprefix("=")]))
    else:
        emit(shellcode(["mpikit"], use_defaults=False, shell=arguments.shell))
    return Status.FINE


def complete_for_shell() -> None:
    """Answer the script, and exit."""
    CompletionFinder()(build_parser(), always_complete_options=False, default_completer=_Values())


def complete_for_kubectl() -> None:
    """The program `kubectl_complete-mpikit`, which kubectl runs to complete `kubectl mpikit`."""
    emit(_as_kubectl_asks(sys.argv[1:]))


def _as_kubectl_asks(words: Sequence[str]) -> str:
    """Answer with lines of `word<TAB>about` and then `:4`; or `:0`, to have files completed."""
    found = list(_completions(words or [""]))
    return "\n".join([*found, ":4" if found else ":0"]) + "\n"


def _completions(words: Sequence[str]) -> Iterator[str]:
    line = " ".join([*map(shlex.quote, words[:-1]), words[-1]])
    finder = CompletionFinder(
        build_parser(words[:1]),
        always_complete_options=False,
        default_completer=_Names(),
        append_space=False,
    )
    for state in count():
        if not (completed := finder.rl_complete(line, state)):
            return
        word = completed[len(line) - len(words[-1]) :]
        is_value = word not in COMMANDS and ("=" in word or not word.startswith("-"))
        yield word if is_value else f"{word}\t{finder.get_display_completions()[word]}"


class _Names(BaseCompleter):
    """Rules, versions and formats. Some flags take a list with commas."""

    def __call__(self, *, prefix: str, action: argparse.Action, **_: Any) -> Any:
        metavar, names = str(action.metavar), {}
        if metavar.startswith("RULE"):
            names = {name: manual.summary for name, manual in MANUALS.items()}
        elif action.dest == "served":
            names = dict.fromkeys(VERSIONS, "")
        elif action.dest == "output":
            names = {f"{format}=": "" for format in FORMATS}
        listed = prefix[: prefix.rfind(",") + 1] if metavar.endswith(",...") else ""
        return {listed + name: about for name, about in names.items()}


class _Values(BaseCompleter):
    def __call__(self, *, prefix: str, action: argparse.Action, **_: Any) -> Any:
        format, equals, file = prefix.partition("=")
        if action.dest == "output" and equals:
            return [f"{format}={name}" for name in FilesCompleter()(prefix=file)]
        completer = FilesCompleter() if action.metavar in _FILE_METAVARS else _Names()
        return completer(prefix=prefix, action=action)
