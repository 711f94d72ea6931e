"""Inputs that are JSON, which random bytes would nearly always break."""

import json

from mpikit.model.fields import leaves
from tests.support.damage import damaged


def encoded(value):
    return json.dumps(value, separators=(",", ":")).encode()


def decoded(data):
    """Return None for what is not JSON, or is nested deeper than any reader lets through."""
    try:
        value = json.loads(data)
        json.dumps(value, allow_nan=False)
        return value if all(len(path) < 90 for path, _ in leaves(value)) else None
    except (ValueError, RecursionError):
        return None


def mutate(data, random):
    return encoded(damaged(decoded(data), random))
