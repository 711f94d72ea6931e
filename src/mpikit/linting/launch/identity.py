"""Who a role's main container runs as."""

from typing import NamedTuple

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
