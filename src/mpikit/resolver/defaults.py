"""Filling in what a container leaves out, without overriding or inverting what it states."""

from collections.abc import Mapping

from mpikit.model.quantity import Quantity
from mpikit.model.resources import is_exclusive, is_extended, stated
from mpikit.model.terms import EVERY_RESOURCE, Term, Terms
from mpikit.resolver.resolution import Step
from mpikit.resolver.sheet import Sheet


def fill_defaults(sheet: Sheet, terms: Terms) -> None:
    requests, limits = (_defaults(sheet, terms, section) for section in ("requests", "limits"))
    shared = stated(sheet.role.pod, "requests") | stated(sheet.role.pod, "limits")
    for name in {**requests, **limits}:
        if sheet.is_unknown(name) or name in shared:  # The pod's own resources speak for it.
            continue
        is_stated = name in sheet.amounts.requests or name in sheet.amounts.limits
        if is_stated or sheet.runs_ranks or not is_extended(name):
            request = _fill_request(sheet, terms, name, requests.get(name), limits.get(name))
            if sheet.get("limits", name) is None:
                _fill_limit(sheet, terms, name, request, limits.get(name))


def _defaults(sheet: Sheet, terms: Terms, section: str) -> Mapping[str, Term]:
    for_all = terms.under("containerDefaults", section)
    return {**for_all, **terms.under("defaults", section)} if sheet.is_main else for_all


def _fill_request(
    sheet: Sheet, terms: Terms, name: str, default: Term | None, default_limit: Term | None
) -> Quantity:
    request, limit = sheet.get("requests", name), sheet.get("limits", name)
    if request is not None:
        return request
    if limit is not None:
        request, reason = limit, "not stated, so equal to the limit"
    else:
        offers = (("default request", default), ("default limit", default_limit))
        fitted = [_fitted(term, noun, name, terms) for noun, term in offers if term]
        request, reason = min(fitted, key=lambda offer: offer[0])
    sheet.set("requests", name, request, Step.DEFAULT, reason)
    return request


def _fill_limit(
    sheet: Sheet, terms: Terms, name: str, request: Quantity, default: Term | None
) -> None:
    if is_exclusive(name):
        limit, reason = request, "not stated, so equal to the request, as Kubernetes demands"
    elif default:
        limit, reason = _fitted(default, "default limit", name, terms)
        if limit < request:
            limit, reason = request, f"equal to the request, which is above {reason}"
    else:
        choice = terms.get("missingLimit", name) or terms.get("missingLimit", EVERY_RESOURCE)
        if choice and choice.value == "unset":
            return
        limit, reason = request, "not stated, so equal to the request"
        reason += f" by {choice.cite('missingLimit')}" if choice else ""
    sheet.set("limits", name, limit, Step.DEFAULT, reason)


def _fitted(default: Term, noun: str, name: str, terms: Terms) -> tuple[Quantity, str]:
    """A scope may narrow the bounds of a default that it inherits. That is no author's fault."""
    reason = default.cite(noun)
    low, high = terms.get("min", name), terms.get("max", name)
    if high and default.value > high.value:
        return high.value, f"{default.value} as {reason}, lowered to {high.cite('max')}"
    if low and default.value < low.value:
        return low.value, f"{default.value} as {reason}, raised to {low.cite('min')}"
    return default.value, reason
