"""Mistakes that lie between a policy's values, such as a default above the max."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from mpikit.model.admission import amount_fault
from mpikit.model.job import RoleName
from mpikit.model.quantity import Quantity
from mpikit.model.resources import is_exclusive
from mpikit.model.terms import Key, Term
from mpikit.policies.scopes import Scope, ScopeIndex
from mpikit.policies.validation import Mistake

Layer: TypeAlias = Mapping[Key, Term]
Lookup: TypeAlias = Callable[..., Term | None]

_DEFAULTS = ("defaults", "containerDefaults")
_ONE = Quantity.parse(1)


def contradictions(scopes: Sequence[Scope]) -> Iterator[Mistake]:
    for role in RoleName:
        yield from _for_one_role([scope for scope in scopes if role in scope.roles])


def _for_one_role(scopes: Sequence[Scope]) -> Iterator[Mistake]:
    neighbours = ScopeIndex(scopes[1:])
    certain: dict[Key, Term] = {}
    tightest: dict[Key, Term] = {}  # Of the bounds that may be in force, whatever authors choose.
    for scope in scopes:
        for key, term in scope.terms.items():
            fault = (
                _misplaced(key, scope)
                or _impossible(key, term)
                or _conflict(key, scope, certain, neighbours)
                or (None if scope.may_loosen else _loosening(key, term, tightest.get(key)))
            )
            if fault:
                yield Mistake(scope.paths[key], fault)
        if scope.is_unconditional:  # It hides all before it.
            certain |= scope.terms
            tightest |= scope.terms
        elif scope.may_loosen:
            tightest |= {
                k: t for k, t in scope.terms.items() if not _loosening(k, t, tightest.get(k))
            }


def _misplaced(key: Key, scope: Scope) -> str | None:
    if key[0] in ("jobMax", "processing") and RoleName.WORKER not in scope.roles:
        return f"{key[0]} is for a whole job, so it has no effect in a scope for the Launcher alone"
    return None


def _impossible(key: Key, term: Term) -> str | None:
    if not isinstance(term.value, Quantity):
        return None
    if "maxRatio" in key:
        return "a limit is never below its request; use 1 or more" if term.value < _ONE else None
    if key in (("jobMax", "workers"), ("jobMax", "pods")):
        return f"{term.value} is not a whole number" if term.value.whole is None else None
    fault = amount_fault(key[-1], term.value)
    return fault and f"{term.value} {fault}"


def _conflict(key: Key, scope: Scope, certain: Layer, neighbours: ScopeIndex) -> str | None:
    """An inherited value is in the way only if no other scope can take its place."""

    def fault(between: Layer) -> str | None:
        def in_force(*at: str) -> Term | None:
            return scope.terms.get(at) or between.get(at) or certain.get(at)

        term = scope.terms[key]
        return _outside_bounds(key, term, in_force) or _against_default_limit(key, term, in_force)

    found = fault({})
    return found if found and all(fault(each.terms) for each in neighbours.of(scope)) else None


def _outside_bounds(key: Key, term: Term, in_force: Lookup) -> str | None:
    name = key[-1]
    if key[0] in _DEFAULTS:
        low, high = in_force("min", name), in_force("max", name)
    elif key[:-1] in (("min",), ("pod", "min")):
        low, high = None, in_force(*key[:-2], "max", name)
    elif key[:-1] in (("max",), ("pod", "max")):
        low, high = in_force(*key[:-2], "min", name), None
        low = None if low and low.scope == term.scope else low  # Reported at the min.
    else:
        return None
    if high and term.value > high.value:
        return f"{term.value} is above {high.value}, {high.cite('max')}; use {high.value} or less"
    if low and term.value < low.value:
        return f"{term.value} is below {low.value}, {low.cite('min')}; use {low.value} or more"
    return None


def _against_default_limit(key: Key, term: Term, in_force: Lookup) -> str | None:
    if key[0] not in _DEFAULTS or key[1] != "requests":
        return None
    name = key[-1]
    limit = in_force(key[0], "limits", name)
    if limit is None:
        return None
    cited = f"{limit.value}, {limit.cite('default limit')}"
    if term.value > limit.value:
        return f"{term.value} is above {cited}; lower the request or raise the limit"
    if is_exclusive(name) and term.value != limit.value:
        return f"{term.value} differs from {cited}; Kubernetes demands that they be equal"
    ratio = in_force("maxRatio", name)
    if ratio and limit.value.nanos * _ONE.nanos > term.value.nanos * ratio.value.nanos:
        return f"{term.value} is too far below {cited}, for {ratio.cite('maxRatio')}"
    return None


def _loosening(key: Key, term: Term, bound: Term | None) -> str | None:
    is_floor = key[:-1] in (("min",), ("pod", "min"))
    if bound is None or not (is_floor or {"max", "maxRatio", "jobMax"} & set(key[:-1])):
        return None
    if term.value < bound.value if is_floor else term.value > bound.value:
        return (
            f"{term.value} loosens {bound.value}, {bound.cite('bound')}, and authors choose "
            "their jobs' names and labels; add namespaces to this scope's match"
        )
    return None
