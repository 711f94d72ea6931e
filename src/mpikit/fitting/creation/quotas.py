"""ResourceQuotas: what a pod is charged, and how many pods there is quota for."""

from collections.abc import Iterable, Iterator

from mpikit.fitting.amounts import (
    ONE,
    Amounts,
    add,
    amounts_of,
    held_by,
    highest,
    limits_of,
    requests_of,
    shown,
)
from mpikit.fitting.applicant import Member
from mpikit.fitting.objects.core import QuotaScope, ResourceQuota
from mpikit.fitting.objects.devices import ClaimSpec, ResourceClaim
from mpikit.fitting.objects.meta import Requirement
from mpikit.fitting.objects.pods import Occupancy, Pod
from mpikit.fitting.scene import Scene
from mpikit.fitting.trial import AskForLess, Trial, holders
from mpikit.model.admission import STANDARD
from mpikit.model.fields import FieldPath
from mpikit.model.resources import is_hugepages
from mpikit.model.wording import counted

_MUST_BE_STATED = ("cpu", "memory")
_MOST_DEVICES = 32
"""What a claim for all of a node's devices is charged."""


class Quotas:
    """The namespace's quotas, as they fill up with the job's objects."""

    def __init__(self, scene: Scene, trial: Trial, *, is_submitted: bool) -> None:
        self._scene, self._trial, self._is_submitted = scene, trial, is_submitted
        self._quotas = scene.snapshot.within(ResourceQuota, scene.namespace)
        self._by_others = {quota.name: self._used(quota) for quota in self._quotas}
        self._by_job: dict[str, Amounts] = {quota.name: {} for quota in self._quotas}

    def admit_objects(self, *plurals: str) -> bool:
        """A job that was submitted may have its objects, and then they are counted already."""
        for quota in self._quotas:
            for name in (name for each in plurals for name in (each, f"count/{each}")):
                if quota.scopes or name not in quota.spec.hard or self._left(quota, name) >= ONE:
                    continue
                message = f"the job needs one more of {name}, but {self._state(quota, name)}"
                if not (self._is_submitted and quota.spec.hard[name]):
                    self._trial.refuse(message, ("metadata", "name"))
                    return False
                if not self._scene.own_pods:
                    self._trial.doubt(f"unless it has its own already, {message}", ("metadata",))
        return True

    def admit_pods(self, member: Member, size_at: FieldPath) -> int:
        """Charge as many of a role's pods as there is quota for, and return their number."""
        charges = {quota.name: self._charge(quota, member) for quota in self._quotas}
        for quota in self._quotas:
            if _covers(quota, member.spec) and self._lacks_values(quota, member):
                return 0
        bounds = [
            (max(self._left(quota, name), 0) // amount, quota, name)
            for quota in self._quotas
            for name, amount in charges[quota.name].items()
            if amount and name in quota.spec.hard
        ]
        accepted = min([member.pods, *(most for most, _, _ in bounds)])
        for most, quota, name in bounds:
            if most < member.pods:
                self._refuse(member, most, quota, name, size_at)
        for quota in self._quotas:
            add(self._by_job[quota.name], charges[quota.name], accepted)
        return accepted

    def _refuse(
        self, member: Member, most: int, quota: ResourceQuota, name: str, size_at: FieldPath
    ) -> None:
        resource = name.removeprefix("requests.").removeprefix("limits.")
        why = self._is_submitted and self._by_others[quota.name] and self._scene.unseen(Pod)
        if why:
            self._trial.hope(f"its own pods may be what uses the quota: {why}", size_at)
        needed = shown(resource, self._charge(quota, member)[name] * member.pods)
        who = f"{counted(member.pods, str(member))} need"
        who = who if member.pods > 1 else f"the {member} needs"
        held = [(pod.metadata, _of_pod(quota, pod).get(name, 0)) for pod in self._scene.neighbours]
        self._trial.refuse(
            f"{who} {needed} {name}, but {self._state(quota, name)}",
            size_at if most else member.resource_path(resource),
            holders(resource, held),
            [AskForLess(member.role, resource)],
        )

    def _lacks_values(self, quota: ResourceQuota, member: Member) -> bool:
        own = member.spec.resources
        if own and (own.requests or own.limits):
            return False
        for name in quota.spec.hard:
            section, _, resource = name.rpartition(".")
            for index, each in enumerate(member.spec.all_containers):
                stated = each.resources.limits if section == "limits" else each.resources.requests
                if resource in _MUST_BE_STATED and "/" not in name and resource not in stated:
                    message = (
                        f"the API server refuses the {member}: ResourceQuota {quota.name} caps "
                        f"{name}, so container {each.name} must state it"
                    )
                    at = member.path(*member.container_path(index), "resources")
                    self._trial.refuse(message, at)
                    return True
        return False

    def _left(self, quota: ResourceQuota, name: str) -> int:
        used = (each[quota.name].get(name, 0) for each in (self._by_others, self._by_job))
        return quota.spec.hard[name].millis - sum(used)

    def _state(self, quota: ResourceQuota, name: str) -> str:
        uses = [
            f"{who} {shown(name, amount)}"
            for who, used in (
                ("other work uses", self._by_others),
                ("the workers use", self._by_job),
            )
            if (amount := used[quota.name].get(name, 0)) > 0
        ]
        of_which = f", of which {' and '.join(uses)}" if uses else ""
        return f"ResourceQuota {quota.name} allows {quota.spec.hard[name]}{of_which}"

    def _charge(self, quota: ResourceQuota, member: Member) -> Amounts:
        scene, spec = self._scene, member.spec
        charge = _of_spec(spec, requests_of(spec)) if _covers(quota, spec) else {}
        names = (claim.resource_claim_template_name for claim in spec.resource_claims)
        templates = map(scene.claim_template, names)
        return add(charge, _of_claims(quota, (each.spec.spec for each in templates if each)))

    def _used(self, quota: ResourceQuota) -> Amounts:
        """Go by the quota's status. One from Git has none, and an emptied cluster outdates it."""
        scene = self._scene
        claims = scene.snapshot.within(ResourceClaim, scene.namespace)
        kept = set(map(id, scene.claims))
        if scene.is_emptied or not quota.status.used:
            used, pods, sign = {}, scene.neighbours, 1
            claims = [each for each in claims if id(each) in kept]
        else:
            used, pods, sign = amounts_of(quota.status.used), scene.own_pods, -1
            own = {pod.name for pod in pods}
            claims = [c for c in claims if any(o.name in own for o in c.metadata.owner_references)]
        for pod in pods:
            add(used, _of_pod(quota, pod), sign)
        add(used, _of_claims(quota, (claim.spec for claim in claims)), sign)
        return {name: max(amount, 0) for name, amount in used.items()}


def _of_pod(quota: ResourceQuota, pod: Pod) -> Amounts:
    if not _covers(quota, pod.spec):
        return {}
    return {"count/pods": ONE} if pod.has_ended else _of_spec(pod.spec, held_by(pod))


def _of_spec(spec: Occupancy, requests: Amounts) -> Amounts:
    charge = {"pods": ONE, "count/pods": ONE}
    for name, amount in requests.items():
        charge[f"requests.{name}"] = amount
        if name in STANDARD or is_hugepages(name):
            charge[name] = amount
    return charge | {f"limits.{n}": each for n, each in limits_of(spec).items() if n in STANDARD}


def _of_claims(quota: ResourceQuota, claims: Iterable[ClaimSpec]) -> Amounts:
    charge: Amounts = {}
    for claim in () if quota.scopes else claims:
        add(charge, {"count/resourceclaims.resource.k8s.io": ONE})
        for request in claim.devices.requests:
            options = (
                {
                    f"{wish.device_class_name}.deviceclass.resource.k8s.io/devices": (
                        _MOST_DEVICES if wish.takes_all else wish.count
                    )
                }
                for wish in request.wishes
            )
            add(charge, highest(options), ONE)
    return charge


def _covers(quota: ResourceQuota, spec: Occupancy) -> bool:
    return all(_is_in_scope(scope, spec) for scope in quota.scopes)


def _is_in_scope(scope: QuotaScope, spec: Occupancy) -> bool:
    match scope.scope_name:
        case "Terminating" | "NotTerminating" as name:
            return (spec.active_deadline_seconds is not None) == (name == "Terminating")
        case "BestEffort" | "NotBestEffort" as name:
            return any(_guarantees(spec)) == (name == "NotBestEffort")
        case "PriorityClass":
            labels = {"class": spec.priority_class_name} if spec.priority_class_name else {}
            return Requirement("class", scope.operator, scope.values).matches(labels)
        case "CrossNamespacePodAffinity" if spec.affinity:
            return any(
                term.namespaces or term.namespace_selector
                for each in (spec.affinity.pod_affinity, spec.affinity.pod_anti_affinity)
                for term in (*each.required, *(p.pod_affinity_term for p in each.preferred))
            )
    return False


def _guarantees(spec: Occupancy) -> Iterator[bool]:
    for each in filter(None, (spec.resources, *(c.resources for c in spec.all_containers))):
        for stated in (each.requests, each.limits):
            yield any(stated.get(name) for name in _MUST_BE_STATED)
