"""The requests and limits that the API server refuses in a pod.

It never checks the templates inside an MPIJob, so such a job is stored and then gets no pods.
"""

import re
from collections.abc import Iterator

from mpikit.model import footprint
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Role
from mpikit.model.manual import declare
from mpikit.model.placeholder import has_placeholder
from mpikit.model.quantity import Quantity
from mpikit.model.resources import GPU, HUGEPAGES, is_exclusive, is_extended, is_hugepages, stated
from mpikit.model.spelling import closest

INVALID_NAME = declare(
    "invalid-resource-name",
    Severity.ERROR,
    """A container asks for a resource by a name that Kubernetes does not accept.

    Without a domain there are only `cpu`, `memory`, `ephemeral-storage` and `hugepages-SIZE`.
    A device has its vendor's domain, as in `nvidia.com/gpu`. The job is stored, and its pods
    are refused.
    """,
)
INVALID_AMOUNT = declare(
    "invalid-resource-amount",
    Severity.ERROR,
    """No container can have this amount of a resource.

    Amounts are never negative, devices come whole, and huge pages come in whole pages beside
    a request or limit for cpu or memory. The job is stored, and its pods are refused.
    """,
)
REQUEST_ABOVE_LIMIT = declare(
    "request-above-limit",
    Severity.ERROR,
    """A container requests more than its own limit.

    The job is stored, and its pods are refused. A limit of 0 counts as a limit here.
    """,
)
REQUEST_DIFFERS = declare(
    "request-differs-from-limit",
    Severity.ERROR,
    """A request for a device or for huge pages has no equal limit.

    Kubernetes never overcommits these, and refuses the pod. A limit alone is enough: the
    request then follows it.
    """,
)
INVALID_POD_RESOURCES = declare(
    "invalid-pod-resources",
    Severity.ERROR,
    """A pod's own `resources` do not fit its containers.

    They may name only cpu, memory and huge pages, must cover what the containers request
    together, and no container's limit may be above the pod's.
    """,
)

STANDARD = ("cpu", "memory", "ephemeral-storage")

_ALIASES = {"gpu": GPU, "gpus": GPU, "storage": STANDARD[2], "mem": "memory", "ram": "memory"}
_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_QUALIFIED = rf"(?=.{{1,253}}/){_LABEL}(?:\.{_LABEL})*/[A-Za-z0-9](?:[-\w.]{{0,61}}[A-Za-z0-9])?"


def is_resource_name(name: str) -> bool:
    if name in STANDARD or name == GPU:
        return True
    if is_hugepages(name):
        return _page_size(name) is not None
    return not name.startswith("requests.") and bool(re.fullmatch(_QUALIFIED, name, re.ASCII))


def name_advice(name: str) -> str:
    """Say what to write in place of a name that is no resource."""
    meant = _ALIASES.get(name.lower()) or closest(name, (*STANDARD, GPU))
    if meant:
        return f"did you mean {meant}?"
    return f"use {', '.join(STANDARD)}, hugepages-SIZE, or a name with a domain such as {GPU}"


def amount_fault(name: str, amount: Quantity) -> str | None:
    """Say why no container can have this much of a resource, if none can."""
    if amount.nanos < 0:
        return "is negative"
    if is_extended(name) and amount.millis % 1000:
        return "is not a whole number"
    if is_hugepages(name) and (page := _page_size(name)) and amount.units % page:
        return "is not a whole number of pages"
    return None


def refusals(role: Role) -> Iterator[Finding]:
    """Yield what is wrong with a role's resources. Values that cannot be known are passed over."""
    for at, container in role.containers():
        if container.get("resources"):
            yield from _of_resources(container, (*at, "resources"))
    if role.pod.get("resources"):
        yield from _of_pod_level(role, (*role.at, "spec", "resources"))


