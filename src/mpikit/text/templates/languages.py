"""Telling which language a template is in, and what differs between them."""

import re
from collections.abc import Iterator

from mpikit.model.formulas import HELM_ACTION, Language
from mpikit.text.templates import fields, go
from mpikit.text.templates.actions import Action

_JINJA_STATEMENT = r"\{%[-+]?\s*(?:if|for|set|raw|macro|include|import|from|block|with|end\w+)\b"
_GO = r"""\{\{-?\s*(?:[.$]|/\*|(?:end|else)\s*-?\}|(?:if|range|with|define|template|include) )"""
_GO_IN_CODE = rf"""(?m)^[ \t]*+(?:[\w./-]++: ++"?)?{_GO}"""
_GO_FIELD = r"\{\{[^{}\n'\"]{0,200}?[ (]\$?\.[A-Za-z )]"
_JINJA_EXPRESSION = r"\{\{[^{}\n]{0,200}?\|\s*[a-z]|(?<!\$)\{#\s"
_PARAMETER = r"(?<!\$)\{\{ *[A-Za-z_][^{}:\n]{0,200}\}\}"
_FORMAT_FIELD = r"(?<![${])\{[A-Za-z_][\w.]*(?:![rs])?(?::\w*)?\}|: \{\d\}"
_OTHER_ENGINE = r"(?m)^[ \t]*(?:- +)*(?:[\w./\"-]+: +)?(?:<%|%\{|#@ )"


def language_of(file: str, text: str) -> Language | None:
    """Return None for an engine that mpikit does not know, such as ERB, ytt or Terraform's."""
    if re.search(r"\.(?:j2|jinja2?)(?:\.|$)", file):
        return Language.JINJA
    # Each may print a template for the other, but Jinja must be told to leave Go's actions alone.
    if re.search(_JINJA_STATEMENT, text) and ("endraw" in text or not re.search(_GO_IN_CODE, text)):
        return Language.JINJA
    if re.search(HELM_ACTION, text):
        return Language.HELM
    if re.search(f"{_GO}|{_GO_FIELD}", text):
        return Language.GO
    if re.search(_OTHER_ENGINE, text):
        return None
    if re.search(_JINJA_EXPRESSION, text):
        return Language.JINJA
    if re.search(_PARAMETER, text):  # Many tools, and `sed`, fill in a bare `{{ name }}`.
        return Language.PARAMETERS
    if re.search(_FORMAT_FIELD, text):
        return Language.FORMAT
    return Language.JINJA if "{{" in text or "{%" in text else Language.VARIABLES


def lex(language: Language, text: str) -> Iterator[Action]:
    """Raises ParseError where the engine would."""
    match language:
        case Language.HELM | Language.GO:
            return go.lex(text)
        case Language.JINJA:
            from mpikit.text.templates import jinja

            return jinja.lex(text)
        case Language.FORMAT:
            return fields.lex_format(text)
        case Language.PARAMETERS:
            return fields.lex_parameters(text)
        case Language.VARIABLES | Language.HERE_DOCUMENT:
            return fields.lex_variables(text)


def as_comment(language: Language, action: str) -> str:
    """Return text that shows an action, and that the engine does not act on."""
    if language is Language.JINJA:
        return f"{{# {action} #}}"
    if language in (Language.HELM, Language.GO):
        return f"{{{{/* {action} */}}}}"
    return action.strip("${}() ")


def escaped(language: Language, text: str) -> str:
    """Return what makes the engine print `text`, which is mpikit's own and has no action."""
    return re.sub("[{}]", r"\g<0>\g<0>", text) if language is Language.FORMAT else text
