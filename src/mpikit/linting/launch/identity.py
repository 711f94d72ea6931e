"""Who a role's main container runs as."""

from typing import NamedTuple

from mpikit.model.fields import FieldPath, value_at
from mpikit.model.job import Role


class User(NamedTuple):
    is_root: bool | None
    """None where the image decides."""
    at: FieldPath
    """The field that tells, or the one that would."""


def user_of(role: Role) -> User:
    contexts = ((*role.main_path, "securityContext"), ("spec", "securityContext"))
    for key in ("runAsUser", "runAsNonRoot"):
        for context in contexts:
            value = value_at(role.template, (*context, key))
            if value is not None:
                is_told = isinstance(value, int) and value is not False
                return User(value == 0 if is_told else None, (*role.at, *context, key))
    return User(None, (*role.at, *contexts[0], "runAsUser"))
