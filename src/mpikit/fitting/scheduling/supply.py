"""The devices that each node offers to claims, and handing them out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from mpikit.fitting.objects.devices import Device, DeviceClass, ResourceClaim, ResourceSlice, Wish
from mpikit.fitting.scene import Scene
from mpikit.fitting.scheduling.expressions import Matcher, UndecidableError

DeviceId: TypeAlias = tuple[str, str, str]
"""Its driver, its pool and its name."""


class Alternative(NamedTuple):
    """One way to meet a request."""

    wish: Wish
    candidates: dict[str, frozenset[DeviceId]]
    """By node, whether they are free or not."""

    def on(self, node: str) -> frozenset[DeviceId]:
        return self.candidates.get(node, frozenset())


Request: TypeAlias = Sequence[Alternative]


class Supply:
    def __init__(self, scene: Scene) -> None:
        pools = defaultdict(list)
        for each in scene.snapshot.all(ResourceSlice):
            pools[each.spec.driver, each.spec.pool.name].append(each.spec)
        self._devices: list[tuple[str, DeviceId, Device, bool]] = []
        for pool, slices in pools.items():
            newest = max(each.pool.generation for each in slices)
            current = [each for each in slices if each.pool.generation == newest]
            self._devices += (
                (s.node_name, (*pool, d.name), d, len(current) == s.pool.resource_slice_count)
                for s in current
                for d in s.devices
            )
        self.taken = frozenset(each for claim in scene.claims for each in devices_of(claim))

    def alternative(self, wish: Wish, of_class: DeviceClass) -> Alternative:
        """Raises `UndecidableError`."""
        if wish.admin_access or wish.capacity:
            raise UndecidableError("adminAccess and requests for capacity are not modelled")
        matcher = Matcher((*of_class.spec.selectors, *wish.selectors))
        candidates = defaultdict(set)
        for node, identity, device, is_pool_whole in self._devices:
            if not matcher.matches(identity[0], device):
                continue
            if not is_pool_whole:
                raise UndecidableError(f"pool {identity[1]} has not as many slices as it states")
            if not (node and device.is_plain):
                name = "/".join(identity)
                raise UndecidableError(f"{name} is tainted, shared or on no one node")
            candidates[node].add(identity)
        return Alternative(wish, {node: frozenset(found) for node, found in candidates.items()})


def devices_of(claim: ResourceClaim) -> list[DeviceId]:
    results = claim.status.allocation.devices.results if claim.status.allocation else ()
    return [(each.driver, each.pool, each.device) for each in results if not each.admin_access]


def allocate(
    requests: Sequence[Request], node: str, taken: frozenset[DeviceId]
) -> frozenset[DeviceId] | None:
    """Return what is taken once the requests are met too, or None if they cannot be."""
    if not requests:
        return taken
    for alternative in requests[0]:
        free = sorted(alternative.on(node) - taken)
        needed = len(alternative.on(node)) if alternative.wish.takes_all else alternative.wish.count
        if 0 < needed <= len(free):
            after = allocate(requests[1:], node, taken.union(free[:needed]))
            if after is not None:
                return after
    return None
