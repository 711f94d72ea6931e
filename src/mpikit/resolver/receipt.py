"""The annotation `mpikit/resolved`: what admission did to a job's resources."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mpikit.model.fields import FieldPath, Json, Object, value_at
from mpikit.model.job import Job
from mpikit.model.quantity import Quantity
from mpikit.resolver.resolution import Decision, Step

ANNOTATION: FieldPath = ("metadata", "annotations", "mpikit/resolved")

_HEAD = re.compile(r"version=([12]), from=(\w+), to=(\w+)")
_ENTRY = re.compile(r"(\w+)\.([^.]*)\.(requests|limits)\.([^=]+)=(\S+)(?: was (\S+))?")


class ReceiptEntry(NamedTuple):
    """One value that admission wrote, by names that are the same in every shape."""

    role: str
    container: str
    section: str
    resource: str
    amount: str
    replaced: str | None = None

    @property
    def key(self) -> str:
        return f"{self.role}.{self.container}.{self.section}.{self.resource}"

    def __str__(self) -> str:
        text = f"{self.key}={self.amount}"
        return f"{text} was {self.replaced}" if self.replaced else text


class Receipt(NamedTuple):
    written: str
    """A digest of the resources as their author wrote them."""
    resolved: str
    entries: frozenset[ReceiptEntry] | None
    """None in version 1, which did not list them."""

    @staticmethod
    def on(manifest: Object) -> "Receipt | None":
        """Anyone may write the annotation, so one that cannot be read counts as none."""
        text = str(value_at(manifest, ANNOTATION))
        if not (head := _HEAD.match(text)):
            return None
        matches = map(_ENTRY.fullmatch, text[head.end() :].split(", "))
        entries = frozenset(ReceiptEntry(*match.groups()) for match in matches if match)
        return Receipt(head[2], head[3], None if head[1] == "1" else entries)

    def __str__(self) -> str:
        version = 1 if self.entries is None else 2
        head = f"version={version}, from={self.written}, to={self.resolved}"
        return ", ".join([head, *sorted(map(str, self.entries or ()))])


def entries_for(decisions: Iterable[Decision]) -> list[ReceiptEntry]:
    """A value that was set twice has one entry, from what it was at first to what it became."""
    entries: dict[tuple[str, str, str, str], ReceiptEntry] = {}
    for each in (each for each in decisions if each.step is not Step.SIZING):
        key = (each.role.value, each.container or "", each.field, each.resource or "")
        replaced = entries[key].replaced if key in entries else each.replaced
        entries[key] = ReceiptEntry(*key, each.value, replaced)
    return list(entries.values())


def placed_in(
    job: Job, entries: Iterable[ReceiptEntry]
) -> Iterator[tuple[FieldPath, ReceiptEntry, Json]]:
    """Yield the entries whose containers the job has, each with its path and the value there."""
    containers = {
        (role.name.value, container.get("name")): (at, container)
        for role in job.roles
        for at, container in role.containers()
    }
    for entry in entries:
        if found := containers.get((entry.role, entry.container)):
            path = ("resources", entry.section, entry.resource)
            yield (*found[0], *path), entry, value_at(found[1], path)


def still_in(job: Job, entries: Iterable[ReceiptEntry]) -> Iterator[tuple[FieldPath, ReceiptEntry]]:
    """Yield the entries whose values the job has, each with its path."""
    for path, entry, value in placed_in(job, entries):
        amount = Quantity.parse_or_none(value)
        if amount is not None and amount == Quantity.parse_or_none(entry.amount):
            yield path, entry
