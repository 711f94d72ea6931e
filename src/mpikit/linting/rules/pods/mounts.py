"""How containers use volumes, and where that collides with what the operator adds."""

from collections.abc import Iterator, Mapping

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import (
    Declared,
    at_most_one,
    distinct,
    each,
    needs,
    one_of,
    record,
    text,
)
from mpikit.linting.rules.pods.submission import (
    DELIVERY_CONTAINER,
    gets_delivery_container,
    injected_volumes,
)
from mpikit.model.fields import FieldPath, Object, value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role


def _recursive(mount: Object, at: FieldPath) -> Iterator[Problem]:
    if mount.get("recursiveReadOnly") not in ("Enabled", "IfPossible"):
        return
    if mount.get("readOnly") is not True or mount.get("mountPropagation", "None") != "None":
        message = "recursiveReadOnly needs readOnly: true, and no mountPropagation"
        grounds = ((*at, "readOnly"), (*at, "mountPropagation"))
        yield Problem((*at, "recursiveReadOnly"), message, "remove it", True, because=grounds)


_MOUNTS = each(
    record(
        needs("name", "mountPath"),
        at_most_one("subPath", "subPathExpr"),
        _recursive,
        subPath=text(formats.INNER_PATH),
        subPathExpr=text(formats.INNER_PATH),
        recursiveReadOnly=one_of("Disabled", "IfPossible", "Enabled"),
    ),
    distinct("mountPath"),
)
_DEVICES = each(
    record(needs("name", "devicePath"), devicePath=text(formats.PLAIN_PATH)),
    distinct("name"),
    distinct("devicePath"),
)


@rule("invalid-mount", Severity.ERROR, about=["volumeMounts", "volumeDevices"], tags=[Tag.POD])
def invalid_mount(job: Job) -> Iterator[Problem]:
    """Kubernetes refuses the way that a container mounts a volume.

    The volume must be one of the pod's, or one that the operator adds, such as `ssh-auth`. No
    two mounts of a container share a path, and a `subPath` stays inside its volume.
    """
    for role in job.roles:
        volumes = Declared(role, "volumes", "volume", injected_volumes(job, role))
        own = Declared(role, "volumes", "volume")  # None of the operator's can be a device.
        for at, container in role.containers():
            if "volumeMounts" in container:
                yield from _mounts(volumes, container, at)
            if "volumeDevices" in container:
                yield from _devices(role, own, container, (*at, "volumeDevices"))


def _mounts(volumes: Declared, container: Object, owner: FieldPath) -> Iterator[Problem]:
    mounts, at = container["volumeMounts"], (*owner, "volumeMounts")
    yield from _MOUNTS(mounts, at)
    for index, mount in enumerate(mounts):
        if name := mount.get("name"):
            yield from volumes.check(name, (*at, index, "name"))
        privileged = ("securityContext", "privileged")
        if mount.get("mountPropagation") == "Bidirectional" and not value_at(container, privileged):
            yield Problem(
                (*at, index, "mountPropagation"),
                "only a privileged container can have a Bidirectional mount",
                "use HostToContainer, or set securityContext.privileged",
                because=(owner + privileged,),
            )


def _devices(role: Role, volumes: Declared, container: Object, at: FieldPath) -> Iterator[Problem]:
    yield from _DEVICES(container["volumeDevices"], at)
    mounts = container.get("volumeMounts", ())
    names, paths = ({mount.get(key) for mount in mounts} for key in ("name", "mountPath"))
    for index, device in enumerate(container["volumeDevices"]):
        name, name_at = device.get("name"), (*at, index, "name")
        if not name:
            continue
        if (number := volumes.indexes.get(name)) is None:
            yield from volumes.check(name, name_at)
        elif role.pod["volumes"][number].keys().isdisjoint(("persistentVolumeClaim", "ephemeral")):
            message = f"the volume {name} is no claim, so it cannot be a block device"
            hint = "mount it under volumeMounts instead"
            yield Problem(name_at, message, hint, because=((*volumes.at, number),))
        elif name in names or device.get("devicePath") in paths:
            message = "a device cannot share its volume or its path with one of the volumeMounts"
            yield Problem(name_at, message, "keep one of the two")
        elif role.pod.get("hostUsers") is False:
            message = "a pod with hostUsers: false can have no block devices"
            yield Problem(name_at, message, "remove one of the two")


@rule("operator-clash", Severity.ERROR, tags=[Tag.POD])
def operator_clash(job: Job) -> Iterator[Problem]:
    """A template takes a name or a mount path that the operator uses too.

    The operator appends its volumes without looking, and Kubernetes refuses a pod that has a
    name or a mount path twice. In v2beta1 it adds `ssh-auth` at `sshAuthMountPath`, and on the
    launcher `mpi-job-config` at `/etc/mpi`. The older operators add `mpi-job-config` to every
    pod, and to the launcher `mpi-job-kubectl` at `/opt/kube` and the init container
    `kubectl-delivery`.
    """
    for role in job.roles:
        pod, at = role.pod, (*role.at, "spec")
        injected = injected_volumes(job, role)
        for index, volume in enumerate(pod.get("volumes", ())):
            if (name := volume.get("name")) in injected:
                message = f"the operator adds a volume named {name} too"
                yield Problem((*at, "volumes", index, "name"), message, "rename yours")
        yield from _taken_paths(job, role, injected)
        if gets_delivery_container(job, role):
            for container_at, container in role.containers():
                if container.get("name") == DELIVERY_CONTAINER:
                    message = f"the operator adds an init container named {DELIVERY_CONTAINER} too"
                    yield Problem((*container_at, "name"), message, "rename yours")


def _taken_paths(job: Job, role: Role, injected: Mapping[str, str]) -> Iterator[Problem]:
    volume_at = {path: name for name, path in injected.items()}
    for field, key in (("volumeMounts", "mountPath"), ("volumeDevices", "devicePath")):
        list_at = ("spec", "containers", 0, field)
        for index, item in enumerate(value_at(role.template, list_at, ())):
            if (path := item.get(key)) in volume_at:
                yield _taken_path(job, volume_at[path], path, (*role.at, *list_at, index, key))


def _taken_path(job: Job, volume: str, path: str, at: FieldPath) -> Problem:
    message = f"the operator mounts its volume {volume} at {path} too"
    if volume != "ssh-auth":
        return Problem(at, message, "remove this mount, or use another path")
    hint = "remove this mount, or move the operator's keys with sshAuthMountPath"
    return Problem(at, message, hint, because=(job.path_of("ssh_auth_mount_path"),))
