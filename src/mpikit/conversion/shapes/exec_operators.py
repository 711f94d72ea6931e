"""What the operators of the released v1alpha2 and of v1 share. Both used `kubectl exec`."""

from collections.abc import Iterator

from mpikit.conversion.shapes import replica_specs
from mpikit.conversion.shapes.checks import (
    check_not_negative,
    check_old_minimum,
    error,
)
from mpikit.conversion.shapes.roles import FIRST_CONTAINER, without_in_first_container
from mpikit.conversion.shapes.spec import SPEC, SpecReader
from mpikit.model.fields import Json, Object, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Role
from mpikit.model.manual import declare
from mpikit.model.placeholder import has_placeholder

UNKNOWN_MAIN_CONTAINER = declare(
    "unknown-main-container",
    Severity.ERROR,
    """mainContainer names no container of the workers.

    mpirun starts each rank with `kubectl exec` into that container, so no rank starts.
    """,
)


CLEAN_POD_POLICY = (*SPEC, "cleanPodPolicy")
MAIN_CONTAINER = (*SPEC, "mainContainer")

_WORKER_CONTAINERS = (*replica_specs.WORKER, "template", "spec", "containers")


def check(manifest: Object) -> Iterator[Finding]:
    yield from replica_specs.check_roles(manifest)
    yield from check_old_minimum(manifest, replica_specs.SLOTS)
    yield from check_not_negative(
        manifest, replica_specs.BACKOFF_LIMIT, replica_specs.DEADLINE, replica_specs.TTL
    )
    if main := value_at(manifest, MAIN_CONTAINER):
        yield from _check_main_container(main, value_at(manifest, _WORKER_CONTAINERS))


def _check_main_container(main: str, containers: Json) -> Iterator[Finding]:
    names = _names(containers)
    if names and main not in names and all(name and not has_placeholder(name) for name in names):
        yield error(
            UNKNOWN_MAIN_CONTAINER,
            MAIN_CONTAINER,
            f"the workers have no container named {main!r}, so mpirun cannot enter them",
            f"write {' or '.join(names)}",
        )


def _names(containers: Json) -> list[str]:
    listed = containers if isinstance(containers, list) else ()
    return [value_at(container, ("name",), "") for container in listed]


def read_roles(
    reader: SpecReader, launcher_restart: str, worker_restart: str
) -> tuple[Role, Role | None]:
    launcher, worker = replica_specs.read_roles(reader, launcher_restart, worker_restart)
    if worker and not value_at(worker.template, (*FIRST_CONTAINER, "command")):
        reason = "the operator replaces the arguments of a worker that has no command"
        reader.ignore((*worker.at, *FIRST_CONTAINER, "args"), reason)
        worker = without_in_first_container(worker, "args")
    main = reader.get(MAIN_CONTAINER)
    return _with_main(launcher, main), worker and _with_main(worker, main)


def _with_main(role: Role, main: str | None) -> Role:
    names = _names(role.pod.get("containers")) if main else []
    return role._replace(main_index=names.index(main)) if main in names else role


def ignore_service_account(reader: SpecReader, launcher: Role) -> None:
    reason = "the operator runs the launcher under a service account of its own making"
    for key in ("serviceAccountName", "serviceAccount"):
        reader.ignore((*launcher.at, "spec", key), reason)
