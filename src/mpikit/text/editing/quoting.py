"""Writing a scalar so that kubectl, and other YAML 1.1 readers, get its value back."""

import json
import re
from difflib import SequenceMatcher
from functools import lru_cache

import yaml

from mpikit.model.fields import Json
from mpikit.text.editing.lines import shift
from mpikit.text.scalars import needs_quotes, needs_quotes_in_flow

_UNPRINTABLE = "[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"


def spell(value: Json, quote: str, *, always_quote: bool = False, in_flow: bool = False) -> str:
    """Write a scalar or an empty collection on one line, in `quote` if it needs quotes."""
    if not isinstance(value, str):
        return json.dumps(value)
    needed = quote_for(value, in_flow)
    if not (always_quote or needed):
        return value
    if (quote == "'" and value.isprintable()) or (needed == "'" and not always_quote):
        return "'" + value.replace("'", "''") + "'"
    text = json.dumps(value, ensure_ascii=False)
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda match: f"\\u{ord(match[0]):04x}", text)


@lru_cache(maxsize=1024)  # Most are the same few keys.
def quote_for(text: str, in_flow: bool = False) -> str:
    """Return the quote that a string needs, if any: a single one where that saves escapes."""
    unsafe = needs_quotes_in_flow if in_flow else needs_quotes
    if not (unsafe(text) or _is_typed_elsewhere(text)):
        return ""
    return "'" if '"' in text and text.isprintable() else '"'


def _is_typed_elsewhere(text: str) -> bool:
    """kubectl takes `2024-01-31` and `12:30` for strings, but users' other tools do not."""
    resolvers = yaml.SafeLoader.yaml_implicit_resolvers.get(text[0], ())
    return any(pattern.match(text) for _, pattern in resolvers)


def suits_a_literal_block(text: str) -> bool:
    if "\n" not in text or text[0] in " \t\n" or text.endswith("\n\n"):
        return False
    return re.sub("[\n\t]", "", text).isprintable()


def literal_block(value: Json, margin: str, keeps: bool = False) -> tuple[str, str] | None:
    """Return the header and the lines of a `|` scalar, if `value` is text that reads well so.

    With `keeps`, it takes the place of a `|+` scalar, which may end in blank lines.
    """
    if not isinstance(value, str):
        return None
    content = value.removesuffix("\n")
    if not suits_a_literal_block(value.rstrip("\n") if keeps else value):
        return None
    header = "|-" if content == value else "|+" if keeps else "|"
    return header, shift(content, "", margin) + "\n"


def with_words_replaced(written: str, old: str, new: str) -> str | None:
    """Turn the scalar `written`, whose value is `old`, into one for `new`, keeping its line breaks.

    Return None unless each stretch of words that differs is written as it reads.
    """
    before, after = re.split(r"(\s+)", old), re.split(r"(\s+)", new)
    matcher = SequenceMatcher(None, before[::2], after[::2])
    for kind, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        if kind == "equal":
            continue
        if kind != "replace" and start:  # Words that come or go are found by the one before them.
            start, new_start = start - 1, new_start - 1
        removed = "".join(before[2 * start : 2 * end - 1])
        added = "".join(after[2 * new_start : 2 * new_end - 1])
        earlier = "".join(before[: 2 * start]).count(removed) + 1
        pieces = written.split(removed) if removed else []
        if len(pieces) <= earlier:
            return None
        written = removed.join(pieces[:earlier]) + added + removed.join(pieces[earlier:])
    try:
        return written if yaml.safe_load(f"- {written}\n") == [new] else None
    except (yaml.YAMLError, ValueError):
        return None
