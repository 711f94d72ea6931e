"""Placing the pods that the API server has accepted."""

from collections.abc import Iterator, Mapping

from mpikit.fitting.amounts import ONE
from mpikit.fitting.applicant import Applicant, Member
from mpikit.fitting.objects.core import Node
from mpikit.fitting.objects.devices import DeviceClass
from mpikit.fitting.objects.meta import NodeSelector
from mpikit.fitting.objects.pods import Pod
from mpikit.fitting.scene import Scene
from mpikit.fitting.scheduling.board import LAUNCHER, WORKER, Board, Site, Terrain
from mpikit.fitting.scheduling.claims import Claims
from mpikit.fitting.scheduling.counting import Count
from mpikit.fitting.scheduling.explaining import Explainer
from mpikit.fitting.scheduling.filters import Needs, Obstacle, Pin
from mpikit.fitting.scheduling.neighbours import NeighbourRules
from mpikit.fitting.scheduling.orders import Ending, endings, one_ending
from mpikit.fitting.scheduling.volumes import volume_pins
from mpikit.fitting.trial import Answer, Reason, Tolerate, Trial
from mpikit.model.job import RoleName
from mpikit.model.resources import is_accelerator
from mpikit.model.wording import some_of

_KUEUE_GATES = "kueue.x-k8s.io/"


def schedule(job: Applicant, scene: Scene, trial: Trial, *, by_topology: bool) -> None:
    """`by_topology` says that Kueue picks the domain, and starts all the pods or none."""
    if not any(node.status.allocatable for node in scene.nodes):
        why = scene.unseen(Node) or "no Node offers any resources"
        trial.not_checked.append(f"the scheduler: {why}")
        trial.placed = 0 if not job.workers else None
        return
    trial.not_checked += _gaps(scene)
    members = [each for each in job.members if each.pods]
    for member in members:
        _note_unmodelled(member, scene, trial)
    claims = Claims(job, scene, trial)
    needs = {each.role: Needs(each, list(_pins(each, claims, scene, trial))) for each in members}
    start = _board(job, needs, claims, scene, trial)
    if trial.is_quick and not by_topology and not one_ending(start).is_complete:
        trial.refuse("a pod finds no node", ())
        return
    ending = endings(start)
    if by_topology and ending.success:
        ending = _in_best_domain(job, ending, needs, claims, scene, trial)
    board = ending.board
    trial.placed = 0 if by_topology and not board.is_complete else board.workers.total()
    if WORKER in needs:
        gpus = sum(amount for name, amount in needs[WORKER].room.items() if is_accelerator(name))
        trial.gpus_each = gpus // ONE + claims.gpus_per_worker
        trial.notes += _unguarded_ports(needs[WORKER], start)
    if (
        "Pod" in scene.snapshot.forbidden
        and not scene.is_emptied
        and ending.answer is not Answer.NO
    ):
        message = "the nodes have room unless it is held by pods that you may not list"
        trial.doubt(message, job.workers_at)
    if ending.answer is Answer.UNSURE:
        message = "its affinity and spread rules allow too many orders of placement to try them all"
        trial.doubt(message, job.workers_at)
    elif by_topology and ending.answer is Answer.SOMETIMES:
        trial.doubt("it rests on which nodes Kueue picks within the topology", job.workers_at)
    else:
        explainer = Explainer(job, scene, needs, claims, board)
        for role in filter(board.is_due, (WORKER, LAUNCHER)):
            if role not in claims.stuck:
                trial.add(reason := explainer.reason(role, ending.answer))
                trial.not_checked += _tolerations_added(reason, needs[role])


def _gaps(scene: Scene) -> Iterator[str]:
    snapshot = scene.snapshot
    if why := "you may not list them all" if "Pod" in snapshot.forbidden else scene.unseen(Pod):
        yield f"the room that other pods hold: {why}"
    if missing := snapshot.missing_nodes:
        yield f"nodes that pods are on, but that the snapshot lacks: {some_of(missing)}"


