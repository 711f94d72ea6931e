"""Hiding placeholders from the parser, which would take `{{name}}` for a mapping.

Each sign in a placeholder is swapped for a private-use character, so offsets stay true.
"""

import re

VARIABLES = r"\$\{[^{}\n]+\}"
PARAMETERS = rf"\{{\{{(?:[^{{}}\n]|\{{[^{{}}\n]*\}})+\}}\}}|{VARIABLES}"

_HIDE = {ord(sign): 0x10FF00 + ord(sign) for sign in "{}[],:#?'\"\\"}
_SHOW = {hidden: sign for sign, hidden in _HIDE.items()}


def mask(text: str, placeholders: str = PARAMETERS) -> str:
    return re.sub(placeholders, lambda match: match[0].translate(_HIDE), text)


def unmask(text: str) -> str:
    return text.translate(_SHOW)
