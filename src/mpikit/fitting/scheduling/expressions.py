"""The device selectors that drivers and their users write: comparisons, joined by `&&`."""

import re
from ast import literal_eval
from collections.abc import Iterable
from typing import NamedTuple

from mpikit.fitting.objects.devices import Device, DeviceSelector

_TEXT = r"""(?:'[^'\\\n]*'|"[^"\\\n]*")"""
_COMPARISON = re.compile(
    rf"\s*device\.(?:driver|attributes\[(?P<domain>{_TEXT})\]"
    rf"(?:\.(?P<name>\w+)|\[(?P<quoted>{_TEXT})\]))"
    rf"\s*(?P<operator>[=!]=)\s*(?P<value>{_TEXT}|0|-?[1-9][0-9]{{0,18}}|true|false)\s*"
)


class UndecidableError(Exception):
    """The message says what about a selector keeps it from being evaluated here."""


class Comparison(NamedTuple):
    domain: str | None
    """None for the driver's own name."""
    name: str
    value: str | int
    is_equal: bool

    def holds(self, driver: str, device: Device) -> bool | None:
        """Return None for what is an error in CEL."""
        found: str | int | None = driver
        if self.domain is not None:
            attribute = device.attributes.get(f"{self.domain}/{self.name}")
            if attribute is None and self.domain == driver:
                attribute = device.attributes.get(self.name)
            found = attribute.value if attribute else None
        return (found == self.value) == self.is_equal if type(found) is type(self.value) else None


class Matcher:
    def __init__(self, selectors: Iterable[DeviceSelector]) -> None:
        self._selectors = [(each.cel.expression, _parse(each.cel.expression)) for each in selectors]

    def matches(self, driver: str, device: Device) -> bool:
        for expression, comparisons in self._selectors:
            results = [each.holds(driver, device) for each in comparisons]
            if False in results:
                return False
            if None in results:
                raise UndecidableError(f"the selector `{expression}` fails on {device.name}")
        return True


def _parse(expression: str) -> list[Comparison]:
    comparisons = []
    for part in expression.split("&&"):
        match = _COMPARISON.fullmatch(part)
        if match is None:
            raise UndecidableError(f"the selector `{expression.strip()}` is not modelled")
        text = match["value"]
        value = text == "true" if text in ("true", "false") else literal_eval(text)
        domain = match["domain"] and match["domain"][1:-1]
        name = match["name"] or (match["quoted"] or "")[1:-1]
        comparisons.append(Comparison(domain, name, value, match["operator"] == "=="))
    return comparisons
