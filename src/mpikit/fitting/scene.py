"""The cluster as one job finds it: as it is now, or after other work has left."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from mpikit.fitting.amounts import Amounts, add, amounts_of
from mpikit.fitting.applicant import Applicant
from mpikit.fitting.objects import KINDS
from mpikit.fitting.objects.core import Namespace, Node, PriorityClass
from mpikit.fitting.objects.devices import ComputeDomain, ResourceClaim, ResourceClaimTemplate
from mpikit.fitting.objects.meta import Labels, Metadata, Stored
from mpikit.fitting.objects.pods import Pod, PodSpec, Port
from mpikit.fitting.selection import PodSelection, selection_of
from mpikit.fitting.snapshot import Snapshot, Tenant

NAME_LABEL = "kubernetes.io/metadata.name"

_BUILT_IN = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}


class Scene:
    """What the job itself already has in the cluster is left out."""

    def __init__(
        self,
        snapshot: Snapshot,
        job: Applicant,
        stays: Callable[[Pod], bool] = lambda _: True,
        *,
        is_emptied: bool = False,
    ) -> None:
        """In a scene that `is_emptied`, the queues and the quotas are free too."""
        self.snapshot = snapshot
        self.namespace = job.namespace
        self.is_emptied = is_emptied
        self._job = job
        self._stays = stays
        self._selected: dict[str, list[Tenant]] = {}
        self._repellers: dict[str, dict[str, list[Tenant]]] = {}

    @cached_property
    def nodes(self) -> list[Node]:
        return self.snapshot.all(Node)

    @cached_property
    def own_pods(self) -> list[Pod]:
        return [pod for pod in self.snapshot.all(Pod) if self._job.owns(pod.metadata)]

    @cached_property
    def neighbours(self) -> list[Pod]:
        """The other pods of the job's namespace, with or without a node."""
        return list(filter(self._is_present, self.snapshot.within(Pod, self.namespace)))

    @cached_property
    def tenants(self) -> list[Tenant]:
        """A pod that waits for its victims to leave holds their room against its equals."""
        ours = self.priority_class(self._job.members[-1].spec)
        priority = ours.value if ours else 0
        return [
            each
            for each in self.snapshot.tenants
            if self._is_present(each.pod)
            and (each.pod.spec.node_name or each.pod.spec.priority >= priority)
        ]

    @cached_property
    def free(self) -> dict[str, Amounts]:
        free = {node.name: amounts_of(node.status.allocatable) for node in self.nodes}
        for tenant in self.tenants:
            add(free[tenant.node.name], tenant.room, -1)
        return free

    @cached_property
    def ports(self) -> dict[str, list[Port]]:
        ports: dict[str, list[Port]] = defaultdict(list)
        for tenant in self.tenants:
            ports[tenant.node.name].extend(tenant.pod.spec.host_ports())
        return ports

    @cached_property
    def claims(self) -> list[ResourceClaim]:
        """The claims that other work keeps."""
        return list(filter(self._is_kept, self.snapshot.all(ResourceClaim)))

    def hidden(self, kind: type[Stored], name: str = "") -> str:
        """Say why an object may exist though it is not among those of its kind, if it may."""
        if (kind.__name__, name) in self._job.companions:
            return "it comes with the job; give --cluster its manifest too"
        is_hidden = self.snapshot.hides(kind, self.namespace)
        return f"you may not list {KINDS[kind.__name__].plural}" if is_hidden else ""

    def unseen(self, kind: type[Stored], name: str = "") -> str:
        """As `hidden`, for a kind that a dump may well have left out."""
        is_known = self.snapshot.knows(kind, self.namespace)
        left_out = "" if is_known else f"the snapshot has no {KINDS[kind.__name__].plural}"
        return self.hidden(kind, name) or left_out

    def claim_template(self, name: str) -> ResourceClaimTemplate | None:
        """Manifests from Git lack the one that a ComputeDomain's controller will make."""
        domains = self.snapshot.within(ComputeDomain, self.namespace)
        made = (each.template for each in domains if each.template.name == name)
        return self.snapshot.get(ResourceClaimTemplate, name, self.namespace) or next(made, None)

    def selects(self, selection: PodSelection, labels: Labels, namespace: str) -> bool:
        selector, namespaces, by_label = selection
        if selector is None or not selector.matches(labels):
            return False
        return namespace in namespaces or (
            by_label is not None and by_label.matches(self.namespace_labels(namespace))
        )

    def selected(self, selection: PodSelection) -> list[Tenant]:
        key = repr(selection)
        if key not in self._selected:
            self._selected[key] = [
                each
                for each in self.tenants
                if self.selects(selection, each.pod.metadata.labels, each.pod.metadata.namespace)
            ]
        return self._selected[key]

    def repellers(self, labels: Labels) -> dict[str, list[Tenant]]:
        """Return the pods whose anti-affinity rules out a pod of the job, by topology key."""
        if repr(labels) not in self._repellers:
            found = self._repellers[repr(labels)] = defaultdict(list)
            for each in self.tenants:
                affinity, metadata = each.pod.spec.affinity, each.pod.metadata
                for term in affinity.pod_anti_affinity.required if affinity else ():
                    selection = selection_of(term, metadata.labels, metadata.namespace)
                    if self.selects(selection, labels, self.namespace):
                        found[term.topology_key].append(each)
        return self._repellers[repr(labels)]

    def namespace_labels(self, name: str) -> Labels:
        namespace = self.snapshot.get(Namespace, name)
        return {**(namespace.metadata.labels if namespace else {}), NAME_LABEL: name}

    def priority_class(self, spec: PodSpec) -> PriorityClass | None:
        """Return the class that a pod gets, or None if it names one that is not to be seen."""
        name = spec.priority_class_name
        if not name:
            defaults = (each for each in self.snapshot.all(PriorityClass) if each.global_default)
            return min(defaults, key=lambda each: each.value, default=PriorityClass(Metadata("")))
        if name in _BUILT_IN:
            return PriorityClass(Metadata(name), _BUILT_IN[name])
        return self.snapshot.get(PriorityClass, name)

    def _is_present(self, pod: Pod) -> bool:
        return self._stays(pod) and not self._job.owns(pod.metadata)

    def _is_kept(self, claim: ResourceClaim) -> bool:
        owners = (each.name for each in claim.metadata.owner_references if each.kind == "Pod")
        names = {*owners, *(each.name for each in claim.status.reserved_for)}
        users = [self.snapshot.get(Pod, name, claim.metadata.namespace) for name in names]
        if users and all(users):
            return any(map(self._is_present, filter(None, users)))
        return not self.is_emptied
