"""CEL expressions: compiling, evaluating, and finding what they name.

The library is imported only by a policy that has rules.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any

from mpikit.model.fields import Json, Object
from mpikit.model.quantity import Quantity, QuantityError
from mpikit.model.spelling import closest
from mpikit.model.wording import with_hint
from mpikit.policies.comparisons import ROUNDED, STRING, rounded, with_rounded_comparisons
from mpikit.policies.view import FIELDS, FIELDS_BELOW, number

_READ = r"""(?<![\w.])job\.\??(\w+)\b(?!\s*\()(?:\.\??(\w+)\b(?!\s*\()|\[\??["']([^"']+)["']\])?"""
_QUANTITY = r"""(?<![\w.])quantity\(\s*["']([^"'\\]*)["']\s*\)"""


def fault_in(expression: str) -> str | None:
    """Say why an expression cannot give a verdict, if so. Without CEL, raise `ImportError`."""
    try:
        returns = _program(expression).return_type().name()
    except RuntimeError as error:
        return _plain(str(error))
    if returns not in ("BOOL", "DYN"):
        return f"it gives a value of type {returns.lower()}, not true or false"
    return next(_unknown_fields(expression), None) or next(_bad_quantities(expression), None)


def evaluator(view: Object) -> Callable[[str], bool | str]:
    """Return a function from an expression to its verdict on `view`, or to why there is none."""
    activation = _environment().Activation({"job": view})

    def evaluate(expression: str) -> bool | str:
        try:
            result = _program(expression).eval(activation)
        except RuntimeError as error:
            return _plain(str(error))
        except MemoryError:  # The library bounds loops, but not the strings that they build.
            return "it ran out of memory"
        kind = result.type().name()
        if kind == "BOOL":
            return bool(result.value())
        if kind == "ERROR":
            return _plain(str(result.value()))
        return f"it gave a value of type {kind.lower()}, not true or false"

    return evaluate


@lru_cache(maxsize=1024)
def reads(expression: str) -> tuple[tuple[str, str | None], ...]:
    """Return each `job.FIELD` and `job.FIELD.BELOW` that an expression names."""
    matches = re.finditer(f"{_READ}|{STRING}", expression)
    return tuple((match[1], match[2] or match[3]) for match in matches if match[1])


@lru_cache(maxsize=1024)
def fields_needed(expression: str) -> frozenset[str]:
    """Return the fields of `job` that an expression can see: all, if it takes `job` as a whole."""
    matches = re.finditer(rf"{_READ}|{STRING}|(?P<whole>\bjob\b)", expression)
    is_whole = any(match["whole"] for match in matches)
    return frozenset(FIELDS if is_whole else (field for field, _ in reads(expression)))


def names(expression: str, key: str) -> bool:
    """Tell whether an expression has `key` as a field or as a whole string."""
    return re.search(rf"""[.?"']{re.escape(key)}(?![\w/-])""", expression) is not None


def _unknown_fields(expression: str) -> Iterator[str]:
    """`has` would take a misspelt field for one that is not set."""
    for field, below in reads(expression):
        for owner, name, known in (
            ("job", field, FIELDS),
            (f"job.{field}", below, FIELDS_BELOW.get(field)),
        ):
            if name and known and name not in known:
                meant = closest(name, known)
                advice = f"did you mean {meant}?" if meant else f"it has {', '.join(known)}"
                yield f"{owner} has no field {name}; {advice}"


def _bad_quantities(expression: str) -> Iterator[str]:
    for match in re.finditer(f"{_QUANTITY}|{STRING}", expression):
        try:
            if match[1] is not None:
                Quantity.parse(match[1])
        except QuantityError as error:
            yield with_hint(str(error), error.hint)


def _plain(error: str) -> str:
    """Keep the first sentence of the library's message, less its status codes."""
    first = error.partition("\n")[0]
    return re.sub(
        r"^([A-Z_]+: )+(<input>:\d+:\d+: )?| \[[A-Z_]+\]$| \(in container ''\)", "", first
    )


@lru_cache(maxsize=1024)
def _program(expression: str) -> Any:
    _environment().compile(expression, disable_check=True)  # Syntax errors are the author's text's.
    return _environment().compile(with_rounded_comparisons(expression))


@cache
def _environment() -> Any:
    from cel_expr_python import cel  # type: ignore[import-untyped]
    from cel_expr_python.ext import (  # type: ignore[import-untyped]
        ext_bindings,
        ext_optional,
        ext_strings,
    )

    kinds = cel.Type
    overloads = [
        cel.Overload(f"quantity_{kind.name()}", kinds.DOUBLE, [kind], impl=_quantity)
        for kind in (kinds.STRING, kinds.INT, kinds.DOUBLE)
    ]
    rounding = cel.Overload(ROUNDED, kinds.DOUBLE, [kinds.DOUBLE], impl=rounded)
    return cel.NewEnv(
        variables={"job": kinds.Map(kinds.STRING, kinds.DYN)},
        extensions=[
            ext_strings.ExtStrings(),
            ext_optional.ExtOptional(),
            ext_bindings.ExtBindings(),
        ],
        functions=[cel.FunctionDecl("quantity", overloads), cel.FunctionDecl(ROUNDED, [rounding])],
    )


def _quantity(value: Json) -> float:
    return number(Quantity.parse(value))
