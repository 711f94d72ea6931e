"""What turns one manifest into another, place by place."""

import json
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mpikit.conversion.leftovers.places import ABSENT, ORDER, Place, Places, is_blank
from mpikit.model.fields import Json, same

_CANONICAL = json.JSONEncoder(sort_keys=True)


class Difference(NamedTuple):
    place: Place
    value: Json = ABSENT
    was: str = ""
    """A digest of what the converted job showed in its stead, by which an edit is told."""


def differences(base: Places, wanted: Places) -> Iterator[Difference]:
    for place, value in wanted.items():
        old = base.get(place, ABSENT)
        if old is not value and not same(old, value) and not _follows(place, value, old):
            yield Difference(place, value)
    for place, value in base.items():
        if place not in wanted and not is_order(place, value):
            yield Difference(place)


def applied(base: Places, changes: Iterable[Difference]) -> Places:
    places = dict(base)
    for place, value, _ in changes:
        if value is ABSENT:
            places.pop(place, None)
        else:
            places[place] = value
    return places


def is_order(place: Place, value: Json) -> bool:
    """A label may be called `order` too, but holds no list."""
    return place[-1] == ORDER and isinstance(value, list)


def digest(value: Json) -> str:
    if is_blank(value):
        return ""
    return f"{zlib.crc32(_CANONICAL.encode(value).encode()):08x}"


def _follows(place: Place, order: Json, old: Json) -> bool:
    """Tell an order that comes about by itself, once the items are added and removed."""
    if not is_order(place, order):
        return False
    wanted = set(order)
    kept = [step for step in old if step in wanted] if isinstance(old, list) else []
    return len(wanted) == len(order) and bool(kept == order[: len(kept)])
