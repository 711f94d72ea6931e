"""Checks that several operators share."""

from collections.abc import Iterator

from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, format_path, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import RoleName
from mpikit.model.manual import declare
from mpikit.model.sizing import unknown_value

MISSING_ROLE = declare(
    "missing-role",
    Severity.ERROR,
    """The job lacks a role that its operator needs.

    The released v1alpha2 operator crashes on a job with no Worker, and a job in the proposal's
    shape that asks for workers needs a workerSpec to make them from.
    """,
)
MISSING_CONTAINERS = declare(
    "missing-containers",
    Severity.ERROR,
    """A pod template's list of containers is empty.

    The CRD accepts the job, and the operator then refuses it or crashes.
    """,
)
NEGATIVE_NUMBER = declare(
    "negative-number",
    Severity.ERROR,
    """A count or a duration is negative.

    The CRD stores such a job, and it never runs. To have no deadline or time to live, leave the
    field out.
    """,
)
OLD_CRD_LIMIT = declare(
    "old-crd-limit",
    Severity.WARNING,
    """The CRD that came with an old version refuses a value that its operator could run.

    v1alpha1's CRD takes 1, 2, 4 or a multiple of 8 units, counted in nvidia.com/gpu or cpu, and the
    old CRDs want at least one worker and one slot. Clusters often ran without these limits, so
    `resolve` and `convert` ignore them.
    """,
)


def error(
    rule: str, at: FieldPath, message: str, hint: str, because: tuple[FieldPath, ...] = ()
) -> Finding:
    return Finding(rule, Severity.ERROR, message, hint, at, because=because)


def old_crd_limit(
    at: FieldPath, limit: str, hint: str, because: tuple[FieldPath, ...] = ()
) -> Finding:
    message = f"the CRD that came with this version {limit}"
    return Finding(OLD_CRD_LIMIT, Severity.WARNING, message, hint, at, because=because)


def missing_role(role: RoleName, at: FieldPath, hint: str = "") -> Finding:
    message = f"the job has no {role.lower()}"
    return error(MISSING_ROLE, at, message, hint or f"add {format_path(at)}")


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
        yield error(MISSING_CONTAINERS, at, "this pod template has no container", hint)


def check_not_negative(manifest: Object, *paths: FieldPath) -> Iterator[Finding]:
    for at in paths:
        value = value_at(manifest, at)
        if isinstance(value, int) and value < 0:
            yield error(NEGATIVE_NUMBER, at, f"{at[-1]} is {value}", "use 0 or more, or remove it")


def check_old_minimum(manifest: Object, at: FieldPath) -> Iterator[Finding]:
    yield from check_not_negative(manifest, at)
    if value_at(manifest, at) == 0:
        yield old_crd_limit(at, f"refuses {at[-1]}: 0", "use 1 or more")
