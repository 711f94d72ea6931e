"""Why no node takes the next pod: the nodes, grouped by what stops them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from mpikit.fitting.amounts import ONE, Amounts, shown
from mpikit.fitting.applicant import Applicant
from mpikit.fitting.objects.core import Node
from mpikit.fitting.scene import Scene
from mpikit.fitting.scheduling.board import LAUNCHER, WORKER, Board
from mpikit.fitting.scheduling.claims import Claims
from mpikit.fitting.scheduling.filters import Needs, Obstacle
from mpikit.fitting.scheduling.rules import Spread, Together, domain
from mpikit.fitting.trial import Answer, AskForLess, Reason, holders
from mpikit.model.admission import STANDARD
from mpikit.model.job import RoleName
from mpikit.model.wording import counted, some_of

_MOST_GROUPS = 8
_GUESTS = {WORKER: "workers", LAUNCHER: "launcher"}


class _Stop(NamedTuple):
    obstacle: Obstacle
    short: tuple[str, ...] = ()
    """The resources that the node has, but not enough of."""
    is_foreign: bool = False
    """Whether the node is plainly not meant for such a pod."""


class Explainer(NamedTuple):
    job: Applicant
    scene: Scene
    needs: Mapping[RoleName, Needs]
    claims: Claims
    board: Board

    def reason(self, role: RoleName, answer: Answer) -> Reason:
        indexes = {site.node.name: index for index, site in enumerate(self.board.terrain.sites)}
        groups: dict[_Stop, list[tuple[Node, Amounts]]] = defaultdict(list)
        distance: dict[_Stop, int] = {}
        for node in self.scene.nodes:
            ours = self._guests(indexes.get(node.name), role)
            free = self.scene.free[node.name]
            for other, needs in self.needs.items():
                free = needs.after(free, ours[other]) if ours[other] else free
            if stops := list(self._stops(self.needs[role], node, free, ours)):
                groups[stops[0]].append((node, free))
                distance[stops[0]] = min(distance.get(stops[0], len(stops)), len(stops))
        # The nodes that come nearest to taking the pod show the line at fault.
        ranked = sorted(
            groups, key=lambda s: (s.is_foreign, distance[s], not s.short, -len(groups[s]))
        )
        details = [self._line(role, stop, groups[stop]) for stop in ranked[:_MOST_GROUPS]]
        if rest := sum(len(groups[stop]) for stop in ranked[_MOST_GROUPS:]):
            details.append(f"{counted(rest, 'more node')}: for other reasons")
        details += _near_misses(self.needs[role], self.scene.nodes)
        details += (
            _laggard(rule)
            for rule in self.board.binding[role]
            if isinstance(rule, Spread) and any(s.obstacle == rule.obstacle for s in ranked)
        )
        short = dict.fromkeys(name for stop in ranked for name in stop.short)
        for name in short:
            nodes = {node.name for s in ranked if name in s.short for node, _ in groups[s]}
            there = (each for each in self.scene.tenants if each.node.name in nodes)
            details += holders(name, ((pod.metadata, room.get(name, 0)) for pod, _, room in there))
        details += holders("a device", ((m, n * ONE) for m, n in self.claims.held(role)))
        remedies = [AskForLess(role, name) for name in short if name != "pods"]
        return Reason(
            answer,
            self._message(role, answer),
            ranked[0].obstacle.path if ranked else self.needs[role].member.at,
            details,
            [*remedies, *filter(None, (stop.obstacle.remedy for stop in ranked))],
        )

    def _guests(self, index: int | None, role: RoleName) -> dict[RoleName, int]:
        """Count the job's own pods on a node, but for those that make no difference."""
        if index is None:
            return {WORKER: 0, LAUNCHER: 0}
        site, workers = self.board.terrain.sites[index], self.board.workers[index]
        if role is LAUNCHER:
            return {WORKER: workers if site.beside_launcher >= 0 else 0, LAUNCHER: 0}
        return {WORKER: workers, LAUNCHER: index == self.board.launcher and workers < site.workers}

    def _message(self, role: RoleName, answer: Answer) -> str:
        placed = self.board.workers.total()
        pod = "the launcher" if role is LAUNCHER else "a worker"
        if role is WORKER and placed:
            pod = f"more than {counted(placed, 'worker')}"
        return f"{'in some orders, ' * (answer is Answer.SOMETIMES)}the nodes cannot take {pod}"

    def _stops(
        self, needs: Needs, node: Node, free: Amounts, ours: Mapping[RoleName, int]
    ) -> Iterator[_Stop]:
        member, offered = needs.member, node.status.allocatable
        if absent := [name for name in needs.room if not offered.get(name)]:
            obstacle = Obstacle(f"no {', no '.join(absent)}", member.resource_path(absent[0]))
            yield _Stop(obstacle, is_foreign=True)
        yield from map(_Stop, needs.obstacles(node))
        present = [self.needs[role] for role, pods in ours.items() if pods]
        taken = [*self.scene.ports.get(node.name, ()), *(p for each in present for p in each.ports)]
        if port := needs.clash(taken):
            yield _Stop(Obstacle(f"host port {port.host_port} is taken", member.path("containers")))
        guests = " and ".join(_GUESTS[role] for role, pods in ours.items() if pods)
        beside = f"beside the job's {guests}, " if guests else ""
        short = tuple(n for n, a in needs.room.items() if offered.get(n) and free[n] < a)
        if short:
            is_size = member.role is WORKER and ours[WORKER] and not ours[LAUNCHER]
            at = self.job.workers_at if is_size else member.resource_path(short[0])
            yield _Stop(Obstacle(beside, at), short)
        if not self._has_devices(member.role, node, ours):
            left = self.claims.free_on(member.role, node.name)
            text = f"{beside}needs {self.claims.wanted(member.role)}, of {left} for the whole job"
            text = text if left else f"no free device for {self.claims.wanted(member.role)}"
            yield _Stop(Obstacle(text, member.path("resourceClaims")))
        for rule in self.board.binding[member.role]:
            if not rule.allows(node):
                keys = rule.keys if isinstance(rule, Spread | Together) else ()
                missing = [key for key in keys if domain(node, key) is None]
                text = f"no label {missing[0]}" if missing else rule.obstacle.text
                yield _Stop(rule.obstacle._replace(text=text))

    def _has_devices(self, role: RoleName, node: Node, ours: Mapping[RoleName, int]) -> bool:
        workers, with_launcher = ours[WORKER] + (role is WORKER), role is LAUNCHER or ours[LAUNCHER]
        return (
            self.claims.workers_on(node.name, workers, with_launcher=bool(with_launcher)) == workers
        )

    def _line(self, role: RoleName, stop: _Stop, nodes: list[tuple[Node, Amounts]]) -> str:
        text, room = stop.obstacle.text, self.needs[role].room
        amounts = []
        for name in stop.short:
            left = {max(free[name], 0) for _, free in nodes}
            needed, most = shown(name, room[name]), shown(name, max(left))
            there = f"{'at most ' * (len(left) > 1)}{most} free"
            if needed == most:  # They differ by less than is shown.
                there = f"{shown(name, room[name] - max(left))} more than is free"
            amounts.append(f"needs {needed} {name}, {there}")
        names = some_of([node.name for node, _ in nodes])
        return f"{counted(len(nodes), 'node')} ({names}): {text}{'; '.join(amounts)}"


