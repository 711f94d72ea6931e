"""A template's holes, and arithmetic on them in the template's own language."""

import re
from collections.abc import Iterable
from enum import StrEnum

from mpikit.model.fields import Json
from mpikit.model.placeholder import HOLE, Placeholder, as_written, hole


class Language(StrEnum):
    HELM = "Helm"
    GO = "Go"
    """text/template without Helm's functions."""
    JINJA = "Jinja"
    FORMAT = "Python"
    PARAMETERS = "parameter"
    VARIABLES = "shell"


_STRING = "quoted"


def template_hole(
    written: str, language: Language, scope: Iterable[str] = (), *, is_string: bool = False
) -> Placeholder:
    """`scope` tells the action from one that reads the same, but whose variables differ."""
    return hole(written, "_".join([language, *sorted(set(scope)), *[_STRING] * is_string]))


def is_surely_a_string(value: Json) -> bool:
    """Tell whether `value` is a hole that YAML will find in quotes."""
    return isinstance(value, str) and value.endswith(f"_{_STRING}⟧")


def calculate(helm: str, jinja: str, *operands: int | Placeholder) -> Placeholder | None:
    """Return the hole for a formula, which is given in each language with `{0}` for an operand.

    Return None unless each operand is a number or one hole, in a language that can calculate.
    """
    holes = [re.fullmatch(HOLE, each) for each in operands if isinstance(each, str)]
    tags = [found[2].split("_") if found else [""] for found in holes]
    languages = {tag[0] for tag in tags}
    if languages not in ({Language.HELM}, {Language.JINJA}):
        return None
    language = Language(languages.pop())
    terms = [_term(each, language) for each in operands]
    if None in terms:
        return None
    formula = (helm if language is Language.HELM else jinja).format(*terms)
    scope = (mark for tag in tags for mark in tag[1:] if mark != _STRING)
    return template_hole(f"{{{{ {formula} }}}}", language, scope)


def _term(operand: int | Placeholder, language: Language) -> str | None:
    """Helm's arithmetic casts a string to a number; Jinja's must be told to."""
    if isinstance(operand, int):
        return str(operand)
    action = re.fullmatch(r"(?s)\{\{(?:-\s)?(.*?)(?:\s-)?\}\}", as_written(operand))
    code = (
        re.sub(r"\|\s*(?:s?quote|to_?json)\s*$|^s?quote\s", "", action[1].strip()) if action else ""
    )
    if not code or "…" in code or re.match(r"template\s", code):
        return None
    code = code.strip()
    term = code if re.fullmatch(r"[\w.$]+", code) else f"({code})"
    return term if language is Language.HELM else f"{term} | int"
