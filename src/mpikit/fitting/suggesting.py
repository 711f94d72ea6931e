"""The nearest jobs that would fit. Each is tried like the job itself before it is suggested."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from mpikit.fitting.amounts import GIBIBYTE, MEBIBYTE, ONE, is_bytes, quantity
from mpikit.fitting.applicant import Applicant, Member
from mpikit.fitting.attempting import attempt
from mpikit.fitting.objects.pods import PodSpec, Resources, Toleration
from mpikit.fitting.scene import Scene
from mpikit.fitting.trial import Answer, AskForLess, Reason, Remedy, Tolerate, Unselect
from mpikit.model.quantity import Quantity
from mpikit.model.wording import counted, some_of

_MOST_REMEDIES = 6

_Fits: TypeAlias = Callable[[Member], bool]


def suggestions(job: Applicant, reasons: Sequence[Reason], scenes: Sequence[Scene]) -> list[str]:
    """Return the changes that help in the first scene where any does."""
    remedies = list(dict.fromkeys(remedy for reason in reasons for remedy in reason.remedies))
    for scene in scenes:
        when = ", once other work has left" if scene.is_emptied else ""
        if found := list(_changes(job, remedies[:_MOST_REMEDIES], scene)):
            return [text + when for text in found]
    return []


def _changes(job: Applicant, remedies: Sequence[Remedy], scene: Scene) -> Iterator[str]:
    def fits(changed: Member) -> bool:
        return attempt(job.with_member(changed), scene, is_quick=True).answer is Answer.YES

    if worker := job.worker:
        most = _largest(worker.pods, lambda pods: fits(worker._replace(pods=pods)))
        if most:
            yield f"at most {counted(most, 'worker')}"
    for remedy in remedies:
        member = job.member(remedy.role)
        match remedy:
            case AskForLess(_, resource):
                yield from _less(member, resource, fits)
            case Tolerate(_, taint):
                toleration = Toleration(taint.key, "Equal", taint.value, taint.effect)
                if fits(member.confined({}, (toleration,))):
                    yield f"a toleration of {taint} on the {member}"
            case Unselect(_, label):
                rest = {k: v for k, v in member.spec.node_selector.items() if k != label}
                if fits(member._replace(spec=replace(member.spec, node_selector=rest))):
                    yield f"no nodeSelector on {label} for the {member}"


def _less(member: Member, resource: str, fits: _Fits) -> Iterator[str]:
    """Find the highest cap on the pod's requests and limits under which it fits."""
    spec = member.spec
    stated = (spec.resources or Resources(), *(each.resources for each in spec.all_containers))
    asked = max(_most(each, resource) for each in stated)
    step = _step(resource, asked)

    def fits_with(steps: int) -> bool:
        return fits(member._replace(spec=_capped(spec, resource, quantity(resource, steps * step))))

    if cap := _largest(-(-asked // step), fits_with) * step:
        over = [each.name for each in spec.all_containers if _most(each.resources, resource) > cap]
        part = f"'s container{'s' * (len(over) > 1)} {some_of(over)}"
        part = part if over and len(spec.all_containers) > 1 else ""
        yield f"{resource} {quantity(resource, cap)} or less for the {member}{part}"


def _most(stated: Resources, resource: str) -> int:
    sections = (stated.requests, stated.limits)
    return max((each[resource].millis for each in sections if resource in each), default=0)


def _capped(spec: PodSpec, resource: str, cap: Quantity) -> PodSpec:
    def lowered(stated: Resources) -> Resources:
        if _most(stated, resource) <= cap.millis:
            return stated
        request = min(stated.requests.get(resource, cap), cap)
        limits = {name: cap if name == resource else each for name, each in stated.limits.items()}
        return Resources({**stated.requests, resource: request}, limits)

    main, init = (
        tuple(replace(each, resources=lowered(each.resources)) for each in containers)
        for containers in (spec.containers, spec.init_containers)
    )
    own = spec.resources and lowered(spec.resources)
    return replace(spec, containers=main, init_containers=init, resources=own)


def _step(resource: str, asked: int) -> int:
    """Suggest round amounts."""
    if is_bytes(resource):
        return GIBIBYTE if asked > 2 * GIBIBYTE or resource == "hugepages-1Gi" else 64 * MEBIBYTE
    return ONE // 10 if resource == "cpu" and asked <= 2 * ONE else ONE


def _largest(refused: int, fits: Callable[[int], bool]) -> int:
    """Return the largest number below `refused` that fits, or 0."""
    low, high = 1, refused
    if high > 1 and fits(high - 1):  # Most jobs only just miss.
        return high - 1
    if high <= 2 or not fits(low):
        return 0
    high -= 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return low
