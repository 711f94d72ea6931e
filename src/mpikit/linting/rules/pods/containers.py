"""Containers' names, images and restart settings."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import (
    distinct,
    each,
    needs,
    never,
    one_of,
    record,
    repeats,
    resting_on,
    text,
)
from mpikit.model.fields import FieldPath, Json, Object
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role
from mpikit.schemas.wording import field_name

_IMAGE = formats.Format(
    "an image's name", "remove the white space around it", lambda image: image == image.strip()
)
_NOT_ON_INIT = never(
    "cannot be set on an init container", "remove it, or add restartPolicy: Always for a sidecar"
)
_ON_PLAIN_INIT_CONTAINER = record(
    lifecycle=_NOT_ON_INIT,
    livenessProbe=_NOT_ON_INIT,
    readinessProbe=_NOT_ON_INIT,
    startupProbe=_NOT_ON_INIT,
)


def _init_container(container: Object, at: FieldPath) -> Iterator[Problem]:
    policy, policy_at = container.get("restartPolicy"), (*at, "restartPolicy")
    if policy == "Always":
        return
    refused = list(_ON_PLAIN_INIT_CONTAINER(container, at))
    if policy is None:
        yield from resting_on(policy_at, refused)
    else:  # Kubernetes 1.34 drops the policy, and then refuses only what needs a sidecar.
        for problem in one_of("Always")(policy, policy_at):
            yield problem._replace(severity=None if refused else Severity.WARNING)


def _own_restart_policy(_: Json, at: FieldPath) -> Iterator[Problem]:
    message = "Kubernetes 1.34 drops a container's own restartPolicy, and older versions refuse it"
    hint = "set it on the role, beside `template`"
    yield Problem(at, message, hint, on_key=True, severity=Severity.WARNING)


_CONTAINER = record(
    needs("name"),
    name=text(formats.DNS_LABEL),
    image=text(_IMAGE),
    resizePolicy=each(
        record(
            resourceName=one_of("cpu", "memory"),
            restartPolicy=one_of("NotRequired", "RestartContainer"),
        ),
        distinct("resourceName"),
    ),
)
_POD = record(
    containers=each(record(_CONTAINER, restartPolicy=_own_restart_policy)),
    initContainers=each(record(_CONTAINER, _init_container)),
    ephemeralContainers=never("can only be added to a running pod"),
)


@rule("invalid-container", Severity.ERROR, tags=[Tag.POD])
def invalid_container(job: Job) -> Iterator[Problem]:
    """Kubernetes refuses a container's name, image or restart settings.

    Every container needs an image, and a name that is a DNS label and that no other container
    or init container has. Only a sidecar, which is an init container with `restartPolicy:
    Always`, may have probes and hooks among the init containers.
    """
    for role in job.roles:
        yield from _POD(role.pod, (*role.at, "spec"))
        containers = list(role.containers())
        if len(containers) > 1:
            yield from repeats(((*at, "name"), item.get("name")) for at, item in containers)
        for at, container in containers:
            if not container.get("image"):
                yield Problem((*at, "image"), f"{field_name(at)} has no image", "set image", True)
            if "resizePolicy" in container:
                yield from _restarts_on_resize(job, role, container, at)


def _restarts_on_resize(
    job: Job, role: Role, container: Object, at: FieldPath
) -> Iterator[Problem]:
    policy_at = job.path_of(f"{role.name.lower()}_restart_policy")
    for index, policy in enumerate(container["resizePolicy"]):
        if policy.get("restartPolicy") == "RestartContainer" and role.restart_policy == "Never":
            yield Problem(
                (*at, "resizePolicy", index, "restartPolicy"),
                f"a resize cannot restart a container, as the {role.name}'s restartPolicy is Never",
                "use NotRequired",
                because=(policy_at,),
            )
