"""The platform's own checks, in CEL. The library is imported only by a policy that has some."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, Object, leaves, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job
from mpikit.model.placeholder import has_placeholder
from mpikit.model.quantity import Quantity
from mpikit.model.spelling import closest
from mpikit.policies.view import FIELDS, number, source_of, view_of

BROKEN = "policy-rule"
NOT_EVALUATED = "policy-rule-error"

_STRING = r'''"""[\s\S]*?"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//.*'''
_READ = r"""(?<![\w.])job\.\??(\w+)\b(?!\()(?:\.\??(\w+)\b(?!\()|\[\??["']([^"']+)["']\])?"""
_SCRIPTS = ("command", "args", "env")
_WAY_OUT = "fill in the job's placeholders, and pass --namespace if it names none"


class Rule(NamedTuple):
    name: str
    require: str
    message: str
    severity: Severity
    place: str


def compile_fault(rule: Rule) -> str | None:
    """Say why a rule can never be evaluated, if it cannot."""
    try:
        returns = _program(rule.require).return_type().name()
    except ImportError:
        raise MpikitError(
            f"{rule.place}: the policy has rules, which need the cel extra; "
            "install it with: pip install cel-expr-python"
        ) from None
    except RuntimeError as error:
        return _plain(str(error))
    if returns not in ("BOOL", "DYN"):
        return f"it gives a value of type {returns.lower()}, not true or false"
    for field, _ in _reads(rule.require):
        if field not in FIELDS:  # `has` would take a misspelt field for one that is not set.
            meant = closest(field, FIELDS)
            advice = f"did you mean {meant}?" if meant else f"it has {', '.join(FIELDS)}"
            return f"job has no field {field}; {advice}"
    return None


def check_rules(
    rules: Sequence[Rule], job: Job, namespace: str | None, placeholders: bool
) -> list[Finding]:
    view = view_of(job, namespace)
    activation = _environment().Activation({"job": view})
    findings = []
    for rule in rules:
        verdict = _evaluate(rule, activation)
        if verdict is True:
            continue
        reads = _reads(rule.require)
        at = source_of(job, *reads[0]) if reads else ("metadata", "name")
        doubt = _unfilled(rule, view) if placeholders else None
        if doubt := doubt or (None if verdict is False else _absent(rule, view)):
            message = f"rule {rule.name} ({rule.place}) cannot be decided: {doubt}"
            findings.append(Finding(NOT_EVALUATED, Severity.WARNING, message, _WAY_OUT, at))
        elif verdict is False:
            message = f"{rule.name}: {rule.message or 'the job breaks this rule'}"
            hint = f"{rule.place} requires {' '.join(rule.require.split())}"
            findings.append(Finding(BROKEN, rule.severity, message, hint, at))
        else:
            message = f"rule {rule.name} ({rule.place}) could not be evaluated: {verdict}"
            findings.append(Finding(NOT_EVALUATED, Severity.ERROR, message, _advice(verdict), at))
    return findings


def _evaluate(rule: Rule, activation: Any) -> bool | str:
    """Return the verdict, or why there is none."""
    try:
        result = _program(rule.require).eval(activation)
    except RuntimeError as error:
        return _plain(str(error))
    kind = result.type().name()
    if kind == "BOOL":
        return bool(result.value())
    if kind == "ERROR":
        return _plain(str(result.value()))
    return f"it gave a value of type {kind.lower()}, not true or false"


def _unfilled(rule: Rule, view: Object) -> str | None:
    """Name a placeholder that the rule may have read."""
    for field, below in _reads(rule.require):
        for path, value in leaves(value_at(view, (field, below) if below else (field,))):
            keys = [step for step in path if isinstance(step, str)]
            # In a script, a variable is the shell's and stays as it is.
            is_open = has_placeholder(value) and not any(key in _SCRIPTS for key in keys)
            if is_open and (not keys or keys[-1] in rule.require):
                return f"{value} is not filled in yet"
    return None


def _absent(rule: Rule, view: Object) -> str | None:
    """In a cluster every job has a namespace, and one without a size is refused anyway."""
    missing = (field for field, _ in _reads(rule.require) if field not in view)
    return next((f"job.{field} is not known" for field in missing), None)


def _advice(fault: str) -> str:
    if "budget" in fault:
        return "a rule may loop 10,000 times in all; simplify the rule or the job"
    if "overload" in fault:
        return "quantities are doubles and counts are ints: write 2.0, or double(job.workers)"
    return "state the value in the job, or guard the rule with has() or `in`"


def _plain(error: str) -> str:
    """Keep the first sentence of the library's message, less its status codes."""
    first = error.partition("\n")[0]
    return re.sub(
        r"^([A-Z_]+: )+(<input>:\d+:\d+: )?| \[[A-Z_]+\]$| \(in container ''\)", "", first
    )


@lru_cache(maxsize=1024)
def _reads(expression: str) -> tuple[tuple[str, str | None], ...]:
    """Return each `job.FIELD` and `job.FIELD.BELOW` that an expression names."""
    matches = re.finditer(f"{_READ}|{_STRING}", expression)
    return tuple((match[1], match[2] or match[3]) for match in matches if match[1])


@lru_cache(maxsize=1024)
def _program(expression: str) -> Any:
    return _environment().compile(expression)


@cache
def _environment() -> Any:
    from cel_expr_python import cel  # type: ignore[import-untyped]
    from cel_expr_python.ext import ext_optional, ext_strings  # type: ignore[import-untyped]

    kinds = cel.Type
    overloads = [
        cel.Overload(f"quantity_{kind.name()}", kinds.DOUBLE, [kind], impl=_quantity)
        for kind in (kinds.STRING, kinds.INT, kinds.DOUBLE)
    ]
    return cel.NewEnv(
        variables={"job": kinds.Map(kinds.STRING, kinds.DYN)},
        extensions=[ext_strings.ExtStrings(), ext_optional.ExtOptional()],
        functions=[cel.FunctionDecl("quantity", overloads)],
    )


def _quantity(value: Json) -> float:
    return number(Quantity.parse(value))
