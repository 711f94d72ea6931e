"""Values that are valid, and mean something else than their author did."""

from collections.abc import Iterator

from mpikit.linting.facts import once_per_job
from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Fix, Move, Set
from mpikit.model.fields import FieldPath, Json, leaves
from mpikit.model.finding import Severity
from mpikit.model.job import Job
from mpikit.model.quantity import Quantity
from mpikit.model.spelling import closest

_SMALLEST_BYTES = 2**20
_SMALLEST_FOR_MPI = 2**24
_MOST_CORES = 1000
_SUFFIXES = "kKMGTPEi"

_DEVICES = frozenset(
    {"nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi", "google.com/tpu", "gpu.intel.com/i915"}
    | {"vpc.amazonaws.com/efa", "aws.amazon.com/neuron", "aws.amazon.com/neuroncore"}
)
_OTHER_DEVICES = frozenset(
    {"nvidia.com/vgpu", "nvidia.com/pgpu", "nvidia.com/dpu"}
    | {"amd.com/npu", "amd.com/vgpu", "google.com/gpu", "arm.com/gpu"}
)
"""Real names that are a slip away from those above."""
_WRONG_NAMES = {
    "alpha.kubernetes.io/nvidia-gpu": "nvidia.com/gpu",
    "nvidia/gpu": "nvidia.com/gpu",
    "nvidia.io/gpu": "nvidia.com/gpu",
    "gpu/nvidia.com": "nvidia.com/gpu",
    "amd/gpu": "amd.com/gpu",
    "aws.amazon.com/efa": "vpc.amazonaws.com/efa",
}
_HAVE_MODES = frozenset({"secret", "configMap", "projected", "downwardAPI"})
_MODES_READ_AS_DECIMAL = frozenset({400, 440, 444, 500})
"""The usual modes that are valid as decimal numbers. Kubernetes refuses larger ones."""


@rule("implausible-quantity", Severity.ERROR, about=["resources", "volumes"])
def implausible_quantity(job: Job) -> Iterator[Problem]:
    """An amount has the wrong unit, or none.

    `512m` of memory is about half a byte, since `m` means thousandths, and `512` is 512
    bytes. No container starts within such a limit. `500M` of CPU is 500 million cores, which
    no node has.

    This is a warning where the pod may start all the same, as with a tiny request.
    """
    for at, name, value in _amounts(job):
        is_bytes = name in ("memory", "ephemeral-storage", "sizeLimit")
        quantity = Quantity.parse_or_none(value) if is_bytes or name == "cpu" else None
        if not quantity:
            continue
        units, text = quantity.units, str(value)
        is_memory_limit = name == "memory" and at[-2] == "limits"
        is_main = is_memory_limit and any(at[:-3] == role.main_at for role in job.roles)
        if is_bytes and 0 < units < (_SMALLEST_FOR_MPI if is_main else _SMALLEST_BYTES):
            is_fatal = is_memory_limit and units < _SMALLEST_BYTES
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
    return _with_remedy(at, f"{text} is only {quantity.units:,} bytes", None, advice)


def _with_remedy(at: FieldPath, message: str, meant: str | None, advice: str) -> Problem:
    if meant is None:
        return Problem(at, message, advice)
    return Problem(at, message, f"write {meant}", fix=Fix((Set(at, meant),), safe=False))


@rule("misspelt-resource", Severity.WARNING, about=["resources"])
def misspelt_resource(job: Job) -> Iterator[Problem]:
    """A resource's name is nearly that of a well-known device.

    Kubernetes takes any name with a slash for a device that some node may offer one day, so
    the pod stays Pending.
    """
    written = {at: name for at, name, _ in _amounts(job) if "/" in name}
    for at, name in written.items():
        if name not in _DEVICES and (meant := _meant_device(name)):
            target = (*at[:-1], meant)
            yield Problem(
                at,
                f"{name} is no well-known device, and the pod waits until a node offers it",
                f"write {meant}",
                on_key=True,
                fix=None if target in written else Fix((Move(at, target),), safe=False),
            )


def _meant_device(name: str) -> str | None:
    """Allow a slip in the vendor or in the device. One in both is more likely another product."""
    if name in _WRONG_NAMES or name in _OTHER_DEVICES:
        return _WRONG_NAMES.get(name)
    vendor, _, device = name.partition("/")
    for known in sorted(_DEVICES):
        known_vendor, _, known_device = known.partition("/")
        if vendor == known_vendor and closest(device, [known_device]):
            return known
        if device == known_device and closest(vendor, [known_vendor]):
            return known
    return None


@once_per_job
def _amounts(job: Job) -> list[tuple[FieldPath, str, Json]]:
    amounts: list[tuple[FieldPath, str, Json]] = []
    for role in job.roles:
        for at, container in (*role.containers(), ((*role.at, "spec"), role.pod)):
            resources = container.get("resources")
            for section in ("requests", "limits") if resources else ():
                for name, value in container["resources"].get(section, {}).items():
                    amounts.append(((*at, "resources", section, name), name, value))
        for index, volume in enumerate(role.pod.get("volumes") or ()):
            if size := volume.get("emptyDir", {}).get("sizeLimit"):
                at = (*role.at, "spec", "volumes", index, "emptyDir", "sizeLimit")
                amounts.append((at, "sizeLimit", size))
    return amounts


@rule("decimal-file-mode", Severity.WARNING, about=["volumes"])
def decimal_file_mode(job: Job) -> Iterator[Problem]:
    """A file mode is written in octal digits, without the leading zero.

    `400` is a decimal number, and as a mode it is 0620: the group may write the file. Write
    `0400` in YAML, or 256.
    """
    for at, mode in _file_modes(job):
        if mode in _MODES_READ_AS_DECIMAL:
            meant = int(str(mode), 8)
            yield Problem(
                at,
                f"{mode} is decimal, so the mode is {mode:04o}",
                f"write 0{mode}, or {meant}",
                fix=Fix((Set(at, meant),), safe=False),
            )


def _file_modes(job: Job) -> Iterator[tuple[FieldPath, Json]]:
    for role in job.roles:
        for index, volume in enumerate(role.pod.get("volumes") or ()):
            if not _HAVE_MODES.isdisjoint(volume):
                fields = leaves(volume, (*role.at, "spec", "volumes", index))
                yield from (field for field in fields if field[0][-1] in ("defaultMode", "mode"))
