"""Values that are valid, and mean something else than their author did."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Fix, Move, Set
from mpikit.model.fields import FieldPath, Json, leaves
from mpikit.model.finding import Severity
from mpikit.model.job import Job
from mpikit.model.quantity import Quantity
from mpikit.model.spelling import closest

_SMALLEST_BYTES = 2**20
_MOST_CORES = 1000
_SUFFIXES = "kKMGTPEi"

_DEVICES = frozenset(
    {"nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi", "google.com/tpu", "gpu.intel.com/i915"}
    | {"vpc.amazonaws.com/efa", "aws.amazon.com/neuron", "aws.amazon.com/neuroncore"}
)
_OTHER_DEVICES = frozenset(
    {"nvidia.com/vgpu", "nvidia.com/pgpu", "nvidia.com/dpu", "nvidia.com/gds", "nvidia.com/ib"}
    | {"amd.com/npu", "amd.com/vgpu", "google.com/gpu", "vpc.amazonaws.com/eni"}
)
"""Real names that are a slip away from those above."""
_FORMER_NAMES = {
    "alpha.kubernetes.io/nvidia-gpu": "nvidia.com/gpu",
    "nvidia/gpu": "nvidia.com/gpu",
    "nvidia.io/gpu": "nvidia.com/gpu",
    "gpu/nvidia.com": "nvidia.com/gpu",
    "amd/gpu": "amd.com/gpu",
    "aws.amazon.com/efa": "vpc.amazonaws.com/efa",
}
_MODES_READ_AS_DECIMAL = frozenset({400, 440, 444, 500})
"""The usual modes that are valid as decimal numbers. Kubernetes refuses larger ones."""


@rule("implausible-quantity", Severity.ERROR)
def implausible_quantity(job: Job) -> Iterator[Problem]:
    """An amount has the wrong unit, or none.

    `512m` of memory is about half a byte, since `m` means thousandths, and `512` is 512
    bytes. No container starts within such a limit. `500M` of CPU is 500 million cores, which
    no node has.

    This is a warning for a request that is too small: the pod runs, with nothing reserved.
    """
    for at, name, value in _amounts(job):
        is_bytes = name in ("memory", "ephemeral-storage", "sizeLimit")
        quantity = Quantity.parse_or_none(value) if is_bytes or name == "cpu" else None
        if not quantity:
            continue
        units, text = quantity.units, str(value)
        if is_bytes and 0 < units < _SMALLEST_BYTES:
            is_fatal = name == "memory" and at[-2] == "limits"
            problem = _too_few_bytes(at, text, quantity)
            yield problem._replace(severity=None if is_fatal else Severity.WARNING)
        elif not is_bytes and units >= _MOST_CORES:
            is_fatal = at[-2] == "requests" and units > 100 * _MOST_CORES
            meant = text.rstrip(_SUFFIXES) + "m" if text.rstrip("Mi").isdigit() else None
            problem = _with_remedy(at, f"{text} is {units:,} cores", meant, "use cores, or m")
            yield problem._replace(severity=None if is_fatal else Severity.WARNING)


def _too_few_bytes(at: FieldPath, text: str, quantity: Quantity) -> Problem:
    advice = "add the unit that you mean, such as Mi or Gi"
    if text.endswith("m"):
        message = f"{text} is {quantity.millis / 1000:g} bytes, as m means thousandths"
        return _with_remedy(at, message, text[:-1] + "Mi", advice)
    if text[-1] in _SUFFIXES:
        advice = "use a larger unit, such as Mi or Gi"
    return _with_remedy(at, f"{text} is only {quantity.units} bytes", None, advice)


def _with_remedy(at: FieldPath, message: str, meant: str | None, advice: str) -> Problem:
    if meant is None:
        return Problem(at, message, advice)
    return Problem(at, message, f"write {meant}", fix=Fix((Set(at, meant),), safe=False))


@rule("misspelt-resource", Severity.WARNING)
def misspelt_resource(job: Job) -> Iterator[Problem]:
    """A resource's name is nearly that of a well-known device.

    Kubernetes takes any name with a slash for a device that some node may offer one day, so
    the pod stays Pending.
    """
    for at, name, _ in _amounts(job):
        if "/" in name and name not in _DEVICES and (meant := _meant_device(name)):
            yield Problem(
                at,
                f"no device plugin offers {name}",
                f"write {meant}",
                on_key=True,
                fix=Fix((Move(at, (*at[:-1], meant)),), safe=False)
                if not any(other == (*at[:-1], meant) for other, _, _ in _amounts(job))
                else None,
            )


def _meant_device(name: str) -> str | None:
    """Allow a slip in the vendor or in the device. One in both is more likely another product."""
    if name in _FORMER_NAMES or name in _OTHER_DEVICES:
        return _FORMER_NAMES.get(name)
    vendor, _, device = name.partition("/")
    for known in sorted(_DEVICES):
        known_vendor, _, known_device = known.partition("/")
        if vendor == known_vendor and closest(device, [known_device]):
            return known
        if (
            device == known_device
            and closest(vendor.partition(".")[0], [known_vendor.partition(".")[0]])
            and closest(vendor, [known_vendor])
        ):
            return known
    return None


def _amounts(job: Job) -> Iterator[tuple[FieldPath, str, Json]]:
    for role in job.roles:
        for at, container in (*role.containers(), ((*role.at, "spec"), role.pod)):
            resources = container.get("resources")
            for section in ("requests", "limits") if resources else ():
                for name, value in container["resources"].get(section, {}).items():
                    yield (*at, "resources", section, name), name, value
        for index, volume in enumerate(role.pod.get("volumes") or ()):
            if size := volume.get("emptyDir", {}).get("sizeLimit"):
                yield (
                    (*role.at, "spec", "volumes", index, "emptyDir", "sizeLimit"),
                    "sizeLimit",
                    size,
                )


@rule("decimal-file-mode", Severity.WARNING)
def decimal_file_mode(job: Job) -> Iterator[Problem]:
    """A file mode is written in octal digits, without the leading zero.

    `400` is a decimal number, and as a mode it is 0620: the group may write the file. Write
    `0400` in YAML, or 256.
    """
    for role in job.roles:
        for index, volume in enumerate(role.pod.get("volumes") or ()):
            for kind in ("secret", "configMap", "projected", "downwardAPI"):
                for path, mode in leaves(volume[kind]) if kind in volume else ():
                    if mode in _MODES_READ_AS_DECIMAL and path[-1] in ("defaultMode", "mode"):
                        at, meant = (
                            (*role.at, "spec", "volumes", index, kind, *path),
                            int(str(mode), 8),
                        )
                        yield Problem(
                            at,
                            f"{mode} is decimal, so the mode is {mode:04o}",
                            f"write 0{mode}, or {meant}",
                            fix=Fix((Set(at, meant),), safe=False),
                        )
