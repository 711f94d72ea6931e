"""What is filled in before a job is submitted: markers, as by `sed`, and variables."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mpikit.model.context import Context
from mpikit.model.fields import FieldPath, Json, value_at
from mpikit.model.placeholder import HOLE, as_written
from mpikit.sources.passage import Passage, Replacement, with_holes

_ANYWHERE = (
    r"(?<![A-Z0-9_])(?=[A-Z0-9_]{0,100}PLACEHOLDER)[A-Z0-9_]++"
    r"|__[A-Z][A-Z0-9_]{0,100}?__"
    r"|(?<!<)<[A-Za-z](?:[\w.-]| (?=\w)){0,100}+>"
    r"|@@?[A-Z][A-Z0-9_]{0,100}+@@?|%%?[A-Z][A-Z0-9_]{2,100}+%%?"
)
_AS_A_VALUE = (
    r"__\w{1,100}?__|_placeholder|placeholder_|<<\w{1,100}+>>|<[^<>\n]{1,100}+>"
    r"|%(?:\(\w{1,100}+\))?[sd]|\$\(\([^\n]{1,100}\)\)"
)
"""A command may well hold these, so they count only in a value that has no other word."""
_USUAL_MARKERS = (
    rf"""{_ANYWHERE}|(?:\A|(?<=: )|(?<=: ["']))[\w.-]{{0,100}}?(?!{_ANYWHERE})"""
    rf"""(?:{_AS_A_VALUE})[\w.-]*+(?=["']?[ \t]*+(?:[#\r\n]|\Z))"""
)
_MAY_MARK = ("PLACEHOLDER", "placeholder", "__", "<", "@", "%", "$((")
_WORD = r"[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?"
_TAKE_ANY_WORD = frozenset(("labels", "matchLabels", "nodeSelector"))
_NAME = r"[A-Za-z_]\w*+"
_VARIABLE = (
    rf"(?<!\$)\$(?:(?P<bare>{_NAME})"
    rf"|\{{(?P<name>{_NAME})(?::[-=](?P<default>[^{{}}\n]*+)|:?[-=?][^{{}}\n]*+)?\}})"
)
_PARAMETER = r"\{\{(?:[^{}\n]|\{[^{}\n]*+\})++\}\}"
_UNKNOWN_ALREADY = rf"{HOLE}|{_PARAMETER}|\{{%[^{{}}\n]*+\}}|\$\{{?\w+"


class Blanks(NamedTuple):
    markers: Sequence[str] = ()
    """The user's own, beside the usual ones. A `*` stands for letters, digits and `_`."""
    variables: Mapping[str, str] = {}

    def may_mark(self, text: str) -> bool:
        return bool(self.markers) or any(sign in text for sign in _MAY_MARK)

    def markers_in(self, text: str, usual: bool = True) -> list[re.Match[str]]:
        markers = "|".join([*map(_pattern_of, self.markers), _USUAL_MARKERS if usual else "(?!)"])
        found = re.finditer(f"(?P<marker>{markers})|{_UNKNOWN_ALREADY}", text)
        return [each for each in found if each["marker"]]

    def has_markers(self, job: Json) -> bool:
        """A usual marker counts only where its text would not be valid as it stands."""
        return any(
            self.markers_in(text, usual=not _is_mere_text(text, path))
            for path, text in _texts(job, ())
            if self.may_mark(text)
        )

    def with_markers_unknown(self, text: str) -> list[Passage]:
        return with_holes(text, self.markers_in(text))

    def with_variables_filled(self, text: str) -> list[Passage]:
        """Return `text` as envsubst would print it. A here-document's variables are holes."""
        replacements = []
        for found in re.finditer(f"{_VARIABLE}|{HOLE}", text, re.ASCII):
            use = re.fullmatch(_VARIABLE, as_written(found[0]), re.ASCII)
            if use and (value := self.variables.get(use["bare"] or use["name"])) is not None:
                replacements.append(Replacement(*found.span(), value or use["default"] or ""))
        return [Passage(text, 0, len(text), replacements, Context(), spelling=None)]


NO_BLANKS = Blanks()


def may_be_marker(job: Json, path: FieldPath) -> bool:
    """Tell whether a value is spelt as markers are, like `NUM_NODES`, and is no variable's name."""
    value = value_at(job, path)
    is_shouted = isinstance(value, str) and value.isupper() and value.isidentifier()
    return is_shouted and "_" in value and "env" not in path


def with_parameters_unknown(text: str) -> list[Passage]:
    """Argo and its like fill in `{{...}}`, and have no other actions."""
    return with_holes(text, re.finditer(_PARAMETER, text))


def _pattern_of(marker: str) -> str:
    pattern = re.sub(r"(?:\\\*)+", r"\\w{0,100}", re.escape(marker))
    start = r"(?<!\w)" if re.match(r"[\w*]", marker) else ""
    return start + pattern + (r"(?!\w)" if re.match(r"[\w*]", marker[-1]) else "")


def _texts(value: Json, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, (*path, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key), str(key)
            yield from _texts(item, (*path, key))


def _is_mere_text(text: str, path: FieldPath) -> bool:
    """Tell whether `text` is valid as it stands, or would be no better with its markers filled."""
    *_, grandparent, parent, key = "", "", *path
    if key == "value" or parent == "annotations" or path[0] == "status":
        return True
    if parent not in ("command", "args") and re.search(r"\s", re.sub(_USUAL_MARKERS, "", text)):
        return True
    is_word = re.fullmatch(_WORD, text) is not None
    return is_word and (parent in _TAKE_ANY_WORD or (grandparent, key) == ("env", "name"))
