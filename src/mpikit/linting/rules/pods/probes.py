"""Probes and lifecycle hooks."""

from collections.abc import Iterable, Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import (
    between,
    each,
    exactly_one,
    needs,
    never,
    on_containers,
    record,
    text,
)
from mpikit.linting.rules.pods.ports import MAX_PORT
from mpikit.model.edit import Fix, Set
from mpikit.model.fields import FieldPath, Json, value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job

_DEFAULT_GRACE_SECONDS = 30
_HEADER = formats.Format(
    "a header's name", "use letters, digits and '-'", formats.matching("[-A-Za-z0-9]+", 8192)
)
_PORT_NUMBER = between(1, MAX_PORT)
_PORT_NAME = text(formats.PORT_NAME, or_empty=False)


def _port(port: Json, at: FieldPath) -> Iterable[Problem]:
    if isinstance(port, int):
        return _PORT_NUMBER(port, at)
    if port.isascii() and port.isdigit() and len(port) < 6:
        message = f'in quotes, "{port}" is taken for the name of a port'
        fix = Fix((Set(at, int(port)),), safe=True)
        return (Problem(at, message, f"write {int(port)}, without quotes", fix=fix),)
    return _PORT_NAME(port, at)


def _one_success(threshold: Json, at: FieldPath) -> Iterator[Problem]:
    if threshold not in (0, 1):
        message = "only a readiness probe can wait for more than one success"
        yield Problem(at, message, "remove successThreshold")


_EXEC = record(needs("command"))
_HTTP = record(port=_port, httpHeaders=each(record(name=text(_HEADER, or_empty=False))))
_TCP = record(port=_port)
_COUNT = between(0)
_PROBE = record(
    exactly_one("exec", "httpGet", "tcpSocket", "grpc"),
    exec=_EXEC,
    httpGet=_HTTP,
    tcpSocket=_TCP,
    grpc=record(port=_PORT_NUMBER),
    initialDelaySeconds=_COUNT,
    timeoutSeconds=_COUNT,
    periodSeconds=_COUNT,
    successThreshold=_COUNT,
    failureThreshold=_COUNT,
    terminationGracePeriodSeconds=between(1),
)
_HOOK = record(
    exactly_one("exec", "httpGet", "tcpSocket", "sleep"),
    exec=_EXEC,
    httpGet=_HTTP,
    tcpSocket=_TCP,
    sleep=record(seconds=_COUNT),
)
_CONTAINER = record(
    livenessProbe=record(_PROBE, successThreshold=_one_success),
    startupProbe=record(_PROBE, successThreshold=_one_success),
    readinessProbe=record(
        _PROBE, terminationGracePeriodSeconds=never("cannot be set on a readiness probe")
    ),
    lifecycle=record(postStart=_HOOK, preStop=_HOOK),
)


@rule(
    "invalid-probe",
    Severity.ERROR,
    about=["livenessProbe", "readinessProbe", "startupProbe", "lifecycle"],
    tags=[Tag.POD],
)
def invalid_probe(job: Job) -> Iterator[Problem]:
    """Kubernetes refuses a probe or a lifecycle hook.

    Each has exactly one action, such as `exec` or `tcpSocket`. A port in quotes is a port's
    name, not its number, and a hook cannot sleep for longer than the pod's grace period.
    """
    yield from on_containers(job, _CONTAINER)
    for role in job.roles:
        for at, container in role.containers():
            for hook in container.get("lifecycle", ()):
                path = ("lifecycle", hook, "sleep", "seconds")
                grace_at = (*role.at, "spec", "terminationGracePeriodSeconds")
                grace = role.pod.get("terminationGracePeriodSeconds", _DEFAULT_GRACE_SECONDS)
                yield from _oversleeps(value_at(container, path), at + path, grace, grace_at)


def _oversleeps(
    seconds: Json, at: FieldPath, grace: Json, grace_at: FieldPath
) -> Iterator[Problem]:
    if (
        isinstance(seconds, int)
        and isinstance(grace, int)
        and seconds > (1 if grace < 0 else grace)
    ):
        message = f"a hook cannot sleep {seconds} seconds in a grace period of {grace}"
        hint = "shorten it, or raise the pod's terminationGracePeriodSeconds"
        yield Problem(at, message, hint, because=(grace_at,))
