"""Judging resolved containers and pods by `min`, `max`, `maxRatio` and `required`."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from mpikit.model import footprint
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Finding, Severity
from mpikit.model.footprint import SECTIONS, Footprint
from mpikit.model.job import Role
from mpikit.model.manual import declare
from mpikit.model.resources import is_exclusive, stated
from mpikit.model.terms import Key, Term, Terms
from mpikit.resolver.resolution import Decision, Step
from mpikit.resolver.sheet import Sheet

ABOVE_MAX = declare(
    "policy-max",
    Severity.ERROR,
    """A request or a limit is above the policy's `max`.

    `max` holds for every container, init containers and sidecars too, and `pod.max` for a
    pod's total. With `onExceed: clamp` a container's value is lowered instead, unless it
    counts devices or processing units.
    """,
)
BELOW_MIN = declare(
    "policy-min",
    Severity.ERROR,
    """A request or a limit is below the policy's `min`.

    `min` judges the values that a container states or is given, and `pod.min` a pod's total.
    """,
)
ABOVE_RATIO = declare(
    "policy-ratio",
    Severity.ERROR,
    """A limit is more times its request than the policy's `maxRatio` allows.

    As in a LimitRange, a missing request or limit breaks the ratio too, and so does a 0.
    """,
)
REQUIRED = declare(
    "policy-required",
    Severity.ERROR,
    """A container or a pod lacks a request or a limit that the policy lists as `required`.

    A namespace with a quota on cpu or memory refuses such pods. Defaults count, and so does
    a limit in place of a missing request.
    """,
)
NO_LIMIT = declare(
    "policy-no-limit",
    Severity.HINT,
    """A container has no limit for a resource that the policy gives a `max`.

    A `max` judges stated values and adds none, so this container can use more. A platform
    closes the gap with `containerDefaults` or `required`.
    """,
)


_GROUPS = (("min",), ("max",), ("maxRatio",), ("required", "requests"), ("required", "limits"))


class _Subject(NamedTuple):
    """A container or a pod."""

    name: str
    amounts: Footprint
    in_effect: Footprint
    """The amounts, and the pod's own resources where a container states none."""
    group: Key
    """The key of the policy that its bounds stand under."""
    cause: Callable[[str, str], FieldPath]
    is_derived: Callable[[str, str], bool]
    """Whether a value only follows from others, which are to blame first."""
    is_unknown: Callable[[str], bool]
    """Whether a placeholder stands for some of a resource."""
    origin: Callable[[str, str], Decision | None] = lambda section, name: None

    def noun(self, bound: str) -> str:
        return ".".join((*self.group, bound))


def judge_container(sheet: Sheet, terms: Terms) -> Iterator[Finding]:
    requests, limits = sheet.amounts
    pod_requests, pod_limits = (
        {name: amount for name, amount in section.items() if amount}
        for section in footprint.written(sheet.role.pod)
    )
    # One container can use all of a pod's limit, so one above the max does not bound it.
    pod_limits = {
        name: amount
        for name, amount in pod_limits.items()
        if not (highest := terms.get("max", name)) or amount <= highest.value
    }
    subject = _Subject(
        str(sheet),
        Footprint(limits | requests, limits),
        Footprint(pod_limits | pod_requests | limits | requests, pod_limits | limits),
        (),
        sheet.cause,
        lambda section, name: (
            name not in sheet.amounts.section(section)
            or any(each.step is Step.DEFAULT for each in sheet.steps(section, name))
        ),
        lambda name: _has_unknown(sheet.role, [sheet], name),
        sheet.origin,
    )
    yield from _judge(subject, terms)


def judge_pod(role: Role, sheets: list[Sheet], terms: Terms) -> Iterator[Finding]:
    """`role` is resolved. As in a LimitRange, the overhead does not count."""
    if not any(terms.under("pod", *group) for group in _GROUPS) and not role.pod.get("resources"):
        return
    amounts = footprint.of_pod(role.pod, overhead=False)
    subject = _Subject(
        f"the {role.name} pod",
        amounts,
        amounts,
        ("pod",),
        lambda section, name: largest_share(role, sheets, section, name),
        lambda section, name: False,
        lambda name: _has_unknown(role, sheets, name),
    )
    yield from _judge(subject, terms)
    yield from _judge_shared_resources(role, terms)


def _has_unknown(role: Role, sheets: list[Sheet], name: str) -> bool:
    own = footprint.written(role.pod)
    return any(sheet.is_unknown(name) for sheet in sheets) or any(
        name in stated(role.pod, section) and name not in own.section(section)
        for section in SECTIONS
    )


