"""Volcano's queues."""

from msgspec import field

from mpikit.fitting.objects.meta import Quantities, Record, Stored


class QueueSpec(Record):
    capability: Quantities = {}


class QueueStatus(Record):
    state: str = "Open"
    allocated: Quantities = {}


class Queue(Stored):
    spec: QueueSpec = field(default_factory=QueueSpec)
    status: QueueStatus = field(default_factory=QueueStatus)
