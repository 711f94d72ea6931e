"""What a job's pods claim, and for how many of them a node has the devices."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

from mpikit.fitting.applicant import Applicant, Member
from mpikit.fitting.objects.devices import (
    ClaimSpec,
    DeviceClass,
    ResourceClaim,
    ResourceClaimTemplate,
    ResourceSlice,
)
from mpikit.fitting.objects.meta import Metadata, NodeSelector, Stored
from mpikit.fitting.scene import Scene
from mpikit.fitting.scheduling.expressions import UndecidableError
from mpikit.fitting.scheduling.supply import Request, Supply, allocate, devices_of
from mpikit.fitting.trial import Trial
from mpikit.model.job import RoleName


class _AbsentError(Exception):
    pass


class Claims:
    def __init__(self, job: Applicant, scene: Scene, trial: Trial) -> None:
        self._scene = scene
        self._own: dict[RoleName, list[Request]] = defaultdict(list)
        self._shared: dict[str, list[Request]] = {}
        self.sharers: dict[str, set[RoleName]] = defaultdict(set)
        """By each claim that has no devices yet, and will pull its users onto one node."""
        self.pins: dict[RoleName, list[NodeSelector]] = defaultdict(list)
        """Where the claims are that have their devices."""
        self.stuck: set[RoleName] = set()
        for member in (each for each in job.members if each.pods and each.spec.resource_claims):
            if why := scene.unseen(ResourceClaim):
                trial.not_checked.append(f"the devices that other pods hold: {why}")
            try:
                self._read(member)
                self._refuse_overlaps()
            except UndecidableError as error:
                trial.blur(f"the {member} claims devices: {error}", member.path("resourceClaims"))
            except _AbsentError as error:
                trial.refuse(f"the {member} waits for {error}", member.path("resourceClaims"))
                self.stuck.add(member.role)

    def workers_on(self, node: str, most: int, *, with_launcher: bool) -> int:
        """Return -1 if not even the launcher can have its devices."""
        if not (self._own or self._shared):
            return most
        had = self._names(RoleName.LAUNCHER) if with_launcher else set()
        first = self._own[RoleName.LAUNCHER] + self._requests_of(had) if with_launcher else []
        taken = allocate(first, node, self._supply.taken)
        if taken is None:
            return -1
        taken = allocate(self._requests_of(self._names(RoleName.WORKER) - had), node, taken)
        for count in range(most):
            taken = None if taken is None else allocate(self._own[RoleName.WORKER], node, taken)
            if taken is None:
                return count
        return most

    def wanted(self, role: RoleName) -> str:
        return ", and ".join(
            " or ".join(f"{'all' if w.takes_all else w.count} {w.device_class_name}" for w, _ in r)
            for r in self._all_requests(role)
        )

    def free_on(self, role: RoleName, node: str) -> int:
        """Count the devices that a role wants, and that other work leaves free."""
        alternatives = (
            alternative for request in self._all_requests(role) for alternative in request
        )
        return len(
            {each for alternative in alternatives for each in alternative.on(node)}
            - self._supply.taken
        )

    def held(self, role: RoleName) -> Iterator[tuple[Metadata, int]]:
        """Yield the other claims, each with how many of the devices that a role wants it has."""
        alternatives = (
            alternative for request in self._all_requests(role) for alternative in request
        )
        wanted = {
            each
            for alternative in alternatives
            for on in alternative.candidates.values()
            for each in on
        }
        for claim in self._scene.claims:
            yield claim.metadata, len(wanted.intersection(devices_of(claim)))

    @property
    def gpus_per_worker(self) -> int:
        return sum(
            min(map(len, candidates.values()), default=0) if wish.takes_all else wish.count
            for wish, candidates in (request[-1] for request in self._own.get(RoleName.WORKER, ()))
            if wish.device_class_name.startswith("gpu.")
        )

    @cached_property
    def _supply(self) -> Supply:
        return Supply(self._scene)

    def _all_requests(self, role: RoleName) -> list[Request]:
        return self._own.get(role, []) + self._requests_of(self._names(role))

    def _names(self, role: RoleName) -> set[str]:
        return {name for name, roles in self.sharers.items() if role in roles}

    def _requests_of(self, shared: set[str]) -> list[Request]:
        return [request for name in sorted(shared) for request in self._shared[name]]

    def _read(self, member: Member) -> None:
        snapshot, namespace = self._scene.snapshot, self._scene.namespace
        for kind in (DeviceClass, ResourceSlice):
            if why := self._scene.unseen(kind):
                raise UndecidableError(why)
        for reference in member.spec.resource_claims:
            if name := reference.resource_claim_template_name:
                template = self._scene.claim_template(name)
                if template is None:
                    raise self._absence(ResourceClaimTemplate, name)
                self._own[member.role] += self._requests(template.spec.spec)
                continue
            claim = snapshot.get(ResourceClaim, reference.resource_claim_name, namespace)
            if claim is None:
                raise self._absence(ResourceClaim, reference.resource_claim_name)
            if claim.status.allocation and claim in self._scene.claims:
                self.pins[member.role] += filter(None, [claim.status.allocation.node_selector])
            else:
                self._shared[claim.name] = self._requests(claim.spec)
                self.sharers[claim.name].add(member.role)

    def _requests(self, claim: ClaimSpec) -> list[Request]:
        if claim.devices.constraints or not all(each.wishes for each in claim.devices.requests):
            raise UndecidableError("constraints, and claims in v1beta1, are not modelled")
        return [
            [
                self._supply.alternative(wish, self._class(wish.device_class_name))
                for wish in each.wishes
            ]
            for each in claim.devices.requests
        ]

    def _class(self, name: str) -> DeviceClass:
        found = self._scene.snapshot.get(DeviceClass, name)
        if found is None:
            raise self._absence(DeviceClass, name)
        return found

    def _absence(self, kind: type[Stored], name: str) -> Exception:
        if why := self._scene.hidden(kind, name):
            return UndecidableError(f"{kind.__name__} {name} is not to be seen: {why}")
        return _AbsentError(f"{kind.__name__} {name}, which does not exist")

    def _refuse_overlaps(self) -> None:
        """Counting is exact only while any one of a request's devices is as good as another."""
        groups = (*self._own.values(), *self._shared.values())
        alternatives = [
            alternative for requests in groups for request in requests for alternative in request
        ]
        for one, other in combinations(alternatives, 2):
            for node, devices in one.candidates.items():
                if devices & other.on(node) and devices != other.on(node):
                    raise UndecidableError(
                        "requests that compete for some devices are not modelled"
                    )