def _unguarded_ports(worker: Needs, start: Board) -> Iterator[str]:
    if worker.member.spec.host_network and max(Count(start).room.values(), default=0) > 1:
        yield (
            "two workers may share a node, and under hostNetwork its ports; "
            "declare a containerPort to keep them apart"
        )


def _tolerations_added(reason: Reason, needs: Needs) -> Iterator[str]:
    for remedy in reason.remedies:
        if isinstance(remedy, Tolerate) and remedy.taint.key in needs.room:
            yield (
                f"whether the API server adds a toleration of {remedy.taint.key} by itself, as "
                "with the ExtendedResourceToleration plugin; if it does, write one into the job"
            )


def _note_unmodelled(member: Member, scene: Scene, trial: Trial) -> None:
    spec = member.spec
    if spec.scheduler_name not in ("", "default-scheduler"):
        message = f"{spec.scheduler_name} places the {member}; only kube-scheduler is modelled"
        trial.blur(message, member.path("schedulerName"))
    if spec.node_name:
        trial.blur(
            f"the {member} names its node, and bypasses the scheduler", member.path("nodeName")
        )
    for gate in member.template["spec"].get("schedulingGates") or ():
        if not gate.get("name", "").startswith(_KUEUE_GATES):
            message = f"the {member} waits until something removes its gate {gate.get('name')}"
            trial.blur(message, member.path("schedulingGates"))
    for each in scene.snapshot.all(DeviceClass):
        name = each.spec.extended_resource_name
        if any(name in container.resources.limits for container in spec.all_containers):
            message = f"DeviceClass {each.name} may provide {name}, which is not modelled"
            trial.hope(message, member.resource_path(name))


def _pins(member: Member, claims: Claims, scene: Scene, trial: Trial) -> Iterator[Pin]:
    yield from volume_pins(member, scene, trial)
    obstacle = Obstacle("a shared ResourceClaim is on another node", member.path("resourceClaims"))
    nowhere = [NodeSelector()] if member.role in claims.stuck else []
    yield from (Pin(nodes, obstacle) for nodes in (*claims.pins[member.role], *nowhere))


def _board(
    job: Applicant, needs: Mapping[RoleName, Needs], claims: Claims, scene: Scene, trial: Trial
) -> Board:
    neighbours = NeighbourRules(job, scene, trial)
    rules = [rule for each in needs.values() for rule in neighbours.rules(each, claims.sharers)]
    sites = (_site(node, needs, claims, scene) for node in scene.nodes)
    usable = [site for site in sites if site.workers or site.beside_launcher >= 0]
    terrain = Terrain(usable, rules, scene.nodes, waits=job.waits_for_workers)
    return Board(terrain, rules, {WORKER: job.workers, LAUNCHER: job.launcher.pods})


def _site(node: Node, needs: Mapping[RoleName, Needs], claims: Claims, scene: Scene) -> Site:
    free, ports = scene.free[node.name], scene.ports.get(node.name, [])
    worker, launcher = needs.get(WORKER), needs.get(LAUNCHER)
    alone = min(worker.copies_on(node, free, ports), worker.member.pods) if worker else 0
    alone = claims.workers_on(node.name, alone, with_launcher=False)
    if not (launcher and launcher.copies_on(node, free, ports)):
        return Site(node, alone, -1)
    beside = worker.copies(launcher.after(free), launcher.ports) if worker and alone else 0
    return Site(node, alone, claims.workers_on(node.name, min(alone, beside), with_launcher=True))


def _in_best_domain(
    job: Applicant,
    ending: Ending,
    needs: Mapping[RoleName, Needs],
    claims: Claims,
    scene: Scene,
    trial: Trial,
) -> Ending:
    """Kueue looks for a domain with room, where the scheduler would take any."""
    if not (ending.success and job.worker and (key := job.worker.together_by) and job.workers):
        return ending
    node = ending.success.terrain.sites[min(ending.success.workers)].node
    confined = job.worker.confined({key: node.metadata.labels[key]}, ())
    pinned = Needs(confined, list(_pins(confined, claims, scene, trial)))
    return endings(_board(job, {**needs, WORKER: pinned}, claims, scene, trial))
