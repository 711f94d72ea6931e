"""Checks that several operators share."""

from collections.abc import Iterator

from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, format_path, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import RoleName
from mpikit.model.sizing import unknown_value


def error(
    rule: str, at: FieldPath, message: str, hint: str, because: tuple[FieldPath, ...] = ()
) -> Finding:
    return Finding(rule, Severity.ERROR, message, hint, at, because=because)


def old_crd_limit(
    at: FieldPath, limit: str, hint: str, because: tuple[FieldPath, ...] = ()
) -> Finding:
    message = f"the CRD that came with this version {limit}"
    return Finding("old-crd-limit", Severity.WARNING, message, hint, at, because=because)


def missing_role(role: RoleName, at: FieldPath, hint: str = "") -> Finding:
    message = f"the job has no {role.lower()}"
    return error("missing-role", at, message, hint or f"add {format_path(at)}")


def require_launcher(manifest: Object, at: FieldPath) -> None:
    if isinstance(value_at(manifest, at), dict):
        return
    for path in (at[:depth] for depth in range(1, len(at) + 1)):
        if isinstance(hidden := value_at(manifest, path), str):
            raise unknown_value(hidden, path, "the launcher's pod")
    raise InvalidJobError(missing_role(RoleName.LAUNCHER, at))


def check_containers(manifest: Object, template: FieldPath) -> Iterator[Finding]:
    at = (*template, "spec", "containers")
    if value_at(manifest, at) == []:
        hint = "add one, with a name and an image"
        yield error("missing-containers", at, "this pod template has no container", hint)


def check_not_negative(manifest: Object, *paths: FieldPath) -> Iterator[Finding]:
    for at in paths:
        value = value_at(manifest, at)
        if isinstance(value, int) and value < 0:
            yield error(
                "negative-number", at, f"{at[-1]} is {value}", "use 0 or more, or remove it"
            )


def check_old_minimum(manifest: Object, at: FieldPath) -> Iterator[Finding]:
    yield from check_not_negative(manifest, at)
    if value_at(manifest, at) == 0:
        yield old_crd_limit(at, f"refuses {at[-1]}: 0", "use 1 or more")
