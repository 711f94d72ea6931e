"""From affinity terms and spread constraints, the job's and other pods', to rules."""

from collections import Counter
from collections.abc import Iterator, Mapping

from mpikit.fitting.applicant import Applicant, Member
from mpikit.fitting.objects.core import Namespace, Node
from mpikit.fitting.objects.pods import PodTerm, SpreadConstraint, untolerated
from mpikit.fitting.scene import NAME_LABEL, Scene
from mpikit.fitting.scheduling.filters import Needs, Obstacle
from mpikit.fitting.scheduling.rules import NODE_ITSELF, Apart, Rule, Spread, Together, domain
from mpikit.fitting.selection import PodSelection, narrowed, selection_of
from mpikit.fitting.trial import Trial
from mpikit.model.job import RoleName
from mpikit.model.wording import some_of
from mpikit.pods.names import INDEX_LABEL

_NOBODY: frozenset[RoleName] = frozenset()


class NeighbourRules:
    def __init__(self, job: Applicant, scene: Scene, trial: Trial) -> None:
        self._job, self._scene, self._trial = job, scene, trial

    def rules(self, needs: Needs, sharers: Mapping[str, set[RoleName]]) -> Iterator[Rule]:
        """Yield a role's rules, and those that its anti-affinity puts on the other role."""
        member = needs.member
        yield from self._spreads(needs)
        if affinity := member.spec.affinity:
            yield from self._attraction(member, affinity.pod_affinity.required)
            yield from self._repulsions(member, affinity.pod_anti_affinity.required)
        yield from self._repulsions_by_others(member)
        if key := member.together_by:
            at = (*member.at, "metadata", "annotations")
            obstacle = Obstacle(f"not in the one {key} that the pods must share", at)
            yield Together(member.role, frozenset([member.role]), (key,), obstacle, set())
        for name, roles in sharers.items():
            if member.role in roles:
                text = f"ResourceClaim {name} is shared, and goes to another node"
                obstacle = Obstacle(text, member.path("resourceClaims"))
                yield Together(member.role, frozenset(roles), (NODE_ITSELF,), obstacle, set())

    def _attraction(self, member: Member, terms: tuple[PodTerm, ...]) -> Iterator[Together]:
        """Only a pod that matches all the terms counts for any of them."""
        if not terms:
            return
        first, *others = selections = [self._selection(member, term) for term in terms]
        keys = tuple(dict.fromkeys(term.topology_key for term in terms))
        text = f"the pod affinity finds no pod to join in the same {' and '.join(keys)}"
        watched = frozenset.intersection(*map(self._watched, selections))
        obstacle = Obstacle(text, member.path("affinity", "podAffinity"))
        rule = Together(member.role, watched, keys, obstacle, set())
        for pod, node, _ in self._scene.selected(first):
            metadata = pod.metadata
            if all(self._scene.selects(s, metadata.labels, metadata.namespace) for s in others):
                rule.note(node)
        yield rule

    def _repulsions(self, member: Member, terms: tuple[PodTerm, ...]) -> Iterator[Apart]:
        at = member.path("affinity", "podAntiAffinity")
        for term in terms:
            selection, key = self._selection(member, term), term.topology_key
            watched = self._watched(selection)
            taken = {domain(each.node, key) for each in self._scene.selected(selection)}
            text = f"the {member}'s anti-affinity rules out this {key}"
            yield Apart(member.role, watched, (key,), Obstacle(text, at), taken)
            for other in watched - {member.role}:
                yield Apart(other, frozenset([member.role]), (key,), Obstacle(text, at), set())

    def _repulsions_by_others(self, member: Member) -> Iterator[Apart]:
        for key, repellers in self._scene.repellers(member.labels).items():
            names = some_of([f"{pod.metadata.namespace}/{pod.name}" for pod, _, _ in repellers])
            obstacle = Obstacle(f"the anti-affinity of {names} rules out this {key}", member.at)
            taken = {domain(node, key) for _, node, _ in repellers}
            yield Apart(member.role, _NOBODY, (key,), obstacle, taken)

    def _spreads(self, needs: Needs) -> Iterator[Spread]:
        member, scene = needs.member, self._scene
        stated = member.spec.topology_spread_constraints
        binding = [each for each in stated if each.when_unsatisfiable == "DoNotSchedule"]
        keys = {each.topology_key for each in binding}
        for each in binding:
            key = each.topology_key
            labelled = (node for node in scene.nodes if keys <= node.metadata.labels.keys())
            nodes = {node.name: node for node in labelled if _is_counted(node, each, needs)}
            selector = narrowed(each.label_selector, member.labels, each.match_label_keys, "In")
            counting = selector if selector and selector.keys else None  # An empty one counts none.
            selection = self._checked(member, PodSelection(counting, (scene.namespace,)))
            at = member.path("topologySpreadConstraints", stated.index(each))
            text = f"the spread over {key} would have a skew above {each.max_skew}"
            rule = Spread(
                member.role,
                self._watched(selection),
                (key,),
                Obstacle(text, at),
                each.max_skew,
                each.min_domains,
                frozenset(nodes),
                Counter({domain(node, key): 0 for node in nodes.values()}),
            )
            for pod, node, _ in scene.selected(selection):
                if not pod.metadata.deletion_timestamp:
                    rule.note(node)
            yield rule

    def _selection(self, member: Member, term: PodTerm) -> PodSelection:
        return self._checked(member, selection_of(term, member.labels, self._scene.namespace))

    def _checked(self, member: Member, selection: PodSelection) -> PodSelection:
        selector, _, by_label = selection
        if selector and INDEX_LABEL in selector.keys:
            self._trial.blur(f"a selector on {INDEX_LABEL} is not modelled", member.path())
        if by_label and by_label.keys - {NAME_LABEL} and (why := self._scene.unseen(Namespace)):
            message = f"a term selects namespaces by label, and {why}"
            self._trial.blur(message, member.path("affinity"))
        return selection

    def _watched(self, selection: PodSelection) -> frozenset[RoleName]:
        scene, members = self._scene, self._job.members
        return frozenset(
            m.role for m in members if scene.selects(selection, m.labels, scene.namespace)
        )


def _is_counted(node: Node, constraint: SpreadConstraint, needs: Needs) -> bool:
    if constraint.node_affinity_policy == "Honor" and any(needs.mismatches(node)):
        return False
    honours_taints = constraint.node_taints_policy == "Honor"
    return not (honours_taints and untolerated(node.spec.taints, needs.member.spec.tolerations))
