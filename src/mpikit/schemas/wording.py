"""How findings about fields name what they found."""

import json

from mpikit.model.fields import FieldPath, Json, format_path

_LONGEST_VALUE = 60


def field_name(path: FieldPath) -> str:
    """Name a field by its last key, with any indexes after it: `args[2]`."""
    last_key = max((at for at, step in enumerate(path) if isinstance(step, str)), default=0)
    key, *indexes = path[last_key:] or ("the manifest",)
    return f"{key}{format_path(tuple(indexes))}"


def shown(value: Json) -> str:
    """Spell a scalar as JSON, shortened to fit in a sentence."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 4]}...{text[-1]}"


def described(value: Json) -> str:
    if value is None:
        return "empty"
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if isinstance(value, bool):
        return f"the boolean {shown(value)}"
    if not isinstance(value, str | int | float):  # Only a program can pass such a thing.
        return f"of Python's type {type(value).__name__}"
    return f"the {'number' if isinstance(value, int | float) else 'string'} {shown(value)}"
