"""What ssh needs, in the version whose launcher logs in to its workers."""

import posixpath
from collections.abc import Iterator

from mpikit.conversion.shapes.v2beta1 import SSH_FOLDER
from mpikit.linting.launch.identity import user_of
from mpikit.linting.launch.pointing import at_word
from mpikit.linting.launch.ssh_settings import (
    client_ports,
    names_its_own_key,
    relies_on_ssh,
    server_ports,
)
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Fix, Set
from mpikit.model.fields import Object, value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role

_PROBES = ("readinessProbe", "livenessProbe", "startupProbe")
_GROUP_AND_OTHERS = 0o077
_SECRETS_DEFAULT_MODE = 0o644


@rule("ssh-keys-out-of-reach", Severity.WARNING)
def ssh_keys_out_of_reach(job: Job) -> Iterator[Problem]:
    """The ssh keys are mounted where the container's user does not look for them.

    The operator mounts them at `sshAuthMountPath`, which is `/root/.ssh` unless set. ssh and
    sshd look in `.ssh` under the user's own home, and nobody but root can read root's.
    """
    if not job.uses_ssh:
        return
    users = [(role, user_of(role)) for role in job.roles]
    folder = posixpath.normpath(job.ssh_auth_mount_path)
    is_default = folder == SSH_FOLDER and all(user.is_root is not False for _, user in users)
    if is_default or not relies_on_ssh(job):
        return
    folder_at = job.path_of("ssh_auth_mount_path")
    if folder.startswith("~"):
        message = "nothing expands ~ here, so the keys are mounted in a folder of that name"
        yield Problem(folder_at, message, "spell the home out, as in /home/mpiuser/.ssh")
        return
    has_own_key = folder != SSH_FOLDER and names_its_own_key(startup_of(job).launcher)
    for role, user in users:
        name = role.name.lower()
        is_client = role is job.launcher  # Root's sshd lets any user log in.
        if user.is_root is None or _mounts_keys_itself(role) or (is_client and _switches_user(job)):
            continue
        if not user.is_root and folder == SSH_FOLDER:
            message = f"the {name} is not root, so it cannot read the ssh keys in {folder}"
            hint = "set sshAuthMountPath to .ssh in that user's home, such as /home/mpiuser/.ssh"
            yield Problem(user.at, message, hint, because=(folder_at,))
            return
        if user.is_root and is_client and folder.startswith("/home/") and not has_own_key:
            message = f"the {name} is root, so it does not look for the ssh keys in {folder}"
            hint = "run both roles as that folder's user, or remove sshAuthMountPath"
            yield Problem(user.at, message, hint, because=(folder_at,))
            return
    is_home = posixpath.dirname(folder) == "/home" or folder == "/root"
    if is_home and not folder.endswith(".ssh") and not has_own_key:
        message = f"the keys replace the whole of {folder}, and ssh looks for them in {folder}/.ssh"
        fix = Fix((Set(folder_at, f"{folder}/.ssh"),), safe=False)
        yield Problem(folder_at, message, f"write {folder}/.ssh", fix=fix)


def _switches_user(job: Job) -> bool:
    """Tell whether ssh runs behind `sudo` or its like, and so not as the container's user."""
    return any(launch.command.user for launch in startup_of(job).launches)


def _mounts_keys_itself(role: Role) -> bool:
    return any(mount.get("name") == "ssh-auth" for mount in role.main.get("volumeMounts") or ())


@rule("ssh-key-too-open", Severity.WARNING)
def ssh_key_too_open(job: Job) -> Iterator[Problem]:
    """The launcher's private key can be read by others, so ssh refuses to use it.

    ssh objects when the key's owner runs it, and mounted keys belong to root. The operator
    makes the key private only if `sshAuthMountPath` is exactly `/root/.ssh`, and `fsGroup`
    makes it readable by the group again.
    """
    if not job.uses_ssh:
        return
    launcher, folder = job.launcher, job.ssh_auth_mount_path
    user, folder_at = user_of(launcher), job.path_of("ssh_auth_mount_path")
    group = value_at(launcher.pod, ("securityContext", "fsGroup"))
    if user.is_root is False:
        return
    process, problems = startup_of(job).launcher, list(_open_secrets(launcher))
    if posixpath.normpath(folder) == SSH_FOLDER != folder:
        message = f"the operator leaves the key readable by all unless this is {SSH_FOLDER}"
        fix = Fix((Set(folder_at, SSH_FOLDER),), safe=True)
        problems.append(Problem(folder_at, message, f"write exactly {SSH_FOLDER}", fix=fix))
    elif user.is_root and folder != SSH_FOLDER and process.mentions(f"{folder}/id_rsa"):
        message = f"the key is readable by all outside {SSH_FOLDER}, so root's ssh refuses it"
        problems.append(Problem(folder_at, message, "remove this field", because=(user.at,)))
    elif group is not None and folder == SSH_FOLDER:
        problems.append(
            Problem(
                (*launcher.at, "spec", "securityContext", "fsGroup"),
                "fsGroup lets the group read the private key, so ssh refuses it when root runs it",
                "remove fsGroup from the launcher, or copy the key and chmod 600 the copy",
                because=(user.at, folder_at),
            )
        )
    is_handled = problems and (process.mentions("chmod", "cp ", "install ") or _switches_user(job))
    if not is_handled and problems and relies_on_ssh(job):
        yield from problems


