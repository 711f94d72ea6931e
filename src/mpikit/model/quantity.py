"""Kubernetes quantities, exact to the nano-unit as Kubernetes' own are."""

import re
from enum import Enum
from functools import lru_cache, total_ordering

from mpikit.model.fields import Json
from mpikit.model.spelling import closest

MAX_LENGTH = 100
MAX_EXPONENT = 1000

_NANO = 10**9
_BINARY_CAP = (2**63 - 1) * _NANO
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_DECIMAL_SUFFIX = {exponent: suffix for suffix, exponent in _DECIMAL.items()}
_SYNTAX = r"(?s)([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(.*)"
_EXPONENT = r"[eE][+-]?[0-9]+"


class QuantityError(ValueError):
    """A value is no quantity. `suggestion` is what its author probably meant, if that is clear."""

    def __init__(self, message: str, suggestion: str | None = None) -> None:
        super().__init__(message)
        self.suggestion = suggestion
        self.hint = f"did you mean {suggestion}?" if suggestion else ""


class Notation(Enum):
    DECIMAL = "DecimalSI"
    BINARY = "BinarySI"
    EXPONENT = "DecimalExponent"


@total_ordering
class Quantity:
    """An amount of a resource. It compares by value, and prints in canonical form."""

    __slots__ = ("nanos", "notation")

    def __init__(self, nanos: int, notation: Notation = Notation.DECIMAL) -> None:
        self.nanos = nanos
        self.notation = notation

    @staticmethod
    def parse(value: Json) -> "Quantity":
        """Read a string or a number from a manifest, or raise `QuantityError`."""
        if isinstance(value, bool) or not isinstance(value, (str, int, float)):
            raise QuantityError("a quantity is a number or a string such as 500m or 8Gi")
        return _parse(str(value))

    @staticmethod
    def parse_or_none(value: Json) -> "Quantity | None":
        """Read a value that may be absent, a placeholder, or somebody else's finding."""
        if value is None:
            return None
        try:
            return Quantity.parse(value)
        except QuantityError:
            return None

    @property
    def whole(self) -> int | None:
        """The amount as an integer, if it is one."""
        units, fraction = divmod(self.nanos, _NANO)
        return None if fraction else units

    @property
    def units(self) -> int:
        """The amount, rounded away from zero."""
        return _divide_away_from_zero(self.nanos, _NANO)

    @property
    def millis(self) -> int:
        """The amount in thousandths, rounded away from zero as the API server stores it."""
        return _divide_away_from_zero(self.nanos, 10**6)

    def __add__(self, other: "Quantity") -> "Quantity":
        return Quantity(self.nanos + other.nanos, self.notation if self.nanos else other.notation)

    def __mul__(self, factor: int) -> "Quantity":
        return Quantity(self.nanos * factor, self.notation)

    def __bool__(self) -> bool:
        return self.nanos != 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quantity) and self.nanos == other.nanos

    def __lt__(self, other: "Quantity") -> bool:
        return self.nanos < other.nanos

    def __hash__(self) -> int:
        return hash(self.nanos)

    def __repr__(self) -> str:
        return f"Quantity({str(self)!r})"

    def __str__(self) -> str:
        if not self.nanos:
            return "0"
        whole = self.whole
        if self.notation is Notation.BINARY and whole is not None and abs(whole) >= 1024:
            for suffix, bits in reversed(_BINARY.items()):
                if whole % (1 << bits) == 0:
                    return f"{whole >> bits}{suffix}"
            return str(whole)
        mantissa, exponent = self.nanos, -9
        has_exponent = self.notation is Notation.EXPONENT
        while mantissa % 1000 == 0 and (has_exponent or exponent + 3 in _DECIMAL_SUFFIX):
            mantissa, exponent = mantissa // 1000, exponent + 3
        if has_exponent and exponent:
            return f"{mantissa}e{exponent}"
        return f"{mantissa}{_DECIMAL_SUFFIX[exponent]}"


@lru_cache(maxsize=16_384)
def _parse(text: str) -> Quantity:
    if len(text) > MAX_LENGTH:
        raise QuantityError(f"a quantity of more than {MAX_LENGTH} characters is out of range")
    match = re.fullmatch(_SYNTAX, text)
    if match is None:
        raise QuantityError(f"{text!r} is not a quantity such as 2, 500m or 8Gi")
    sign, whole, fraction, suffix = match.groups(default="")
    digits, exponent = int(whole + fraction), 9 - len(fraction)
    if suffix in _DECIMAL:
        notation, exponent = Notation.DECIMAL, exponent + _DECIMAL[suffix]
    elif suffix in _BINARY:
        notation, digits = Notation.BINARY, digits << _BINARY[suffix]
    elif re.fullmatch(_EXPONENT, suffix):
        if abs(int(suffix[1:])) > MAX_EXPONENT:
            raise QuantityError(f"{text!r} is out of range: its exponent exceeds {MAX_EXPONENT}")
        notation, exponent = Notation.EXPONENT, exponent + int(suffix[1:])
    else:
        meant = _meant_suffix(suffix)
        suggestion = None if meant is None else text.removesuffix(suffix) + meant
        raise QuantityError(f"{text!r} is not a quantity: {suffix!r} is no unit", suggestion)
    nanos = _divide_away_from_zero(digits * 10 ** max(exponent, 0), 10 ** max(-exponent, 0))
    if notation is Notation.BINARY:
        nanos = min(nanos, _BINARY_CAP)
        if 0 < nanos < _NANO:
            notation = Notation.DECIMAL
    return Quantity(-nanos if sign == "-" else nanos, notation)


def _meant_suffix(suffix: str) -> str | None:
    """Read ` Gi`, `gi`, `GiB` and `GB` as people mean them: memory comes in powers of two."""
    unit = suffix.strip()
    if unit in _DECIMAL or unit in _BINARY:
        return unit
    return closest(unit.lower().removesuffix("b").removesuffix("i") + "i", _BINARY)


def _divide_away_from_zero(number: int, divisor: int) -> int:
    return number // divisor if number < 0 else -(-number // divisor)
