"""What a container, a pod and a whole job take of each resource, as Kubernetes counts it."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from mpikit.model.fields import FieldPath, Object
from mpikit.model.job import Job, Role
from mpikit.model.quantity import Quantity
from mpikit.model.resources import is_hugepages, stated

Amounts: TypeAlias = dict[str, Quantity]

SECTIONS = ("requests", "limits")


class Footprint(NamedTuple):
    requests: Amounts
    limits: Amounts

    def section(self, name: str) -> Amounts:
        return self.requests if name == "requests" else self.limits

    def as_json(self) -> Object:
        return {
            section: {name: str(amounts[name]) for name in sorted(amounts)}
            for section, amounts in zip(SECTIONS, self, strict=True)
        }


def written(owner: Object) -> Footprint:
    """Return what a container or a pod spec states, less the values that cannot be known."""
    resources = owner.get("resources")
    if not resources:
        return Footprint({}, {})
    return Footprint(_parsed(resources.get("requests")), _parsed(resources.get("limits")))


def of_container(container: Object) -> Footprint:
    """Kubernetes gives a missing request the value of the limit."""
    requests, limits = written(container)
    named = stated(container, "requests")
    return Footprint({n: limit for n, limit in limits.items() if n not in named} | requests, limits)


def of_containers(pod: Object) -> Footprint:
    """Return the most that a pod's containers take at one time, during start-up or after it."""
    running = [of_container(container) for container in pod.get("containers") or ()]
    sidecars: list[Footprint] = []
    moments = []
    for container in pod.get("initContainers") or ():
        if is_sidecar(container):
            sidecars.append(of_container(container))
        else:
            moments.append(total([of_container(container), *sidecars]))
    peak = total(running + sidecars)
    for moment in moments:
        for highest, amounts in zip(peak, moment, strict=True):
            highest.update({n: max(highest.get(n, each), each) for n, each in amounts.items()})
    return peak


def of_pod(pod: Object, *, overhead: bool = True) -> Footprint:
    """Pod-level resources replace the containers' total, and a stated overhead is added."""
    containers = of_containers(pod)
    if not (pod.get("resources") or pod.get("overhead")):
        return containers
    own = written(pod)
    # A pod's missing request is its containers', but huge pages are never overcommitted.
    pages = {name: limit for name, limit in own.limits.items() if is_hugepages(name)}
    requests = own.limits | containers.requests | pages | own.requests
    limits = containers.limits | own.limits
    stated_overhead = _parsed(pod.get("overhead")) if overhead else {}
    extra = {name: amount for name, amount in stated_overhead.items() if amount.nanos > 0}
    on_limits = {name: amount for name, amount in extra.items() if name in limits}
    return total([Footprint(requests, limits), Footprint(extra, on_limits)])


def of_role(role: Role, pods: int) -> Footprint:
    if not pods:
        return Footprint({}, {})
    return Footprint(*({n: each * pods for n, each in part.items()} for part in of_pod(role.pod)))


def of_job(job: Job, workers: int) -> Footprint:
    parts = [of_role(job.worker, workers)] if job.worker else []
    return total([*parts, of_role(job.launcher, 1)])


def unknown_amounts(role: Role) -> Iterator[tuple[FieldPath, str]]:
    """Yield the requests and limits that these sums leave out, each with its text."""
    for at, owner in (*role.containers(), ((*role.at, "spec"), role.pod)):
        for section in SECTIONS:
            for name, value in stated(owner, section).items():
                if Quantity.parse_or_none(value) is None:
                    yield (*at, "resources", section, name), str(value)


def is_sidecar(init_container: Object) -> bool:
    return init_container.get("restartPolicy") == "Always"


def total(footprints: Iterable[Footprint]) -> Footprint:
    result = Footprint({}, {})
    for footprint in footprints:
        for sums, amounts in zip(result, footprint, strict=True):
            for name, amount in amounts.items():
                sums[name] = sums[name] + amount if name in sums else amount
    return result


def _parsed(section: Mapping[str, object] | None) -> Amounts:
    if not section:
        return {}
    return {
        name: amount
        for name, value in section.items()
        if isinstance(value, (str, int, float)) and (amount := _as_stored(value)) is not None
    }


@lru_cache(maxsize=1024, typed=True)
def _as_stored(value: str | float) -> Quantity | None:
    """The API server rounds up to a thousandth."""
    amount = Quantity.parse_or_none(value)
    if amount is not None and amount.nanos % 10**6:
        return Quantity(amount.millis * 10**6, amount.notation)
    return amount
