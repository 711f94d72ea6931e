"""Print a script that completes mpikit's commands, flags, shapes and rules in a shell.

The script asks mpikit for each answer, so it stays right after an upgrade.
"""

import argparse
import sys
from collections.abc import Sequence

from mpikit.cli.output import Status, emit
from mpikit.cli.suggestions import suggest

EXAMPLE = """\
source <(mpikit completion bash)
source <(mpikit completion zsh)
mpikit completion fish > ~/.config/fish/completions/mpikit.fish"""

# Answers follow kubectl's protocol: lines of `word<TAB>description`, and then one of these.
_FILES = ":0"
_NO_FILES = ":4"

_BASH = r"""_mpikit() {
  local line
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      :0) ;;
      :4) compopt +o default 2>/dev/null || true ;;
      *) COMPREPLY+=("${line%%$'\t'*}") ;;
    esac
  done < <(printf '%s\n' "${COMP_WORDS[@]:1:COMP_CWORD}" |
    mpikit completion bash --suggest 2>/dev/null)
}
complete -o default -F _mpikit mpikit
"""

_ZSH = r"""#compdef mpikit
_mpikit() {
  local -a answer
  answer=("${(@f)$(print -rl -- "${(@)words[2,CURRENT-1]}" "$PREFIX" |
    mpikit completion zsh --suggest 2>/dev/null)}")
  if [[ $answer[-1] == :0 ]]; then
    compset -P 1 '--*='
    _files
  else
    answer=("${(@)${(@)answer[1,-2]}/$'\t'/:}")
    _describe mpikit answer
  fi
}
if [[ $funcstack[1] == _mpikit ]]; then _mpikit "$@"; else compdef _mpikit mpikit; fi
"""

_FISH = r"""function __mpikit_complete
    set -l current (commandline -ct)
    set -l answer (printf '%s\n' (commandline -opc)[2..] "$current" |
        mpikit completion fish --suggest 2>/dev/null)
    if test "$answer[-1]" = :0
        set -l flag (string match -r -- '^--[^=]*=' "$current")
        for path in (__fish_complete_path (string replace -r -- '^--[^=]*=' '' "$current"))
            echo "$flag$path"
        end
    else
        string match -v :4 -- $answer
    end
end
complete -c mpikit -f -a '(__mpikit_complete)'
"""

_SCRIPTS = {"bash": _BASH, "zsh": _ZSH, "fish": _FISH}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=list(_SCRIPTS), metavar="SHELL", help="bash, zsh or fish")
    # How the scripts ask: the words typed so far come on stdin, one on each line.
    parser.add_argument("--suggest", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    if arguments.suggest:
        emit(_answer(sys.stdin.read().splitlines()))
    else:
        emit(_SCRIPTS[arguments.shell])
    return Status.FINE


def complete_for_kubectl() -> None:
    """The program `kubectl_complete-mpikit`, which kubectl runs to complete `kubectl mpikit`."""
    emit(_answer(sys.argv[1:]))


def _answer(words: Sequence[str]) -> str:
    suggestions = suggest(words)
    if suggestions is None:
        return f"{_FILES}\n"
    lines = (f"{word}\t{about}" if about else word for word, about in suggestions.items())
    return "\n".join([*lines, _NO_FILES]) + "\n"