def _open_secrets(launcher: Role) -> Iterator[Problem]:
    """Find the job's own secrets that are mounted as root's keys."""
    names = {
        mount.get("name")
        for mount in launcher.main.get("volumeMounts") or ()
        if mount.get("mountPath", "").rstrip("/") in (SSH_FOLDER, f"{SSH_FOLDER}/id_rsa")
    }
    for index, volume in enumerate(launcher.pod.get("volumes") or () if names else ()):
        if volume.get("name") in names and _is_open(volume.get("secret")):
            yield Problem(
                (*launcher.at, "spec", "volumes", index, "secret", "defaultMode"),
                "others can read the private key in this secret, so ssh refuses it",
                "set defaultMode to 0600",
            )


def _is_open(secret: Object | None) -> bool:
    if not secret or any("mode" in item for item in secret.get("items") or ()):
        return False
    mode = secret.get("defaultMode", _SECRETS_DEFAULT_MODE)
    return isinstance(mode, int) and bool(mode & _GROUP_AND_OTHERS)


@rule("host-network-port-22", Severity.WARNING, about=["hostNetwork"])
def host_network_port_22(job: Job) -> Iterator[Problem]:
    """Workers on the host's network offer ssh on port 22.

    The node's own sshd normally holds that port, so the worker's cannot start and the
    launcher knocks at the node instead. This is a hint where the image decides the port.
    """
    worker = job.worker
    if not worker or worker.pod.get("hostNetwork") is not True or not relies_on_ssh(job):
        return
    network_at = (*worker.at, "spec", "hostNetwork")
    message = "on the host's network, port 22 belongs to the node's own sshd"
    hint = "use another port for the workers' sshd (-p 2222) and for the launcher's ssh"
    ports = [*server_ports(startup_of(job).worker), *client_ports(job)]
    if port := next((port for port in ports if port.number == 22), None):
        yield at_word(port.word, message, hint)._replace(because=(network_at,))
        return
    declared = [entry.get("containerPort") for entry in worker.main.get("ports") or ()]
    if 22 in declared:
        at = (*worker.main_at, "ports", declared.index(22), "containerPort")
        yield Problem(at, message, hint, because=(network_at,))
    elif not ports:
        hint = "make sure that the image's sshd and ssh are set to another port"
        yield Problem(network_at, message, hint, severity=Severity.HINT)


@rule("ssh-port-mismatch", Severity.WARNING)
def ssh_port_mismatch(job: Job) -> Iterator[Problem]:
    """The launcher's ssh goes to another port than the workers' sshd listens on.

    A probe of port 22 fails in the same way, so that the worker is never ready.

    This is a hint where only the workers name a port, as the image's ssh_config may match it.
    """
    ports = list(server_ports(startup_of(job).worker))
    if not ports or not relies_on_ssh(job):
        return
    numbers = {port.number for port in ports}
    listening = ports[0].number
    for probe in _PROBES if 22 not in numbers else ():
        path = (probe, "tcpSocket", "port")
        if job.worker and value_at(job.worker.main, path) == 22:
            message = f"this probes port 22, but sshd listens on {listening}"
            yield Problem((*job.worker.main_at, *path), message, f"probe port {listening}")
    clients = list(client_ports(job))
    if client := next((port for port in clients if port.number not in numbers), None):
        message = f"ssh goes to port {client.number}, but the workers listen on {listening}"
        yield at_word(client.word, message, "use the same port in both")
    elif (
        not clients and 22 not in numbers and not startup_of(job).launcher.mentions(str(listening))
    ):
        message = f"nothing tells the launcher that the workers listen on port {listening}"
        hint = f"unless the image's ssh_config does, pass --mca plm_rsh_args '-p {listening}'"
        yield at_word(ports[0].word, message, hint)._replace(severity=Severity.HINT)