def _of_resources(owner: Object, at: FieldPath) -> Iterator[Finding]:
    amounts = footprint.written(owner)
    requested, limited = stated(owner, "requests"), stated(owner, "limits")
    for name in requested | limited:
        if has_placeholder(name):
            continue
        if not is_resource_name(name):
            message = f"{name!r} is not a resource that a container can ask for"
            for path in _paths_of(name, owner, at):
                yield _error(INVALID_NAME, path, message, name_advice(name))._replace(on_key=True)
        elif faults := list(_of_amounts(name, amounts, at)):
            yield from faults
        elif is_hugepages(name) and not {"cpu", "memory"} & (requested.keys() | limited.keys()):
            message = f"Kubernetes refuses {name} where neither cpu nor memory is stated"
            path = _paths_of(name, owner, at)[-1]
            yield _error(INVALID_AMOUNT, path, message, "add a memory request", at)
        elif name in amounts.requests and (name in amounts.limits or name not in limited):
            yield from _of_pair(name, amounts.requests[name], amounts.limits.get(name), at)


def _paths_of(name: str, owner: Object, at: FieldPath) -> list[FieldPath]:
    return [(*at, each, name) for each in footprint.SECTIONS if name in stated(owner, each)]


def _of_amounts(name: str, amounts: footprint.Footprint, at: FieldPath) -> Iterator[Finding]:
    for section in footprint.SECTIONS:
        amount = amounts.section(section).get(name)
        if amount is not None and (fault := amount_fault(name, amount)):
            message = f"the {name} {section[:-1]} of {amount} {fault}"
            hint = "Kubernetes refuses the pod: use a whole amount of 0 or more"
            yield _error(INVALID_AMOUNT, (*at, section, name), message, hint)


def _of_pair(
    name: str, request: Quantity, limit: Quantity | None, at: FieldPath
) -> Iterator[Finding]:
    path, limit_at = (*at, "requests", name), (*at, "limits", name)
    if is_exclusive(name) and request != limit:
        found = "has no limit" if limit is None else f"differs from its limit of {limit}"
        message = f"the {name} request of {request} {found}, and Kubernetes never overcommits it"
        yield _error(REQUEST_DIFFERS, path, message, "give both the same value", limit_at)
    elif limit is not None and request > limit:
        message = f"the {name} request of {request} is above its limit of {limit}"
        hint = "lower the request or raise the limit"
        yield _error(REQUEST_ABOVE_LIMIT, path, message, hint, limit_at)


def _of_pod_level(role: Role, at: FieldPath) -> Iterator[Finding]:
    foreign = [
        (*at, section, name)
        for section in footprint.SECTIONS
        for name in stated(role.pod, section)
        if name not in ("cpu", "memory") and not is_hugepages(name) and not has_placeholder(name)
    ]
    for path in foreign:
        message = f"a pod's own resources are only cpu, memory and hugepages, not {path[-1]}"
        yield _error(INVALID_POD_RESOURCES, path, message, "move it to a container")
    if foreign:
        return
    yield from _of_resources(role.pod, at)
    own, together = footprint.written(role.pod), footprint.of_containers(role.pod).requests
    for name, amount in (own.limits | own.requests).items():
        if name in together and amount < together[name]:
            section = "requests" if name in own.requests else "limits"
            message = (
                f"the pod's {name} {section[:-1]} of {amount} is below "
                f"the {together[name]} that its containers request"
            )
            hint = f"raise it to {together[name]}"
            yield _error(INVALID_POD_RESOURCES, (*at, section, name), message, hint)
    for index, container in enumerate(role.pod.get("containers") or ()):
        for name, limit in footprint.written(container).limits.items():
            if name in own.limits and limit > own.limits[name]:
                path = (*role.at, "spec", "containers", index, "resources", "limits", name)
                message = f"the {name} limit of {limit} is above the pod's, {own.limits[name]}"
                hint = "lower it, or raise the pod's"
                yield _error(INVALID_POD_RESOURCES, path, message, hint, (*at, "limits", name))


def _page_size(name: str) -> int | None:
    size = Quantity.parse_or_none(name.removeprefix(HUGEPAGES))
    return size.whole if size and size.nanos > 0 else None


def _error(rule: str, at: FieldPath, message: str, hint: str, *because: FieldPath) -> Finding:
    return Finding(rule, Severity.ERROR, message, hint, at, because=because)