def _near_misses(needs: Needs, nodes: Sequence[Node]) -> Iterator[str]:
    """Say what the nodes have instead of a resource or a label that none of them has."""
    offered = {name for node in nodes for name, amount in node.status.allocatable.items() if amount}
    if absent := sorted(needs.room.keys() - offered):
        others = sorted(offered - {*needs.room, *STANDARD, "pods"}, key=_unlike(absent[0]))
        if others:
            yield f"no node has {some_of(absent)}; there is {some_of(others)}"
    for key, value in needs.member.spec.node_selector.items():
        values = {node.metadata.labels[key] for node in nodes if key in node.metadata.labels}
        if values and value not in values:
            yield f"the nodes' values of {key} are {some_of(sorted(values, key=_unlike(value)))}"


def _unlike(wanted: str) -> Callable[[str], tuple[float, str]]:
    return lambda name: (-SequenceMatcher(None, wanted, name).ratio(), name)


def _laggard(spread: Spread) -> str:
    """Say what holds a spread's minimum down. That is often a node that the pod cannot use."""
    key, counts = spread.keys[0], spread.counts
    if len(counts) < spread.min_domains:
        return f"minDomains is {spread.min_domains}, and {key} has {counted(len(counts), 'value')}"
    least = spread.least_of(counts)
    fewest = some_of([str(value) for value, count in counts.items() if count == least])
    return f"the skew is measured from {counted(least, 'pod')} in {fewest}"
