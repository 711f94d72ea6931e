"""A template's holes, and arithmetic on them in the template's own language."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from mpikit.model.fields import Json
from mpikit.model.placeholder import HOLE, Placeholder, as_written, hole

HELM_ACTION = r"\{\{[^{}]{0,200}?(?:\.(?:Values|Release|Chart|Capabilities)\b|\b(?:include|tpl) )"


class Language(StrEnum):
    HELM = "Helm"
    GO = "Go"
    """text/template without Helm's functions."""
    JINJA = "Jinja"
    FORMAT = "Python"
    PARAMETERS = "parameter"
    VARIABLES = "shell"
    HERE_DOCUMENT = "sh"
    """Its holes are those of the script around it, and no template's."""


class Formula(NamedTuple):
    """One calculation in each language that has any, with `{0}` for an operand."""

    helm: str
    jinja: str
    shell: str
    for_people: str


class Fact(StrEnum):
    """What is known of a hole, whatever fills it."""

    STRING = "quoted"
    """YAML will find it in quotes."""
    TRUE = "true"
    """It stands under a condition that reads the same."""


def template_hole(written: str, language: Language, marks: Iterable[str] = ()) -> Placeholder:
    """`marks` are its facts, and what tells its variables from others of the same names."""
    return hole(written, "_".join([language, *sorted(set(marks))]))


def has_action(value: Json) -> bool:
    """Tell a template's holes from those of markers and of a host's variables."""
    tags = (found[2] for found in re.finditer(HOLE, value)) if isinstance(value, str) else ()
    return any(tag not in ("", Language.HERE_DOCUMENT) for tag in tags)


def is_surely(value: Json, fact: Fact) -> bool:
    return fact in _tag(value)


def as_part_of_text(value: str) -> str:
    """Return a value as it reads within a longer one, where no quotes stand around its hole."""
    return value.replace(f"_{Fact.STRING}", "") if is_surely(value, Fact.STRING) else value


def part_of(mapping: Placeholder, keys: Sequence[str]) -> Placeholder | None:
    """Return the hole for a number within a mapping that Helm prints whole; 0 if it has none."""
    whole = re.fullmatch(r"(?:toYaml ([\w.$]+)|([\w.$]+) \| toYaml) \| n?indent …", _code(mapping))
    if whole is None:
        return None
    path = " ".join(f'"{key}"' for key in keys)
    code = f"dig {path} 0 (default dict {whole[1] or whole[2]})"
    return template_hole(f"{{{{ {code} }}}}", Language.HELM, _tag(mapping)[1:])


def calculate(formula: Formula, *operands: int | Placeholder) -> Placeholder | None:
    """Return None unless each operand is a number or one hole, in a language that can calculate."""
    tags = [_tag(each) for each in operands if isinstance(each, str)]
    languages = {tag[0] for tag in tags}
    if languages == {Language.HERE_DOCUMENT}:
        code = formula.shell.format(*(as_written(str(each)) for each in operands))
        return hole(f"$(( {code} ))", Language.HERE_DOCUMENT)
    if languages not in ({Language.HELM}, {Language.JINJA}):
        return None
    language = Language(languages.pop())
    terms = [_term(each, language) for each in operands]
    if None in terms:
        return None
    code = (formula.helm if language is Language.HELM else formula.jinja).format(*terms)
    scope = {mark for tag in tags for mark in tag[1:]} - set(Fact)
    return template_hole(f"{{{{ {code} }}}}", language, scope)


def _tag(value: Json) -> list[str]:
    found = re.fullmatch(HOLE, value) if isinstance(value, str) else None
    return found[2].split("_") if found else [""]


def _code(value: Placeholder) -> str:
    action = re.fullmatch(r"(?s)\{\{(?:-\s)?(.*?)(?:\s-)?\}\}", as_written(value))
    return action[1].strip() if action and _tag(value)[0] else ""


def _term(operand: int | Placeholder, language: Language) -> str | None:
    """Helm's arithmetic casts a string to a number; Jinja's must be told to."""
    if isinstance(operand, int):
        return str(operand)
    code = re.sub(r"\|\s*(?:s?quote|to_?json)$|^s?quote\s", "", _code(operand)).strip()
    if not code or "…" in code or re.match(r"template\s", code):
        return None
    term = code if re.fullmatch(r"[\w.$]+", code) else f"({code})"
    return term if language is Language.HELM else f"{term} | int"
