"""What a pod takes of each resource, in whole thousandths.

`model.footprint` does these sums for a manifest, where a value may be unknown and its notation
matters. Here they are done for every pod of a cluster, so they are done in plain integers.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from mpikit.fitting.objects.meta import Quantities
from mpikit.fitting.objects.pods import Container, Occupancy, Pod
from mpikit.model.quantity import Notation, Quantity
from mpikit.model.resources import is_hugepages

Amounts: TypeAlias = dict[str, int]

ONE = 1000
MEBIBYTE = 2**20 * ONE
GIBIBYTE = 2**30 * ONE


def amounts_of(quantities: Quantities) -> Amounts:
    return {name: quantity.millis for name, quantity in quantities.items()}


def add(total: Amounts, more: Mapping[str, int], times: int = 1) -> Amounts:
    """Add to `total` in place, and return it."""
    for name, amount in more.items():
        total[name] = total.get(name, 0) + amount * times
    return total


def highest(parts: Iterable[Amounts]) -> Amounts:
    peak: Amounts = {}
    for part in parts:
        for name, amount in part.items():
            peak[name] = max(peak.get(name, 0), amount)
    return peak


def _requested(container: Container) -> Amounts:
    return amounts_of({**container.resources.limits, **container.resources.requests})


def requests_of(spec: Occupancy, of: Callable[[Container], Amounts] = _requested) -> Amounts:
    total = _peak(spec, of)
    if own := spec.resources:
        # A pod's missing request is its containers', but huge pages are never overcommitted.
        limits = amounts_of(own.limits)
        pages = {name: limit for name, limit in limits.items() if is_hugepages(name)}
        total = limits | total | pages | amounts_of(own.requests)
    return add(total, amounts_of(spec.overhead)) if spec.overhead else total


def limits_of(spec: Occupancy) -> Amounts:
    total = _peak(spec, lambda container: amounts_of(container.resources.limits))
    if spec.resources:
        total |= amounts_of(spec.resources.limits)
    return add(total, {name: each.millis for name, each in spec.overhead.items() if name in total})


def held_by(pod: Pod) -> Amounts:
    """While it is being resized, a container holds the larger of what it has and what it asks."""
    status = pod.status
    running = {
        each.name: (each.resources.requests, each.allocated_resources)
        for each in status.container_statuses + status.init_container_statuses
        if each.resources
    }

    def held(container: Container) -> Amounts:
        has_ended = container in pod.spec.init_containers and not container.is_sidecar
        if container.name not in running or has_ended:
            return _requested(container)
        asked = {} if status.conditions else _requested(container)
        return highest([asked, *map(amounts_of, running[container.name])])

    return requests_of(pod.spec, held) if running else requests_of(pod.spec)


def room_taken(requests: Amounts) -> Amounts:
    """The scheduler counts all but CPUs in whole units, and passes over a request of 0."""
    room = {n: a if n == "cpu" else a + -a % ONE for n, a in requests.items() if a}
    room["pods"] = ONE
    return room


def _peak(spec: Occupancy, of: Callable[[Container], Amounts]) -> Amounts:
    running: Amounts = {}
    moments = []
    for container in spec.init_containers:
        if container.is_sidecar:
            add(running, of(container))
        else:
            moments.append(add(of(container), running))
    for container in spec.containers:
        add(running, of(container))
    return highest([running, *moments]) if moments else running


def is_bytes(name: str) -> bool:
    return any(word in name for word in ("memory", "storage", "hugepages-")) and "/" not in name


def quantity(name: str, amount: int) -> Quantity:
    return Quantity(amount * 10**6, Notation.BINARY if is_bytes(name) else Notation.DECIMAL)


def shown(name: str, amount: int) -> str:
    """Word an amount for a person: 95.69, 500m, 64Gi, 1983.11Gi."""
    if amount >= GIBIBYTE and is_bytes(name):
        return f"{_decimal(amount * 100 // GIBIBYTE * 10)}Gi"
    return str(quantity(name, amount)) if is_bytes(name) or amount < ONE else _decimal(amount)


def _decimal(thousandths: int) -> str:
    return f"{thousandths // ONE}.{thousandths % ONE:03}".rstrip("0").rstrip(".")
