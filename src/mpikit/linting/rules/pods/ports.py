"""Container ports, and the ports that they take on the node."""

from collections.abc import Iterable, Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import between, distinct, each, record, text
from mpikit.model.fields import FieldPath, Json, Object
from mpikit.model.finding import Severity
from mpikit.model.job import Job

MAX_PORT = 65535

_PORTS = each(
    record(
        name=text(formats.PORT_NAME),
        containerPort=between(1, MAX_PORT),
        hostPort=between(0, MAX_PORT),
    ),
    distinct("name"),
)

_Port = tuple[FieldPath, Object]


@rule("invalid-port", Severity.ERROR, about=["ports"], tags=[Tag.POD])
def invalid_port(job: Job) -> Iterator[Problem]:
    """Kubernetes refuses a container's port.

    A port is a number from 1 to 65535, and its name at most 15 lower-case characters. No two
    ports of a pod may take the same port of the node, and under `hostNetwork` every
    `containerPort` is the node's.
    """
    for role in job.roles:
        on_host = role.pod.get("hostNetwork") is True
        running_together: list[_Port] = []
        for at, container in role.containers():
            if "ports" not in container:
                continue
            yield from _PORTS(container["ports"], (*at, "ports"))
            ports = [((*at, "ports", index), port) for index, port in enumerate(container["ports"])]
            if at[-2] == "containers":
                running_together += ports
            else:
                yield from _conflicts(ports, on_host)
        if on_host:
            yield from _remapped(running_together)
        if running_together:
            yield from _conflicts(running_together, on_host)


def _remapped(ports: Iterable[_Port]) -> Iterator[Problem]:
    for at, port in ports:
        inner, outer = port.get("containerPort"), port.get("hostPort")
        if outer and outer != inner:
            message = f"under hostNetwork, port {inner} cannot become the node's {outer}"
            hint = "remove hostPort, or make the two equal"
            yield Problem((*at, "hostPort"), message, hint, because=((*at, "containerPort"),))


def _conflicts(ports: Iterable[_Port], on_host: bool) -> Iterator[Problem]:
    taken: dict[tuple[Json, ...], FieldPath] = {}
    for at, port in ports:
        key = "containerPort" if on_host and not port.get("hostPort") else "hostPort"
        number, protocol = port.get(key), port.get("protocol") or "TCP"
        first = taken.setdefault((number, protocol, port.get("hostIP", "")), at)
        if number and first != at:
            message = f"the pod already takes the node's {protocol} port {number}"
            yield Problem((*at, key), message, "use another port", because=(first, at))
