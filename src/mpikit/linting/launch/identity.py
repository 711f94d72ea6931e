"""Who a role's main container, or one of its commands, runs as."""

from typing import NamedTuple

from mpikit.linting.launch.process import Command
from mpikit.linting.launch.words import is_literal
from mpikit.model.fields import FieldPath
from mpikit.model.job import Role


class User(NamedTuple):
    is_root: bool | None
    """None where the image decides."""
    at: FieldPath
    """The field that tells, or the one that would."""


def user_of(role: Role) -> User:
    container, pod = role.main.get("securityContext"), role.pod.get("securityContext")
    for key in ("runAsUser", "runAsNonRoot"):
        for context in (container, pod):
            if context and (value := context.get(key)) is not None:
                is_told = isinstance(value, int) and value is not False
                owner_at = role.main_at if context is container else (*role.at, "spec")
                return User(value == 0 if is_told else None, (*owner_at, "securityContext", key))
    return User(None, (*role.main_at, "securityContext", "runAsUser"))


def user_behind(command: Command, role: Role) -> User:
    """Return who runs a command, which `sudo`, `su` or their like may have changed."""
    if not command.user:
        return user_of(role)
    is_root = command.user in ("root", "0", "#0") if is_literal(command.user) else None
    return User(is_root, command.words[0].at)
