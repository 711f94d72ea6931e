"""Holding parsed data to the limits, for the parsers that do not count as they go."""

from mpikit.model.fields import Json
from mpikit.text import faults, limits


def most_yaml_values(text: str) -> int:
    """Return how many values a YAML document may have: only a list of objects needs many."""
    has_items = text.startswith("items:") or "\nitems:" in text
    return limits.MAX_VALUES if has_items else min(limits.MAX_VALUES, limits.MAX_UNLISTED_VALUES)


def has_more_values(data: Json, most: int) -> bool:
    pending = [data]
    while pending and most >= 0:
        parent = pending.pop()
        most -= len(parent)
        children = parent.values() if type(parent) is dict else parent
        pending += [child for child in children if type(child) in (dict, list)]
    return most < 0


def check_size(data: Json, start: int) -> None:
    """Raise a ParseError at `start` if the list or mapping `data` is past a limit."""
    level, values = [data], 0
    for _ in range(limits.MAX_DEPTH):
        if max(map(len, level)) > limits.MAX_ENTRIES:
            raise faults.too_many_entries(start)
        values += sum(map(len, level))
        if values > limits.MAX_VALUES:
            raise faults.too_many_values(limits.MAX_VALUES, start)
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in (dict, list)
        ]
        if not level:
            return
    raise faults.too_deep(start)
