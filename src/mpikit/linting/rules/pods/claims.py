"""Devices that are asked for through resource claims."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import (
    distinct,
    each,
    exactly_one,
    needs,
    never,
    record,
    text,
    undeclared,
)
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role

_OBJECT_NAME = text(formats.DNS_NAME, or_empty=False)
_POD = record(
    resourceClaims=each(
        record(
            needs("name"),
            exactly_one("resourceClaimName", "resourceClaimTemplateName"),
            name=text(formats.DNS_LABEL),
            resourceClaimName=_OBJECT_NAME,
            resourceClaimTemplateName=_OBJECT_NAME,
        ),
        distinct("name"),
    ),
    resources=record(
        claims=never("cannot be set on the pod's resources", "move it to a container")
    ),
)
_USES = each(record(needs("name"), request=text(formats.DNS_LABEL)))


@rule("invalid-resource-claim", Severity.ERROR, about=["resourceClaims", "claims"], tags=[Tag.POD])
def invalid_resource_claim(job: Job) -> Iterator[Problem]:
    """Kubernetes refuses a resource claim, or a container's use of one.

    An entry of the pod's `resourceClaims` names either a ResourceClaim or a template, and a
    container's `resources.claims` can name only those entries.
    """
    for role in job.roles:
        yield from _POD(role.pod, (*role.at, "spec"))
        for at, container in role.containers():
            if uses := container.get("resources", {}).get("claims"):
                yield from _uses(role, uses, (*at, "resources", "claims"))


def _uses(role: Role, uses: list[Object], at: FieldPath) -> Iterator[Problem]:
    yield from _USES(uses, at)
    declared = [claim.get("name", "") for claim in role.pod.get("resourceClaims", ())]
    declared_at = (*role.at, "spec", "resourceClaims")
    for index, use in enumerate(uses):
        name, name_at = use.get("name"), (*at, index, "name")
        if name and name not in declared:
            yield undeclared(name, name_at, declared, declared_at, "resource claim")
        elif name and any(_overlap(use, earlier) for earlier in uses[:index]):
            yield Problem(name_at, f"the container already uses the claim {name}", "remove one")


def _overlap(one: Object, other: Object) -> bool:
    requests = {one.get("request", ""), other.get("request", "")}
    return one["name"] == other.get("name") and (len(requests) == 1 or "" in requests)
