"""`onExceed: clamp`: moving a container's values to where the policy allows them."""

from mpikit.model.finding import Severity
from mpikit.model.footprint import SECTIONS
from mpikit.model.manual import declare
from mpikit.model.quantity import Quantity
from mpikit.model.resources import is_exclusive
from mpikit.model.terms import Terms
from mpikit.resolver.resolution import Step
from mpikit.resolver.sheet import Sheet

CLAMPED = declare(
    "policy-clamped",
    Severity.WARNING,
    """The policy changes a value that the job states.

    Under `onExceed: clamp` the job runs, but not with what its manifest says. `mpikit resolve
    --write` puts the real values into the file.
    """,
)


def clamp_to_bounds(sheet: Sheet, terms: Terms) -> None:
    for section in SECTIONS:
        for name, amount in list(sheet.amounts.section(section).items()):
            if not sheet.is_clampable(name) or amount.nanos < 0:
                continue
            if (high := terms.get("max", name)) and amount > high.value:
                _clamp(sheet, section, name, high.value, high.cite("max"))
            elif (low := terms.get("min", name)) and amount < low.value:
                _clamp(sheet, section, name, low.value, low.cite("min"))


def clamp_requests_to_limits(sheet: Sheet) -> None:
    """The limit stands, even for a device that is requested less: slots count on the limit."""
    for name, request in list(sheet.amounts.requests.items()):
        limit = sheet.get("limits", name)
        if limit is None:
            if is_exclusive(name) and not sheet.is_unknown(name):
                _clamp(sheet, "limits", name, request, "the request")
        elif request > limit or (is_exclusive(name) and request != limit):
            _clamp(sheet, "requests", name, limit, "the limit")


def clamp_ratios(sheet: Sheet, terms: Terms) -> None:
    for name, ratio in terms.under("maxRatio").items():
        request, limit = sheet.get("requests", name), sheet.get("limits", name)
        if request and limit and sheet.is_clampable(name):
            grain = 10**6 if name == "cpu" else 10**9  # Millicores, or whole bytes.
            allowed = request.nanos * ratio.value.nanos // 10**9 // grain * grain
            highest = max(request, Quantity(allowed, limit.notation))
            if limit > highest:
                target = (
                    f"{ratio.value.nanos / 10**9:g} times the request, {ratio.cite('maxRatio')}"
                )
                _clamp(sheet, "limits", name, highest, target)


def _clamp(sheet: Sheet, section: str, name: str, amount: Quantity, target: str) -> None:
    old, at = sheet.get(section, name), sheet.cause(section, name)
    verb = "set" if old is None else "lowered" if amount < old else "raised"
    sheet.set(section, name, amount, Step.CLAMP, f"{verb} to {target}")
    change = f"to {amount}" if old is None else f"from {old} to {amount}"
    message = f"the {name} {section[:-1]} of {sheet} is {verb} {change}, {target}"
    hint = f"write {amount}, so that the manifest says what the pod gets"
    sheet.report(CLAMPED, Severity.WARNING, at, message, hint)
