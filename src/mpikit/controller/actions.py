"""The writes that a plan can ask for, as data."""

from typing import NamedTuple, TypeAlias

from mpikit.model.fields import Object


class Create(NamedTuple):
    target: Object


class Patch(NamedTuple):
    target: Object
    """As it was observed."""
    changes: Object
    """A JSON merge patch."""


class Delete(NamedTuple):
    target: Object


class Rehearse(NamedTuple):
    """Ask whether an object could be created, only to learn why not."""

    target: Object


Action: TypeAlias = Create | Patch | Delete | Rehearse
