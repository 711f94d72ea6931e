"""LimitRanges: the defaults that they give, and the bounds that they set."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mpikit.fitting.amounts import (
    ONE,
    Amounts,
    amounts_of,
    limits_of,
    quantity,
    requests_of,
    shown,
)
from mpikit.fitting.applicant import Member
from mpikit.fitting.objects.core import Limit, LimitRange
from mpikit.fitting.objects.pods import Container, PodSpec, Resources
from mpikit.fitting.trial import Answer, AskForLess, Reason


def with_defaults(
    spec: PodSpec, ranges: Sequence[LimitRange], *, limit_is_request: bool = True
) -> PodSpec:
    """The API server takes a stated limit for a missing request. Kueue takes the default first."""

    def filled(container: Container) -> Container:
        requests, limits = container.resources.requests, container.resources.limits
        if limit_is_request:
            requests = {**limits, **requests}
        for _, limit in _limits(ranges, "Container"):
            requests, limits = {**limit.default_request, **requests}, {**limit.default, **limits}
        return replace(container, resources=Resources({**limits, **requests}, limits))

    own = spec.resources
    if own and own.limits and limit_is_request:  # A pod's own requests are settled before these.
        asked = requests_of(replace(spec, overhead={}))
        settled = {n: quantity(n, amount) for n, amount in asked.items() if n in ("cpu", "memory")}
        own = Resources({**settled, **own.requests}, own.limits)
    return replace(
        spec,
        containers=tuple(map(filled, spec.containers)),
        init_containers=tuple(map(filled, spec.init_containers)),
        resources=own,
    )


def default_requests(spec: PodSpec, ranges: Sequence[LimitRange]) -> list[str]:
    """Word what a pod comes to ask for, where that is not what its manifest says."""
    stated, stored = requests_of(spec), requests_of(with_defaults(spec, ranges))
    return [f"{shown(n, amount)} {n}" for n, amount in stored.items() if amount != stated.get(n)]


def disputed_defaults(spec: PodSpec, ranges: Sequence[LimitRange]) -> str | None:
    """Name a resource whose amount rests on the order of the ranges, which is not defined."""
    one, other = (with_defaults(spec, order).all_containers for order in (ranges, ranges[::-1]))
    differences = (
        name
        for left, right in zip(one, other, strict=True)
        for name, _ in (left.resources.requests.items() ^ right.resources.requests.items())
        | (left.resources.limits.items() ^ right.resources.limits.items())
    )
    return min(differences, default=None)


def breaches(
    member: Member, ranges: Sequence[LimitRange], *, stated_only: bool = False
) -> Iterator[Reason]:
    """Kueue judges `stated_only`: it minds neither a missing value, a ratio nor a pod's limit."""
    spec = replace(member.spec, overhead={})
    subjects: list[tuple[str, int | None, Amounts, Amounts]] = [
        ("Container", index, amounts_of(each.resources.requests), amounts_of(each.resources.limits))
        for index, each in enumerate(spec.all_containers)
    ]
    subjects.append(("Pod", None, requests_of(spec), {} if stated_only else limits_of(spec)))
    for type, index, requests, limits in subjects:
        subject = "the pod" if index is None else f"container {spec.all_containers[index].name}"
        for name, limit in _limits(ranges, type):
            faults = list(_out_of_bounds(limit, requests, limits))
            faults += () if stated_only else _unfit(limit, requests, limits)
            for resource, bound, found in faults:
                message = f"LimitRange {name} sets {bound} per {type.lower()}; {subject} {found}"
                at = member.resource_path(resource, index)
                yield Reason(Answer.NO, message, at, remedies=[AskForLess(member.role, resource)])


def _limits(ranges: Sequence[LimitRange], type: str) -> list[tuple[str, Limit]]:
    return [(r.name, limit) for r in ranges for limit in r.spec.limits if limit.type == type]


def _out_of_bounds(
    limit: Limit, requests: Amounts, limits: Amounts
) -> Iterator[tuple[str, str, str]]:
    for name in {**limit.min, **limit.max}:
        stated = [amounts[name] for amounts in (requests, limits) if name in amounts]
        if stated and name in limit.min and min(stated) < limit.min[name].millis:
            yield name, f"at least {limit.min[name]} {name}", f"has {shown(name, min(stated))}"
        if stated and name in limit.max and max(stated) > limit.max[name].millis:
            yield name, f"at most {limit.max[name]} {name}", f"has {shown(name, max(stated))}"


def _unfit(limit: Limit, requests: Amounts, limits: Amounts) -> Iterator[tuple[str, str, str]]:
    for name, least in limit.min.items():
        if name not in requests:
            yield name, f"at least {least} {name}", "has no request for it"
    for name, most in limit.max.items():
        if name not in limits:
            yield name, f"at most {most} {name}", "has no limit for it, not even 0"
    for name, ratio in limit.max_limit_request_ratio.items():
        bound = f"a {name} limit of at most {ratio} times the request"
        if not (requests.get(name) and limits.get(name)):
            yield name, bound, "lacks one of the two"
        elif limits[name] * ONE > requests[name] * ratio.millis:
            yield name, bound, f"has {shown(name, limits[name])} to {shown(name, requests[name])}"
