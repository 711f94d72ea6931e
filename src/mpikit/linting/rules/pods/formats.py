"""The forms of Kubernetes' names. Patterns are compiled when they are first needed."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple


class Format(NamedTuple):
    noun: str
    advice: str
    accepts: Callable[[str], bool]


def matching(pattern: str, longest: int = 253) -> Callable[[str], bool]:
    @lru_cache(maxsize=512)  # The same few names recur in every job.
    def accepts(text: str) -> bool:
        return len(text) <= longest and re.fullmatch(pattern, text, re.ASCII) is not None

    return accepts


_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
_WORD = r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?"
_ENDS = "starting and ending with a letter or a digit"

DNS_LABEL = Format(
    "a DNS label",
    f"use at most 63 lower-case letters, digits and '-', {_ENDS}",
    matching(_LABEL, 63),
)
DNS_NAME = Format(
    "a valid name",
    f"use at most 253 lower-case letters, digits, '-' and '.', each part {_ENDS}",
    matching(_SUBDOMAIN),
)
DNS_NAME_OR_PREFIX = DNS_NAME._replace(accepts=matching(rf"{_SUBDOMAIN}(?:-*|\.-)"))
LABEL_KEY = Format(
    "a valid key",
    f"use at most 63 letters, digits, '-', '_' and '.', {_ENDS}, "
    "after an optional lower-case domain and '/'",
    matching(rf"(?:(?=.{{1,253}}/){_SUBDOMAIN}/)?{_WORD}", 317),
)
ANNOTATION_KEY = LABEL_KEY._replace(accepts=lambda text: LABEL_KEY.accepts(text.lower()))
LABEL_VALUE = Format(
    "a valid label value",
    f"use at most 63 letters, digits, '-', '_' and '.', {_ENDS}",
    matching(f"(?:{_WORD})?"),
)
DATA_KEY = Format(
    "a key that a ConfigMap or a Secret can have",
    "use letters, digits, '-', '_' and '.'",
    matching(r"(?!\.$|\.\.)[-\w.]+"),
)
PORT_NAME = Format(
    "a port name",
    "use at most 15 lower-case letters, digits and single inner '-', with at least one letter",
    matching(r"(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*", 15),
)


def _never_climbs(path: str) -> bool:
    return ".." not in path.split("/")


PLAIN_PATH = Format("a path without '..'", "spell the path out", _never_climbs)
INNER_PATH = Format(
    "a path inside the volume",
    "use a relative path without '..'",
    lambda path: not path.startswith("/") and _never_climbs(path),
)
FILE_PATH = INNER_PATH._replace(
    accepts=lambda path: INNER_PATH.accepts(path) and not path.startswith("..")
)


def _is_ip_address(text: str) -> bool:
    if re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]{1,9}){3}", text):  # Leading zeros are still let through.
        return all(int(part) < 256 for part in text.split("."))
    import ipaddress

    try:
        return ipaddress.IPv6Address(text).scope_id is None
    except ValueError:
        return False


IP_ADDRESS = Format("an IP address", "write one such as 10.0.0.1 or fd00::1", _is_ip_address)
