"""Repeated list entries that a pod may have, and an MPIJob may not."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.model.edit import Delete, Fix
from mpikit.model.fields import FieldPath, Json, Object, same
from mpikit.model.finding import Severity
from mpikit.model.job import Job
from mpikit.schemas.catalog import has_strict_crd
from mpikit.schemas.wording import shown

# Each list with its key. Kubernetes itself refuses repeats in the others, and their rules say so.
_POD_LISTS = {"hostAliases": "ip", "imagePullSecrets": "name"}
_CONTAINER_LISTS = {"env": "name", "ports": "containerPort"}


@rule(
    "duplicate-entry",
    Severity.ERROR,
    about=["hostAliases", "imagePullSecrets", "env", "ports", "claims"],
    tags=[Tag.POD],
)
def duplicate_entry(job: Job) -> Iterator[Problem]:
    """A list has two entries for one variable, port, claim, host address or pull secret.

    A plain pod may repeat these, and the last variable wins. The CRDs of v1 and v2beta1 refuse
    the whole job. For the older versions, which store it, this is a hint.
    """
    severity = None if has_strict_crd(job.shape, job.v1_operator) else Severity.HINT
    for role in job.roles:
        for field, key in _POD_LISTS.items():
            if field in role.pod:
                yield from _repeats(role.pod[field], key, (*role.at, "spec", field), severity)
        for at, container in role.containers():
            for field, key in _CONTAINER_LISTS.items():
                if field in container:
                    yield from _repeats(container[field], key, (*at, field), severity)
            if claims := container.get("resources", {}).get("claims"):
                yield from _repeats(claims, "name", (*at, "resources", "claims"), severity)


def _repeats(
    items: list[Object], key: str, at: FieldPath, severity: Severity | None
) -> Iterator[Problem]:
    latest: dict[tuple[Json, Json], int] = {}
    for index, item in enumerate(items):
        identity = (item.get(key, ""), item.get("protocol", "TCP"))
        earlier, latest[identity] = latest.get(identity), index
        if earlier is not None:
            is_copy = same(item, items[earlier])
            yield Problem(
                (*at, index, key),
                f"{at[-1]}[{earlier}] already has the {key} {shown(identity[0])}",
                "remove this copy" if is_copy else "keep one of the two, or merge them",
                fix=Fix((Delete((*at, index)),), safe=False) if is_copy else None,
                because=((*at, earlier, key), (*at, earlier, "protocol"), (*at, index, "protocol")),
                severity=severity,
            )
