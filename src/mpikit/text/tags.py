"""Scalars with an explicit tag, such as `!!str 123`."""

import binascii

from mpikit.text.faults import invalid
from mpikit.text.scalars import Scalar, resolve

_STANDARD = "tag:yaml.org,2002:"
_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}


def read_tagged(tag: str, text: str, start: int, end: int) -> Scalar:
    """Type `text` as its tag asks. kubectl reads any tag that it does not know as a string."""
    name = tag.removeprefix(_STANDARD)
    if name in _TYPES:
        value = resolve(text)
        if type(value) in _TYPES[name]:
            return value
    elif name == "binary":
        try:
            data = binascii.a2b_base64(text.replace("\n", ""), strict_mode=True)
            return data.decode(errors="replace")
        except ValueError:
            pass
    else:
        return text
    raise invalid(f"the value is not a valid `!!{name}`", "remove the tag", start, end)
