"""Resource names, and what a container asks for."""

from mpikit.model.fields import Object
from mpikit.model.quantity import Quantity

GPU = "nvidia.com/gpu"
HUGEPAGES = "hugepages-"

_ACCELERATORS = ("gpu", "gaudi", "neuron", "tpu", "npu", "ipu", "ascend", "mig-", "i915")


def is_extended(name: str) -> bool:
    """Tell whether Kubernetes hands a resource out in whole units, and never overcommits it."""
    return "/" in name and "kubernetes.io/" not in name and not name.startswith("requests.")


def is_hugepages(name: str) -> bool:
    return name.startswith(HUGEPAGES) and "/" not in name


def is_exclusive(name: str) -> bool:
    """Tell whether a resource is never overcommitted, so that its request equals its limit."""
    return is_extended(name) or is_hugepages(name)


def is_accelerator(name: str) -> bool:
    """Tell a device that ranks compute on from one, such as a network adapter, that they share."""
    device = name.partition("/")[2].lower()
    is_slice = "mem" in device or "cores" in device  # Megabytes or percent of a shared GPU.
    return not is_slice and device.removeprefix("v").startswith(_ACCELERATORS)


def stated(container: Object, section: str) -> Object:
    """Return a container's `requests` or `limits`, as written."""
    return (container.get("resources") or {}).get(section) or {}


def amount(container: Object, section: str, name: str) -> Quantity | None:
    """Return one request or limit, or None where it is absent or cannot be known."""
    return Quantity.parse_or_none(stated(container, section).get(name))
