"""What may come next on a command line, read from the argument parsers."""

import argparse
from collections.abc import Sequence
from typing import TypeAlias

from mpikit.cli.parser import build_parser
from mpikit.linting.rule import REGISTRY

Suggestions: TypeAlias = dict[str, str] | None
"""Words with their descriptions; None where a file's name belongs."""

_FILE_METAVARS = ("FILE", "PATH", "DIR")


def suggest(words: Sequence[str]) -> Suggestions:
    """Complete the last of `words`, which follow the program's name."""
    *before, current = words or [""]
    # bash breaks `--to=v1` into three words; other shells leave it as one.
    before = [word for word in before if word != "="]
    prefix = ""
    if current == "=":
        current = ""
    elif current.startswith("--") and "=" in current:
        flag, _, current = current.partition("=")
        before, prefix = [*before, flag], f"{flag}="

    suggestions = _after(before, wants_flag=current.startswith("-"))
    if suggestions is None:
        return None
    return {prefix + word: about for word, about in suggestions.items() if word.startswith(current)}


def _after(words: list[str], wants_flag: bool) -> Suggestions:
    parser = build_parser(words[:1])
    while words and (commands := _commands(parser)) and words[0] in commands.choices:
        parser, words = commands.choices[words[0]], words[1:]

    actions = [action for action in parser._actions if action.help != argparse.SUPPRESS]
    flags = {flag: action for action in actions for flag in action.option_strings}
    if words and words[-1] in flags and flags[words[-1]].nargs != 0:
        return _values(flags[words[-1]])
    positional = next((action for action in actions if not action.option_strings), None)
    if wants_flag or positional is None:
        return {flag: _described(action) for flag, action in flags.items() if flag.startswith("--")}
    return _values(positional)


def _commands(
    parser: argparse.ArgumentParser,
) -> "argparse._SubParsersAction[argparse.ArgumentParser] | None":
    found = (action for action in parser._actions if isinstance(action, argparse._SubParsersAction))
    return next(found, None)


def _values(action: argparse.Action) -> Suggestions:
    if isinstance(action, argparse._SubParsersAction):
        return {command.dest: _described(command) for command in action._choices_actions}
    if action.choices:
        return dict.fromkeys(map(str, action.choices), "")
    metavar = str(action.metavar)
    if metavar.startswith("RULE"):  # A command that takes rules has filled the registry.
        return {name: rule.info.summary for name, rule in sorted(REGISTRY.items())}
    return None if any(word in metavar for word in _FILE_METAVARS) else {}


def _described(action: argparse.Action) -> str:
    return " ".join((action.help or "").split()) % vars(action)
