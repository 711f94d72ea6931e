"""The programs that stand before the real one, and what they do to its user and its variables."""

from collections.abc import Sequence
from typing import NamedTuple

from mpikit.linting.launch.dialects import LAUNCHERS
from mpikit.linting.launch.words import Word

_PLAIN = {
    **dict.fromkeys(("nohup", "nice", "setsid", "tini", "dumb-init"), ()),
    "exec": ("-a",),
    "env": ("-u", "--unset", "-C", "--chdir"),
    "time": ("-f", "--format", "-o", "--output"),
    "timeout": ("-s", "--signal"),
    "stdbuf": ("-i", "-o", "-e"),
}
"""Each with its options whose value could be taken for the program."""
_MANAGERS = frozenset({"conda", "mamba", "micromamba", "uv", "poetry", "pixi"})
_RUNNERS = _MANAGERS | {"nsys", "numactl", "taskset"}
"""These take options of their own before the program, and may change its variables."""
_SWITCHES = frozenset({"sudo", "su", "runuser", "gosu", "su-exec"})
_WRAPPERS = _PLAIN.keys() | _RUNNERS | _SWITCHES
_BEFORE_A_NAME = frozenset({"-n", "--name", "-p", "--prefix", "-e", "-o", "--output", "--with"})

_LETTERS = {
    "sudo": {"u": "user", "g": "group", "E": "preserve-env", "i": "login", "C": "close-from"}
    | {"D": "chdir", "p": "prompt", "R": "chroot", "r": "role", "t": "type", "T": "timeout"},
    "su": {"u": "user", "g": "group", "G": "supp-group", "l": "login", "c": "command"}
    | {"s": "shell", "w": "whitelist-environment"},
}
_WITH_VALUE = {name for letters in _LETTERS.values() for name in letters.values()}
_WITH_VALUE = _WITH_VALUE - {"preserve-env", "login"} | {"session-command", "command-timeout"}


class Unwrapped(NamedTuple):
    words: Sequence[Word]
    """The real program and its arguments."""
    assigned: Sequence[Word] = ()
    script: Word | None = None
    """What `su -c` hands to a shell. Then `words` are those of `su` itself."""
    user: str = ""
    cleared_by: Word | None = None
    kept: Sequence[str] = ()
    """The variables that outlive the clearing."""
    is_timed: bool = False
    is_opaque: bool = False
    """Whether a wrapper may set variables that we cannot see."""


def unwrap(words: Sequence[Word]) -> Unwrapped:
    """Split off assignments and wrappers."""
    found, assigned, wrapper, index = _BARE, [], None, 0
    while index < len(words):
        word, after = words[index], index + 1
        text, name = word.text, word.basename
        if "=" in text and text.partition("=")[0].isidentifier():
            assigned.append(word)
        elif name not in _WRAPPERS and not text.endswith(".sh"):
            if not (wrapper and _is_wrappers_own(word) and after < len(words)):
                break
            if wrapper.basename == "env" and text in ("-", "-i", "--ignore-environment"):
                found, assigned = found._replace(cleared_by=wrapper, kept=()), []
            after += text in _PLAIN[wrapper.basename]
        elif name in _PLAIN:
            wrapper = word
            found = found._replace(is_timed=True) if name == "timeout" else found
        elif name in _SWITCHES:
            switch, after = _switch(words, index)
            found, assigned, wrapper = _behind(switch, found), _kept(switch, assigned), None
            if after == index:
                break
        elif (after := _launcher_behind(words, index)) > index:
            found = found._replace(is_opaque=True)
        else:
            break
        index = after
    return Unwrapped(words[index:], assigned, *found[2:])


_BARE = Unwrapped(())


def _is_wrappers_own(word: Word) -> bool:
    """Tell an option or a duration, as in `timeout -k 5 $LIMIT`, from the wrapped program."""
    return word.text.startswith(("-", "$", *"0123456789")) and "/" not in word.text


def _launcher_behind(words: Sequence[Word], index: int) -> int:
    """Return where the launcher stands that a runner or a script starts, or else `index`."""
    name, end = words[index].basename, len(words)
    if name not in _RUNNERS:
        end = min(index + 2, end)
    elif name in _MANAGERS and all(word.text != "run" for word in words[index : index + 5]):
        return index  # deepspeed is the name of a package too, and of many an environment.
    found = (at for at in range(index + 1, end) if words[at].basename in LAUNCHERS)
    return next((at for at in found if words[at - 1].text not in _BEFORE_A_NAME), index)


def _behind(switch: Unwrapped, outer: Unwrapped) -> Unwrapped:
    clearing = switch if switch.cleared_by else outer
    return outer._replace(
        script=switch.script, user=switch.user, cleared_by=clearing.cleared_by, kept=clearing.kept
    )


def _kept(switch: Unwrapped, assigned: list[Word]) -> list[Word]:
    if not switch.cleared_by:
        return assigned
    return [word for word in assigned if word.text.partition("=")[0] in switch.kept]


def _switch(words: Sequence[Word], index: int) -> tuple[Unwrapped, int]:
    """Read a change of user. Return where its program begins, or `index` if it names none."""
    word = words[index]
    if word.basename in ("gosu", "su-exec"):
        if index + 2 >= len(words):
            return _BARE, index
        return Unwrapped((), user=words[index + 1].text.partition(":")[0]), index + 2
    is_sudo = word.basename == "sudo"
    options, operands, program = _own_arguments(words, index + 1, is_sudo)
    names = options.get("preserve-env" if is_sudo else "whitelist-environment")
    keeps_all = "login" not in options and (not is_sudo or (names is not None and not names.text))
    user = options.get("user") or next(iter(operands), None)
    switch = Unwrapped(
        (),
        script=options.get("command") or options.get("session-command"),
        user=user.text if user else "root",
        cleared_by=None if keeps_all else word,
        kept=names.text.split(",") if names else (),
    )
    return switch, program if program < len(words) else index


def _own_arguments(
    words: Sequence[Word], index: int, is_sudo: bool
) -> tuple[dict[str, Word], list[Word], int]:
    """Return the options by their long names, the operands, and where a program begins.

    `sudo` and `runuser -u` end at their program. `su` takes options after its user too.
    """
    letters = _LETTERS["sudo" if is_sudo else "su"]
    options: dict[str, Word] = {}
    operands: list[Word] = []
    while index < len(words):
        word, index = words[index], index + 1
        if not word.text.startswith("-"):
            if is_sudo or "user" in options:
                return options, operands, index - 1
            operands.append(word)
        for name, attached in _options_in(word.text, letters):
            if name in _WITH_VALUE and not attached and index < len(words):
                options[name], index = words[index], index + 1
            else:
                options[name] = word._replace(text=attached)
    return options, operands, index


def _options_in(text: str, letters: dict[str, str]) -> list[tuple[str, str]]:
    """Split `--user=a`, `-lc` or `-Eua` into long names, each with the value that is attached."""
    if text == "-":
        return [("login", "")]
    if text.startswith("--"):
        name, _, value = text[2:].partition("=")
        return [(name, value)]
    options: list[tuple[str, str]] = []
    for end, letter in enumerate(text[1:] if text.startswith("-") else "", 2):
        name = letters.get(letter, letter)
        if name in _WITH_VALUE:
            return [*options, (name, text[end:])]
        options.append((name, ""))
    return options
