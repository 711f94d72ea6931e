"""Reading one role's pod template, wherever its shape keeps it."""

from mpikit.conversion.shapes.spec import SpecReader
from mpikit.model.fields import FieldPath, Json, value_at, without
from mpikit.model.job import Role, RoleName
from mpikit.model.placeholder import has_placeholder
from mpikit.model.sizing import unknown_value

FIRST_CONTAINER = ("spec", "containers", 0)
"""Within a pod template. Every operator makes its additions here."""


def read_role(reader: SpecReader, name: RoleName, at: FieldPath, restart_policy: str) -> Role:
    template = reader.get(at) or {}
    for path in ((), ("spec",), FIRST_CONTAINER[:-1], FIRST_CONTAINER):
        if isinstance(hidden := value_at(template, path), str):
            raise unknown_value(hidden, at + path, f"the {name.lower()}'s pod")
    if value_at(template, FIRST_CONTAINER) is None:  # A key that is a placeholder may lead to it.
        for parent in (at[:-1], at, (*at, "spec")):
            if key := next(filter(has_placeholder, value_at(reader.manifest, parent) or ()), None):
                raise unknown_value(key, (*parent, key), f"the {name.lower()}'s pod")
    return Role(name, template, at, restart_policy)


def without_in_first_container(role: Role, *keys: str) -> Role:
    template = role.template
    for key in keys:
        template = without(template, (*FIRST_CONTAINER, key))
    return role._replace(template=template)


def job_restart_policy(reader: SpecReader, field: str, written: Json) -> str:
    """Return the restart policy of a launcher that the early operators ran in a Job."""
    if written in ("Never", "OnFailure") or has_placeholder(written):
        return str(written)
    reason = "the operator reads everything but Never as OnFailure"
    reader.ignore(reader.origins[field].path, reason)
    return "OnFailure"
