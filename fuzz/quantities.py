"""Quantities agree with Kubernetes' grammar worked out in fractions, and print as they parse."""

import math
import re
from fractions import Fraction

from mpikit.model.quantity import MAX_EXPONENT, MAX_LENGTH, Quantity, QuantityError

UNITS = {
    **{unit: Fraction(1000) ** power for power, unit in enumerate([*"num", "", *"kMGTPE"], -3)},
    **{f"{unit}i": 1024**power for power, unit in enumerate("KMGTPE", 1)},
}
WORDS = [*UNITS, "e", "e-", "e+", ".", "-", "000", "1024", "GB", "\N{ARABIC-INDIC DIGIT ONE}"]
GRAMMAR = re.compile(rf"([+-]?(?:\d+\.?\d*|\.\d+))(?:({'|'.join(UNITS)})|[eE]([+-]?\d+))", re.ASCII)


def seeds():
    return [b"500m", b"1.5Gi", b"-12e3", b".1n", b"9Ei", b"8 GB", b"1e999999999"]


def check(data):
    text = data.decode(errors="replace")
    quantity = parsed(text)
    if isinstance(quantity, QuantityError):
        assert nanos_in(text) is None
        assert quantity.suggestion is None or GRAMMAR.fullmatch(quantity.suggestion)
        return
    assert quantity.nanos == nanos_in(text)
    if nanos_in(printed := str(quantity)) is not None:  # It may have outgrown a limit.
        assert Quantity.parse(printed) == quantity
    assert quantity + quantity == quantity * 2


def parsed(text):
    try:
        return Quantity.parse(text)
    except QuantityError as error:
        return error


def nanos_in(text):
    match = GRAMMAR.fullmatch(text) if len(text) <= MAX_LENGTH else None
    if match is None or abs(exponent := int(match[3] or 0)) > MAX_EXPONENT:
        return None
    unit = match[2] or ""
    amount = Fraction(match[1]) * UNITS[unit] * Fraction(10) ** exponent
    size = min(abs(amount), 2**63 - 1) if unit.endswith("i") else abs(amount)
    return math.ceil(size * 10**9) * (-1 if amount < 0 else 1)
