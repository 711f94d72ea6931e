"""Unknown entries where a migration must know every one."""

from collections.abc import Iterator

from mpikit.conversion.shapes.roles import FIRST_CONTAINER
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Json, Object, format_path, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.placeholder import has_hole
from mpikit.model.sizing import UNKNOWN_VALUE

_SHARED_CONTAINER = ("spec", "template", *FIRST_CONTAINER)
_ROLES = ("spec", "mpiReplicaSpecs")


def require_known_layout(manifest: Object) -> None:
    """Raises `InvalidJobError` if an action may print a field that would have to move."""
    for path in _rearranged(manifest):
        value = value_at(manifest, path)
        keys = [key for key in value if has_hole(key)] if isinstance(value, dict) else []
        if keys or has_hole(value):
            message = f"an action prints fields of {format_path(path)}, which may have to change"
            hint = (
                "write those fields out; if it only adds to a pod, put it above one of its fields"
            )
            at = (*path, *keys[:1])
            raise InvalidJobError(Finding(UNKNOWN_VALUE, Severity.ERROR, message, hint, at))


def _rearranged(manifest: Object) -> Iterator[FieldPath]:
    yield from (("spec",), ("spec", "runPolicy"), ("spec", "template"), _ROLES)
    roles: Json = value_at(manifest, _ROLES)
    yield from ((*_ROLES, role) for role in (roles if isinstance(roles, dict) else ()))
    container = value_at(manifest, _SHARED_CONTAINER)
    # The launcher gets its command and the workers its resources, so both must be in sight.
    if isinstance(container, dict) and not (
        "resources" in container and container.keys() & {"command", "args"}
    ):
        yield _SHARED_CONTAINER
