"""Dynamic resource allocation: `resource.k8s.io` in v1, which v1beta2 equals."""

from collections.abc import Mapping

from msgspec import field

from mpikit.fitting.objects.meta import Metadata, NodeSelector, Record, Stored
from mpikit.fitting.objects.pods import Taint


class Unmodelled(Record):
    """Only its presence is kept, so that a verdict can own up to it."""


class Cel(Record):
    expression: str


class DeviceSelector(Record):
    cel: Cel


class DeviceClassSpec(Record):
    selectors: tuple[DeviceSelector, ...] = ()
    extended_resource_name: str = ""


class DeviceClass(Stored):
    spec: DeviceClassSpec = field(default_factory=DeviceClassSpec)


class Attribute(Record):
    text: str | None = field(name="string", default=None)
    number: int | None = field(name="int", default=None)
    flag: bool | None = field(name="bool", default=None)

    @property
    def value(self) -> str | int | None:
        return next((v for v in (self.text, self.number, self.flag) if v is not None), None)


class Device(Record):
    name: str
    attributes: Mapping[str, Attribute] = {}
    taints: tuple[Taint, ...] = ()
    consumes_counters: tuple[Unmodelled, ...] = ()
    allow_multiple_allocations: bool = False
    basic: Unmodelled | None = None
    """Where v1beta1 has all of the above."""

    @property
    def is_plain(self) -> bool:
        is_shared = self.consumes_counters or self.allow_multiple_allocations
        return not (self.taints or is_shared or self.basic)


class Pool(Record):
    name: str
    generation: int = 0
    resource_slice_count: int = 1


class SliceSpec(Record):
    driver: str
    pool: Pool
    node_name: str = ""
    devices: tuple[Device, ...] = ()


class ResourceSlice(Stored):
    spec: SliceSpec


class Wish(Record):
    device_class_name: str
    selectors: tuple[DeviceSelector, ...] = ()
    allocation_mode: str = "ExactCount"
    count: int = 1
    admin_access: bool = False
    capacity: Unmodelled | None = None

    @property
    def takes_all(self) -> bool:
        return self.allocation_mode == "All"


class DeviceRequest(Record):
    exactly: Wish | None = None
    first_available: tuple[Wish, ...] = ()

    @property
    def wishes(self) -> tuple[Wish, ...]:
        """In order of preference. One is granted."""
        return (self.exactly,) if self.exactly else self.first_available


class DeviceClaim(Record):
    requests: tuple[DeviceRequest, ...] = ()
    constraints: tuple[Unmodelled, ...] = ()


class ClaimSpec(Record):
    devices: DeviceClaim = field(default_factory=DeviceClaim)


class Allocated(Record):
    driver: str
    pool: str
    device: str
    admin_access: bool = False


class AllocatedDevices(Record):
    results: tuple[Allocated, ...] = ()


class Allocation(Record):
    devices: AllocatedDevices = field(default_factory=AllocatedDevices)
    node_selector: NodeSelector | None = None


class Consumer(Record):
    name: str


class ClaimStatus(Record):
    allocation: Allocation | None = None
    reserved_for: tuple[Consumer, ...] = ()


class ResourceClaim(Stored):
    spec: ClaimSpec = field(default_factory=ClaimSpec)
    status: ClaimStatus = field(default_factory=ClaimStatus)


class TemplateSpec(Record):
    spec: ClaimSpec = field(default_factory=ClaimSpec)


class ResourceClaimTemplate(Stored):
    spec: TemplateSpec = field(default_factory=TemplateSpec)


class Channel(Record):
    resource_claim_template: Metadata


class DomainSpec(Record):
    channel: Channel


class ComputeDomain(Stored):
    """NVIDIA's, for NVLink across nodes."""

    spec: DomainSpec

    @property
    def template(self) -> ResourceClaimTemplate:
        request = DeviceRequest(Wish("compute-domain-default-channel.nvidia.com"))
        spec = TemplateSpec(ClaimSpec(DeviceClaim((request,))))
        return ResourceClaimTemplate(self.spec.channel.resource_claim_template, spec)
