"""Giving each role one flavor of each resource group, in the order that Kueue tries them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mpikit.fitting.amounts import Amounts, shown
from mpikit.fitting.applicant import Member
from mpikit.fitting.objects.kueue import ClusterQueue, ResourceFlavor, ResourceGroup
from mpikit.fitting.objects.pods import untolerated
from mpikit.fitting.queueing.cohorts import Ledger, Stock
from mpikit.fitting.queueing.topology import topology_mismatch
from mpikit.fitting.trial import AskForLess, Remedy, Tolerate
from mpikit.model.fields import FieldPath
from mpikit.model.job import RoleName


class PodSet(NamedTuple):
    member: Member
    requests: Amounts
    """Of all its pods together."""


class Objection(NamedTuple):
    """Why a flavor will not do."""

    text: str
    path: FieldPath
    remedy: Remedy | None = None
    short: Stock | None = None
    """What there would be enough of, if other work left."""


class FlavorAssignment(NamedTuple):
    flavors: dict[RoleName, list[ResourceFlavor]]
    taken: Counter[Stock]


class NoFlavor(NamedTuple):
    member: Member
    objections: list[Objection]


class Assigner(NamedTuple):
    queue: ClusterQueue
    flavors: Mapping[str, ResourceFlavor]
    ledger: Ledger

    def assign(self, pod_sets: Sequence[PodSet]) -> FlavorAssignment | NoFlavor:
        """After a refusal Kueue tries again, with the launcher past the flavors that it had."""
        starts: dict[int, int] = {}
        first = result = self._attempt(pod_sets, starts)
        seen: list[dict[int, int]] = []
        while isinstance(result, NoFlavor) and any(starts.values()) and starts not in seen:
            seen.append(dict(starts))
            result = self._attempt(pod_sets, starts)
        return first if isinstance(result, NoFlavor) else result

    def _attempt(
        self, pod_sets: Sequence[PodSet], starts: dict[int, int]
    ) -> FlavorAssignment | NoFlavor:
        """`starts` has the flavor at which the launcher starts in each group, and is moved on."""
        assignment = FlavorAssignment({}, Counter())
        for member, requests in pod_sets:
            assignment.flavors[member.role] = []
            resumes = starts if member.role is RoleName.LAUNCHER else {}
            for number, group in enumerate(self.queue.spec.resource_groups):
                asked = {
                    n: amount for n, amount in requests.items() if n in group.covered_resources
                }
                if not asked:
                    continue
                start = resumes.get(number, 0)
                found = self._choose(PodSet(member, asked), group, start, assignment.taken)
                if isinstance(found, NoFlavor):
                    resumes.clear()
                    return found
                flavor, resumes[number] = found
                assignment.flavors[member.role].append(flavor)
                assignment.taken.update({Stock(flavor.name, n): a for n, a in asked.items()})
        return assignment

    def _choose(
        self, pod_set: PodSet, group: ResourceGroup, start: int, taken: Counter[Stock]
    ) -> tuple[ResourceFlavor, int] | NoFlavor:
        """Return the flavor, and the index at which another attempt would start."""
        avoids_borrowing = self.queue.spec.flavor_fungibility.when_can_borrow == "TryNextFlavor"
        objections, fallbacks = [], []
        for index, listed in enumerate(group.flavors[start:], start):
            flavor = self.flavors[listed.name]
            found = list(self._mismatches(pod_set.member, flavor))
            found = found or list(self._shortages(pod_set, flavor, taken))
            objections += found
            if not found:
                stocks = {Stock(flavor.name, n): a for n, a in pod_set.requests.items()}
                levels = max(
                    self.ledger[s].levels_borrowed(taken[s] + a) for s, a in stocks.items()
                )
                if not (levels and avoids_borrowing):
                    return flavor, (index + 1) % len(group.flavors)
                fallbacks.append((levels, index, flavor))
        return (min(fallbacks)[-1], 0) if fallbacks else NoFlavor(pod_set.member, objections)

    def _mismatches(self, member: Member, flavor: ResourceFlavor) -> Iterator[Objection]:
        spec, labels, name = member.spec, flavor.spec.node_labels, f"flavor {flavor.name}"
        if text := topology_mismatch(member, flavor, self.flavors.values()):
            yield Objection(f"{name} {text}", (*member.at, "metadata", "annotations"))
        tolerations = spec.tolerations + flavor.spec.tolerations
        for taint in untolerated(flavor.spec.node_taints, tolerations):
            text = f"{name} has the taint {taint}, which is not tolerated"
            yield Objection(text, member.path("tolerations"), Tolerate(member.role, taint))
        for key, value in spec.node_selector.items():
            if labels.get(key, value) != value:
                text = f"{name} has {key}={labels[key]}, not {value}"
                yield Objection(text, member.path("nodeSelector", key))
        terms = spec.required_nodes.node_selector_terms if spec.required_nodes else ()
        if terms and not any(
            all(each.matches(labels) for each in term.match_expressions if each.key in labels)
            for term in terms
        ):
            text = f"{name} does not match the node affinity"
            yield Objection(text, member.path("affinity", "nodeAffinity"))

    def _shortages(
        self, pod_set: PodSet, flavor: ResourceFlavor, taken: Counter[Stock]
    ) -> Iterator[Objection]:
        member = pod_set.member
        for name, amount in pod_set.requests.items():
            stock = Stock(flavor.name, name)
            account, needed = self.ledger[stock], taken[stock] + amount
            free, is_in_use = max(account.free, 0), needed <= account.ceiling
            if needed > free:
                most = f"{shown(name, account.ceiling)} {name}"
                has = f"{shown(name, free)} of {most} free" if is_in_use else f"at most {most}"
                text = f"flavor {flavor.name} has {has}; {shown(name, needed)} is needed"
                text += " with the launcher's" if taken[stock] else ""
                at, remedy = member.resource_path(name), AskForLess(member.role, name)
                yield Objection(text, at, remedy, stock if is_in_use else None)
