"""Making a rule's comparisons mean what they say of amounts.

Amounts are doubles, in which three times 0.7 is below 2.1, and CEL's checker does not compare a
double with an int. The library's operators cannot be replaced, so each computed side of a
comparison is rewritten: it is rounded if it is a double, and its type is left to run time.
"""

import re
from collections.abc import Iterator

ROUNDED = "_rounded"
STRING = (
    r"""[rR](?:\"\"\"[\s\S]*?\"\"\"|'''[\s\S]*?'''|"[^"]*"|'[^']*')"""
    r"""|\"\"\"[\s\S]*?\"\"\"|'''[\s\S]*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//.*"""
)
"""A string or a comment, in which nothing has a meaning."""

_DIGITS = 14  # A double has nearly 16, and each operation may spoil the last.
_TOKEN = re.compile(rf"{STRING}|\.\s*\?|&&|\|\||[<>!=]=|\w+|[\s\S]")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=", "in")
_BOUNDARIES = (*_COMPARISONS, "&&", "||", "?", ":", ",")
_COMPUTING = ("+", "-", "*", "/", "quantity", "double")


def rounded(value: float) -> float:
    return value if value.is_integer() else float(f"{value:.{_DIGITS}g}")


def with_rounded_comparisons(expression: str) -> str:
    """The expression must parse."""
    return "".join(_group(iter(_TOKEN.findall(expression))))


def _group(tokens: Iterator[str]) -> Iterator[str]:
    """Rewrite up to the bracket that closes the present one."""
    operand: list[str] = []
    before = ""
    for token in tokens:
        if token in (")", "]", "}"):
            yield from (*_operand(operand, before, token), token)
            return
        if token in _BOUNDARIES:
            yield from (*_operand(operand, before, token), token)
            operand, before = [], token
        else:
            operand += [token, *_group(tokens)] if token in ("(", "[", "{") else [token]
    yield from _operand(operand, before, "")


def _operand(tokens: list[str], before: str, after: str) -> list[str]:
    is_compared = after in _COMPARISONS or (before in _COMPARISONS and before != "in")
    side = "".join(tokens) + "\n"  # It may end in a comment.
    is_variable = side.strip().isidentifier()  # It may be bound to what was computed elsewhere.
    if is_compared and (is_variable or any(token in _COMPUTING for token in tokens)):
        return [f" cel.bind(_x, dyn({side}), type(_x) == double ? dyn({ROUNDED}(_x)) : _x) "]
    return tokens
