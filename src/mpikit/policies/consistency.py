"""Mistakes that lie between a policy's values, such as a default above the max."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from mpikit.model.admission import amount_fault, is_exclusive
from mpikit.model.job import RoleName
from mpikit.model.quantity import Quantity
from mpikit.model.terms import Key, Term, Terms
from mpikit.policies.scopes import Scope
from mpikit.policies.validation import Mistake

Layers: TypeAlias = Sequence[Mapping[Key, Term]]

_DEFAULTS = ("defaults", "containerDefaults")
_ONE = Quantity.parse(1)


def contradictions(scopes: Sequence[Scope]) -> Iterator[Mistake]:
    for index, scope in enumerate(scopes):
        for role in scope.roles:
            earlier = [each for each in scopes[:index] if role in each.roles]
            certain = [each.terms for each in earlier if each.is_unconditional]
            possible = [
                each.terms for each in scopes[1:] if role in each.roles and each.meets(scope)
            ]
            for key, term in scope.terms.items():
                fault = (
                    _misplaced(key, scope)
                    or _impossible(key, term)
                    or _conflict(key, scope, certain, possible)
                    or (None if scope.may_loosen else _loosening(key, term, earlier))
                )
                if fault:
                    yield Mistake(scope.paths[key], fault)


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


def _conflict(key: Key, scope: Scope, certain: Layers, possible: Layers) -> str | None:
    """An inherited value is in the way only if no other scope can take its place."""

    def fault(*layers: Mapping[Key, Term]) -> str | None:
        term, terms = scope.terms[key], Terms([*certain, *layers, scope.terms])
        return _outside_bounds(key, term, terms) or _against_default_limit(key, term, terms)

    found = fault()
    return found if found and all(map(fault, possible)) else None


def _outside_bounds(key: Key, term: Term, terms: Terms) -> str | None:
    name = key[-1]
    if key[0] in _DEFAULTS:
        low, high = terms.get("min", name), terms.get("max", name)
    elif key[:-1] in (("min",), ("pod", "min")):
        low, high = None, terms.get(*key[:-2], "max", name)
    elif key[:-1] in (("max",), ("pod", "max")):
        low, high = terms.get(*key[:-2], "min", name), None
        low = None if low and low.scope == term.scope else low  # Reported at the min.
    else:
        return None
    if high and term.value > high.value:
        return f"{term.value} is above {high.value}, {high.cite('max')}; use {high.value} or less"
    if low and term.value < low.value:
        return f"{term.value} is below {low.value}, {low.cite('min')}; use {low.value} or more"
    return None


def _against_default_limit(key: Key, term: Term, terms: Terms) -> str | None:
    if key[0] not in _DEFAULTS or key[1] != "requests":
        return None
    name = key[-1]
    limit = terms.get(key[0], "limits", name)
    if limit is None:
        return None
    cited = f"{limit.value}, {limit.cite('default limit')}"
    if term.value > limit.value:
        return f"{term.value} is above {cited}; lower the request or raise the limit"
    if is_exclusive(name) and term.value != limit.value:
        return f"{term.value} differs from {cited}; Kubernetes demands that they be equal"
    ratio = terms.get("maxRatio", name)
    if ratio and limit.value.nanos * _ONE.nanos > term.value.nanos * ratio.value.nanos:
        return f"{term.value} is too far below {cited}, for {ratio.cite('maxRatio')}"
    return None


def _loosening(key: Key, term: Term, earlier: Sequence[Scope]) -> str | None:
    """Compare with every bound that may be in force when this scope comes to apply."""
    is_floor = key[:-1] in (("min",), ("pod", "min"))
    if not is_floor and not {"max", "maxRatio", "jobMax"} & set(key[:-1]):
        return None
    for scope in reversed(earlier):
        bound = scope.terms.get(key)
        if bound is None or not scope.may_loosen:
            continue
        if term.value < bound.value if is_floor else term.value > bound.value:
            return (
                f"{term.value} loosens {bound.value}, {bound.cite('bound')}, and authors choose "
                "their jobs' names and labels; add namespaces to this scope's match"
            )
        if scope.is_unconditional:  # It hides all before it.
            break
    return None
