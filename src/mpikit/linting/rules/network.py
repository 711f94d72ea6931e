"""Choices of interfaces and fabrics that the workers' pods contradict."""

import re
from collections.abc import Iterator, Mapping

from mpikit.linting.facts import once_per_job
from mpikit.linting.launch.fabrics import CHOICES, EFA, chosen_fabric
from mpikit.linting.launch.interfaces import LISTS, Interfaces, interfaces_in
from mpikit.linting.launch.rank_settings import Setting, rank_settings
from mpikit.linting.launch.words import shown
from mpikit.linting.rule import Problem, rule
from mpikit.model.fields import FieldPath, value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role
from mpikit.model.resources import amount, is_accelerator, is_extended, stated

_NAMES = frozenset({*LISTS, *CHOICES, "pml", "NCCL_IB_DISABLE"})
_POD_INTERFACE = "eth0"


@once_per_job
def _settings(job: Job) -> list[dict[str, Setting]]:
    return list(filter(None, rank_settings(job, _NAMES))) if job.worker else []


@rule("wrong-interface", Severity.WARNING)
def wrong_interface(job: Job) -> Iterator[Problem]:
    """A list of network interfaces keeps the loopback, or shuts out the pod's only interface.

    A list of exclusions in `NCCL_SOCKET_IFNAME` or `btl_tcp_if_exclude` replaces the default
    one, so it must name `lo` again; otherwise ranks offer each other 127.0.0.1, and hang. And a
    pod has only `eth0`, whatever its node's interfaces are called, unless it is on the host's
    network or asks for further networks. Open MPI also refuses a list of inclusions beside
    one of exclusions.
    """
    for settings in _settings(job):
        for setting in settings.values():
            interfaces = interfaces_in(setting) if _is_in_use(setting, settings) else None
            if job.worker and interfaces:
                yield from _unreachable(job, job.worker, setting, interfaces)
        if (excluded := settings.get("btl_tcp_if_exclude")) and "btl_tcp_if_include" in settings:
            message = "Open MPI refuses btl_tcp_if_exclude together with btl_tcp_if_include"
            if _is_in_use(excluded, settings):
                yield _at(excluded, message, "keep one of them")


def _unreachable(
    job: Job, worker: Role, setting: Setting, interfaces: Interfaces
) -> Iterator[Problem]:
    name, value = setting.name, shown(setting.value)
    if interfaces.allows(_POD_INTERFACE) is False and not _has_more_networks(worker):
        if _spans_pods(job) or not interfaces.allows("lo"):
            message = f"{name} is {value}, which shuts out the pod's only interface"
            hint = f"{'stop excluding' if interfaces.excludes else 'name'} {_POD_INTERFACE}"
            yield _at(setting, message, hint)._replace(because=_networks_at(job, worker))
    elif interfaces.may_pick_loopback and _spans_pods(job):
        message = f"{name} is {value}, which lets ranks on different workers use the loopback"
        hint = "add lo to the exclusions" if interfaces.excludes else f"name {_POD_INTERFACE} alone"
        yield _at(setting, message, hint)._replace(because=(job.path_of("workers"),))


def _is_in_use(setting: Setting, settings: Mapping[str, Setting]) -> bool:
    """Open MPI's lists for TCP do not matter to a job that has chosen another transport."""
    if not setting.name.startswith("btl_tcp"):
        return True
    pml, btl = (settings[key].value if key in settings else "" for key in ("pml", "btl"))
    has_tcp = not btl or ("tcp" in btl.lstrip("^").split(",")) != btl.startswith("^")
    return has_tcp and pml not in ("ucx", "cm")


@rule("fabric-not-requested", Severity.WARNING)
def fabric_not_requested(job: Job) -> Iterator[Problem]:
    """The job chooses EFA or InfiniBand, and its workers ask for no such device.

    A container sees the adapter only if it requests it, so the ranks fail or fall back to TCP.
    A worker that is privileged, is on the host's network, or has further networks, a resource
    claim or a mount of the node's devices may get it that way, and is not reported.
    """
    worker = job.worker
    for settings in _settings(job):
        if not worker or not (choice := chosen_fabric(settings)) or not _spans_pods(job):
            continue
        fabric, setting = choice
        requested = [name for name in _adapters(worker) if _is_efa(name) == (fabric == EFA)]
        if not requested and not _may_see_the_nodes_devices(worker):
            resource = "vpc.amazonaws.com/efa" if fabric == EFA else "the cluster's RDMA resource"
            yield _at(
                setting,
                f"{setting.name} chooses {fabric}, but the workers request no such device",
                f"add {resource} to the workers' limits",
            )._replace(because=(*_networks_at(job, worker), *_privileges_at(worker)))


def _at(setting: Setting, message: str, hint: str) -> Problem:
    return Problem(setting.at, message, hint, excerpt=setting.excerpt)


def _spans_pods(job: Job) -> bool:
    return job.known_workers != 1 or bool(job.launcher_is_worker)


def _adapters(worker: Role) -> Iterator[str]:
    """Yield the devices, other than accelerators, of which the worker may get any."""
    for section in ("limits", "requests"):
        for name in stated(worker.main, section):
            count = amount(worker.main, section, name)
            if is_extended(name) and not is_accelerator(name) and (count is None or count.millis):
                yield name


def _is_efa(resource: str) -> bool:
    return "efa" in re.split("[/._-]", resource.lower())


def _has_other_network(worker: Role) -> bool:
    annotations = value_at(worker.template, ("metadata", "annotations")) or ()
    is_attached = any("network" in key or "cni" in key for key in annotations)
    return is_attached or bool(worker.pod.get("hostNetwork") or worker.pod.get("resourceClaims"))


def _has_more_networks(worker: Role) -> bool:
    return _has_other_network(worker) or not all(map(_is_efa, _adapters(worker)))


def _may_see_the_nodes_devices(worker: Role) -> bool:
    paths = (value_at(each, ("hostPath", "path"), "") for each in worker.pod.get("volumes") or ())
    return (
        _has_other_network(worker)
        or bool(value_at(worker.main, ("securityContext", "privileged")))
        or any(path.rstrip("/") == "/dev" or "infiniband" in path for path in paths)
    )


def _networks_at(job: Job, worker: Role) -> tuple[FieldPath, ...]:
    return (
        job.path_of("workers"),
        (*worker.at, "metadata", "annotations"),
        *((*worker.at, "spec", key) for key in ("hostNetwork", "resourceClaims")),
        (*worker.main_at, "resources"),
    )


def _privileges_at(worker: Role) -> tuple[FieldPath, ...]:
    return (*worker.main_at, "securityContext", "privileged"), (*worker.at, "spec", "volumes")
