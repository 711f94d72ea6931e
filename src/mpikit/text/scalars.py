"""What kubectl makes of a scalar: YAML 1.1 as Go reads it, and then a trip through JSON."""

import math
import re
from typing import TypeAlias

from mpikit.text.limits import MAX_NUMBER_LENGTH

Scalar: TypeAlias = str | int | float | bool | None


def _spellings(value: Scalar, *words: str) -> dict[str, Scalar]:
    return {form: value for word in words for form in (word, word.title(), word.upper())}


_WORDS: dict[str, Scalar] = {
    **_spellings(True, "y", "yes", "on", "true"),
    **_spellings(False, "n", "no", "off", "false"),
    **_spellings(None, "", "~", "null"),
    **_spellings(math.inf, ".inf", "+.inf"),
    **_spellings(-math.inf, "-.inf"),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_NUMBER_STARTS = frozenset("+-.0123456789")
_NUMBER_CHARACTERS = "+-._0123456789abcdefABCDEFoOxX"
_INTEGER = r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]*)|[1-9][0-9]*)"
_FLOAT = r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
_INT64 = range(-(2**63), 2**63)
_INT64_OR_UINT64 = range(-(2**63), 2**64)


def read_plain(text: str) -> Scalar:
    """Return the value of an unquoted scalar: `0644` is 420, `yes` is true, `1e3` is 1000.

    `.inf` and `.nan` come back as such, though no manifest may hold them. Raises
    OverflowError for a number of more than `MAX_NUMBER_LENGTH` digits.
    """
    value = resolve(text)
    return as_json_number(value) if isinstance(value, float) else value


def needs_quotes(text: str) -> bool:
    """Tell whether `text`, written bare as a key or a value in block style, would read otherwise.

    Inside `[...]` or `{...}`, ask `needs_quotes_in_flow`.
    """
    try:
        if resolve(text) != text:
            return True
    except OverflowError:
        return True
    return (
        text[0] in " ,[]{}#&*!|>'\"%@`"
        or text[-1] in " :"
        or text in ("-", "?", "<<")
        or text.startswith(("- ", "? ", "---", "..."))
        or ": " in text
        or " #" in text
        or not text.isprintable()
    )


def needs_quotes_in_flow(text: str) -> bool:
    return needs_quotes(text) or text[0] == ":" or any(sign in text for sign in ",[]{}?")


def resolve(text: str) -> Scalar:
    """Type an unquoted scalar as Go's YAML library does, before JSON has touched it."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMBER_STARTS or text.strip(_NUMBER_CHARACTERS):
        return text
    if text[0] == "." and re.search(r"(?<![0-9])_|_(?![0-9])", text):
        return text
    number = _number(text.replace("_", ""))
    return text if number is None else number


def as_json_number(number: float) -> int | float:
    """JSON writes 1.0 as 1, which Kubernetes then takes for an integer."""
    return int(number) if number.is_integer() and int(number) in _INT64 else number


def key_name(value: Scalar) -> str | None:
    """Spell a key as JSON needs it. kubectl refuses null and integers beyond 64 bits."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(value) if value in _INT64 else None
    return _float_name(value)


def _number(digits: str) -> int | float | None:
    if digits.isdigit() and digits[0] != "0" and len(digits) < 10:  # As nearly all numbers are.
        return int(digits)
    integer = re.fullmatch(_INTEGER, digits)
    decimal = re.fullmatch(_FLOAT, digits)
    if (integer or decimal) and len(digits) > MAX_NUMBER_LENGTH:
        raise OverflowError(f"a number of {len(digits)} digits")
    if integer:
        value = int(digits, 8 if integer[1] else 0)
        if value in (_INT64 if digits[0] == "+" else _INT64_OR_UINT64):
            return value
    if decimal:
        return float(digits) if math.isfinite(float(digits)) else None
    if digits.startswith("0b") and re.fullmatch(r"[-+][01]{1,63}", digits[2:]):
        return int(digits[2:], 2)
    return None


def _float_name(value: float) -> str:
    """Write the fewest digits that tell one 32-bit float from its neighbours, in Go's layout."""
    import struct

    def narrowed(number: float) -> float:
        try:
            return float(struct.unpack("<f", struct.pack("<f", number))[0])
        except OverflowError:
            return math.copysign(math.inf, number)

    value = narrowed(value)
    if not math.isfinite(value):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    places = next(n for n in range(9) if narrowed(float(f"{value:.{n}e}")) == value)
    scientific = f"{value:.{places}e}"
    exponent = int(scientific.partition("e")[2])
    return f"{value:.{max(places - exponent, 0)}f}" if -4 <= exponent < 6 else scientific
