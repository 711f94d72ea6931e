"""Devices that are asked for through resource claims."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import (
    Declared,
    distinct,
    each,
    exactly_one,
    needs,
    never,
    record,
    text,
)
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Severity
from mpikit.model.job import Job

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
        claims = Declared(role, "resourceClaims", "resource claim")
        for at, container in role.containers():
            if uses := container.get("resources", {}).get("claims"):
                yield from _uses(claims, uses, (*at, "resources", "claims"))


def _uses(claims: Declared, uses: list[Object], at: FieldPath) -> Iterator[Problem]:
    yield from _USES(uses, at)
    earlier: dict[str, set[str]] = {}
    for index, use in enumerate(uses):
        if not (name := use.get("name")):
            continue
        name_at, request = (*at, index, "name"), use.get("request", "")  # None is all of them.
        requests = earlier.setdefault(name, set())
        if name not in claims.indexes:
            yield from claims.check(name, name_at)
        elif requests and (not request or not requests.isdisjoint(("", request))):
            yield Problem(name_at, f"the container already uses the claim {name}", "remove one")
        requests.add(request)
