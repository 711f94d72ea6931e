"""Values that are filled in after mpikit has read the job: by envsubst, a workflow or a template.

`${VAR}` and a workflow's `{{parameter}}` stand in the data as they are written. Any other unknown
text becomes a *hole*: one opaque word, without a space or a sign that YAML or a shell would act on.
"""

import re
import string
from typing import TypeAlias

from mpikit.model.fields import Json

Placeholder: TypeAlias = str
"""The text, such as `${WORKERS}`, that stands where a number or a boolean will be."""

HOLE = "⟦([^⟦⟧¦]*)¦([^⟦⟧¦]*)⟧"
"""Its groups are the hidden text and the tag."""

_PLACEHOLDER = (
    rf"\$\{{[^{{}}]+\}}|\$\([A-Za-z_][\w.-]*\)|\$[A-Za-z_]\w*|\{{\{{[^{{}}]+\}}\}}|{HOLE}"
)
_HOLE_CUT_SHORT = "⟦([^⟦⟧¦ ]*)(?:¦[^⟦⟧¦ ]*⟧|¦\\w*)?"
_TO_FULL_WIDTH = 0xFEE0
_HIDE = {ord(sign): ord(sign) + _TO_FULL_WIDTH for sign in string.punctuation} | str.maketrans(
    " \t\r\n⟦⟧¦", "␣␉␍␤〚〛￤"
)
_SHOW = {hidden: sign for sign, hidden in _HIDE.items()}


def has_placeholder(value: Json) -> bool:
    may_have = isinstance(value, str) and ("$" in value or "{{" in value or "⟦" in value)
    return may_have and re.search(_PLACEHOLDER, value) is not None


def is_only_placeholders(text: str) -> bool:
    """Tell whether nothing of `text` is known, so that it may turn into a list or a mapping."""
    return has_placeholder(text) and not re.sub(rf"{_PLACEHOLDER}|\$\([^()]+\)", "", text).strip()


def filled(text: str, stand_in: str) -> str:
    """Return `text` with `stand_in` for each placeholder."""
    return re.sub(_PLACEHOLDER, stand_in, text)


def hole(written: str, tag: str = "") -> Placeholder:
    """Return the word for unknown text. Holes are equal if both their text and their `tag` are."""
    return f"⟦{written.translate(_HIDE)}¦{tag}⟧"


def has_hole(value: Json) -> bool:
    return isinstance(value, str) and "⟦" in value and re.search(HOLE, value) is not None


def as_written(text: str) -> str:
    """Return a value, or a message that quotes one, with each hole as its author wrote it."""
    if "⟦" not in text:
        return text
    return re.sub(_HOLE_CUT_SHORT, lambda found: found[1].translate(_SHOW), text)


def data_as_written(data: Json) -> Json:
    """Return a copy of `data` without holes, for whoever reads it next."""
    if isinstance(data, dict):
        return {data_as_written(key): data_as_written(item) for key, item in data.items()}
    if isinstance(data, list):
        return list(map(data_as_written, data))
    return as_written(data) if isinstance(data, str) else data
