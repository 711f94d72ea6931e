"""How much a ClusterQueue can have of a flavor's resource, with all that it may borrow."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from mpikit.fitting.objects.kueue import ClusterQueue, Cohort, ResourceGroup, Workload
from mpikit.fitting.snapshot import Snapshot


class Stock(NamedTuple):
    flavor: str
    resource: str


Usage: TypeAlias = dict[str, Counter[Stock]]
"""By ClusterQueue."""


@dataclass(eq=False)
class Account:
    """One queue's or cohort's standing in one stock."""

    nominal: int = 0
    borrowing_limit: int | None = None
    lending_limit: int | None = None
    reserved: int = 0
    parent: "Account | None" = None
    children: list["Account"] = field(default_factory=list)

    @cached_property
    def total(self) -> int:
        return self.nominal + sum(child.total - child.kept for child in self.children)

    @cached_property
    def kept(self) -> int:
        """What it does not lend."""
        return 0 if self.lending_limit is None else max(self.total - self.lending_limit, 0)

    @cached_property
    def used(self) -> int:
        return self.reserved + sum(max(child.used - child.kept, 0) for child in self.children)

    @property
    def free(self) -> int:
        if self.parent is None:
            return self.total - self.used
        return self._capped(max(self.kept - self.used, 0) + self.parent.free, self.used)

    @property
    def ceiling(self) -> int:
        return self._capped(self.kept + self.parent.ceiling, 0) if self.parent else self.total

    def levels_borrowed(self, amount: int) -> int:
        """Count how far up the tree one has to go to find this much."""
        if self.parent is None or self.used + amount <= self.total:
            return 0
        return 1 + self.parent.levels_borrowed(amount - max(self.kept - self.used, 0))

    def _capped(self, amount: int, used: int) -> int:
        limit = self.borrowing_limit
        return amount if limit is None else min(amount, self.total + limit - used)


class Ledger:
    """The accounts of one ClusterQueue."""

    def __init__(self, snapshot: Snapshot, queue: ClusterQueue, usage: Usage) -> None:
        self._snapshot, self._queue, self._usage = snapshot, queue, usage
        self._accounts: dict[Stock, Account] = {}

    def __getitem__(self, stock: Stock) -> Account:
        if stock not in self._accounts:
            self._accounts[stock] = self._open(stock)
        return self._accounts[stock]

    def _open(self, stock: Stock) -> Account:
        declared, queues = self._snapshot.all(Cohort), self._snapshot.all(ClusterQueue)
        cohorts: dict[str, Account] = defaultdict(Account)
        cohorts |= {each.name: _account(each.spec.resource_groups, stock) for each in declared}
        accounts = {each.name: _account(each.spec.resource_groups, stock) for each in queues}
        for name, account in accounts.items():
            account.reserved = self._usage.get(name, Counter())[stock]
        links = [(cohorts[each.name], each.spec.parent_name) for each in declared]
        links += [(accounts[each.name], each.cohort) for each in queues]
        for child, parent in links:
            if parent:
                child.parent = cohorts[parent]
                child.parent.children.append(child)
        return accounts[self._queue.name]


def _account(groups: Iterable[ResourceGroup], stock: Stock) -> Account:
    for flavor in (flavor for group in groups for flavor in group.flavors):
        for each in flavor.resources:
            if (flavor.name, each.name) == stock:
                limits = (each.borrowing_limit, each.lending_limit)
                borrowing, lending = (None if limit is None else limit.millis for limit in limits)
                return Account(each.nominal_quota.millis, borrowing, lending)
    return Account()


def ancestors(snapshot: Snapshot, queue: ClusterQueue) -> list[str]:
    """Return the queue's cohorts, upwards. Where they form a circle, the last is a repeat."""
    names, name = [], queue.cohort
    while name and name not in names:
        names.append(name)
        cohort = snapshot.get(Cohort, name)
        name = cohort.spec.parent_name if cohort else ""
    return [*names, name] if name else names


def usage_without(snapshot: Snapshot, leaving: Iterable[Workload] = ()) -> Usage:
    """Go by each queue's status, and for a queue from Git by the Workloads."""
    usage: Usage = defaultdict(Counter)
    for queue in snapshot.all(ClusterQueue):
        for flavor in queue.status.flavors_reservation:
            for each in flavor.resources:
                amount = each.total.millis if each.total else 0
                usage[queue.name][Stock(flavor.name, each.name)] = amount
    reported = set(usage)
    for workload in snapshot.all(Workload):
        for name, stock, amount in reservations(workload):
            usage[name][stock] += 0 if name in reported else amount
    for workload in leaving:
        for name, stock, amount in reservations(workload):
            usage[name][stock] = max(usage[name][stock] - amount, 0)
    return usage


def reservations(workload: Workload) -> Iterator[tuple[str, Stock, int]]:
    if (admission := workload.status.admission) and not workload.has_ended:
        for each in admission.pod_set_assignments:
            for resource, amount in each.resource_usage.items():
                stock = Stock(each.flavors.get(resource, ""), resource)
                yield admission.cluster_queue, stock, amount.millis