def largest_share(role: Role, sheets: list[Sheet], section: str, name: str) -> FieldPath:
    """Return the field that adds most to a pod's total."""
    if name in stated(role.pod, section):
        return (*role.at, "spec", "resources", section, name)
    for each in (section, "limits"):  # A missing request is the limit.
        shares = [(amount, sheet) for sheet in sheets if (amount := sheet.get(each, name))]
        if shares:
            return max(shares, key=lambda share: share[0])[1].cause(each, name)
    return (*role.main_at, "resources", section, name)


def _judge(subject: _Subject, terms: Terms) -> Iterator[Finding]:
    for bound in ("max", "min"):
        for name, term in terms.under(*subject.group, bound).items():
            yield from _judge_range(subject, bound, name, term)
    required = {section: terms.under(*subject.group, "required", section) for section in SECTIONS}
    for section, names in required.items():
        for name, term in names.items():
            if name not in subject.in_effect.section(section) and not subject.is_unknown(name):
                message = (
                    f"{subject.name} has no {name} {section[:-1]}, "
                    f"which is in {term.cite('required list')}"
                )
                hint = f"add {name} under resources.{section}"
                yield Finding(REQUIRED, Severity.ERROR, message, hint, subject.cause(section, name))
    for name, term in terms.under(*subject.group, "maxRatio").items():
        if not subject.is_unknown(name):
            yield from _judge_ratio(subject, name, term)
    for name, term in terms.under(*subject.group, "max").items():
        is_unbounded = not subject.in_effect.limits.get(name)  # A limit of 0 limits nothing.
        is_reported = name in required["limits"] and name not in subject.in_effect.limits
        if is_unbounded and not (is_reported or is_exclusive(name) or subject.is_unknown(name)):
            message = (
                f"{subject.name} has no {name} limit, so nothing holds it to "
                f"{term.value}, {term.cite(subject.noun('max'))}"
            )
            at = subject.cause("limits", name)
            yield Finding(NO_LIMIT, Severity.HINT, message, f"add a limit for {name}", at)


def _judge_range(subject: _Subject, bound: str, name: str, term: Term) -> Iterator[Finding]:
    is_max = bound == "max"
    if not is_max and subject.is_unknown(name) and subject.group:
        return  # An unknown share can only raise a pod's total.
    outside = {
        section: amount
        for section in SECTIONS
        if (amount := subject.amounts.section(section).get(name)) is not None
        and (amount > term.value if is_max else amount < term.value)
    }
    if not outside:
        return
    blamed = [section for section in outside if not subject.is_derived(section, name)]
    for section in blamed or list(outside)[:1]:
        found, hint = str(outside[section]), f"use {term.value} or {'less' if is_max else 'more'}"
        if origin := subject.origin(section, name):
            found += f" ({origin.reason})"
            hint += " as the job's units per node" if origin.step is Step.SIZING else ""
        yield Finding(
            ABOVE_MAX if is_max else BELOW_MIN,
            Severity.ERROR,
            f"the {name} {section[:-1]} of {subject.name} is {found}, "
            f"{'above' if is_max else 'below'} {term.value}, {term.cite(subject.noun(bound))}",
            hint,
            subject.cause(section, name),
        )


def _judge_ratio(subject: _Subject, name: str, term: Term) -> Iterator[Finding]:
    request, limit = subject.in_effect.requests.get(name), subject.in_effect.limits.get(name)
    ratio, source = f"{term.value.nanos / 10**9:g}", term.cite(subject.noun("maxRatio"))
    if not request or not limit:
        section = "requests" if limit else "limits"
        message = f"{subject.name} needs a request and a limit above 0 for {name} to meet {source}"
    elif limit.nanos * 10**9 > request.nanos * term.value.nanos:
        section = "requests" if subject.is_derived("limits", name) else "limits"
        message = (
            f"the {name} limit of {subject.name} is {limit}, "
            f"more than {ratio} times its request of {request}, {source}"
        )
    else:
        return
    hint = f"state a limit of at most {ratio} times the request"
    yield Finding(ABOVE_RATIO, Severity.ERROR, message, hint, subject.cause(section, name))


def _judge_shared_resources(role: Role, terms: Terms) -> Iterator[Finding]:
    """Pod-level resources must not give the containers more than their `max` lets them have."""
    sidecars = sum(map(footprint.is_sidecar, role.pod.get("initContainers") or ()))
    running = len(role.pod.get("containers") or ()) + sidecars
    for section, amounts in zip(SECTIONS, footprint.written(role.pod), strict=True):
        for name, amount in amounts.items():
            if (term := terms.get("max", name)) and amount > term.value * running:
                message = (
                    f"the {name} {section[:-1]} of the {role.name} pod is {amount}, "
                    f"above {term.value} for each of its containers, {term.cite('max')}"
                )
                hint = f"use {term.value * running} or less"
                at = (*role.at, "spec", "resources", section, name)
                yield Finding(ABOVE_MAX, Severity.ERROR, message, hint, at)
