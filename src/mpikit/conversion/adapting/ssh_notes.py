"""What a person must check when a job moves from `kubectl exec` to ssh."""

import re
from collections.abc import Iterator, Sequence

from mpikit.conversion.adapting.commands import command_text
from mpikit.conversion.crossing import Crossing
from mpikit.model.fields import FieldPath, Json, is_within, leaves, value_at
from mpikit.model.job import Implementation, Job, Role

_REMNANTS = {
    r"/opt/kube\b|kubexec\.sh": (
        "v2beta1 provides neither /opt/kube/kubectl nor kubexec.sh",
        "use ssh to reach a worker",
    ),
    r"(?<![\w/-])kubectl\b": (
        "the launcher is no longer given the right to read pods and exec into workers",
        "use ssh, or give it a service account with that right",
    ),
    r"discover_hosts\.sh": (
        "discover_hosts.sh now prints host names without their slots",
        "give the slots another way, as with horovodrun --slots-per-host",
    ),
    r"-worker-(?:\d+|\$\{?\w+\}?|⟦[^⟧]*⟧)(?![\w.}])": (
        "a worker's host name is now NAME-worker-INDEX.NAME.NAMESPACE.svc",
        "take host names from /etc/mpi/hostfile",
    ),
    r"\b(?:mpi[-_]job[-_](?:name|role)|mpi_role_type|group[-_]name)(?:$|['\"]\]|=)"
    r"|training\.kubeflow\.org/replica-type": (
        "pods no longer get this label",
        "use training.kubeflow.org/job-name and job-role",
    ),
}
_REMNANT_MARKS = (
    "kube",
    "discover_hosts",
    "-worker-",
    "mpi-job",
    "mpi_",
    "group-name",
    "group_name",
)
_PATTERNS = {re.compile(pattern): advice for pattern, advice in _REMNANTS.items()}
_FORWARDED = re.compile(r"(?<!\S)--?(?:x|g?env|g?envlist) ['\"]?([\w,]+)(=?)")
_SELECTORS = ("affinity", "topologySpreadConstraints")
_FS_GROUP = ("securityContext", "fsGroup")


def note_ssh_needs(job: Job, worker: Role, crossing: Crossing) -> None:
    image = worker.main.get("image") or "the workers' image"
    crossing.review(
        "ssh-image",
        (*worker.main_at, "image"),
        f"ranks now start over ssh, not kubectl exec: {image} needs sshd, and they lose its ENV",
        "check that it has sshd with host keys, and the launcher's image an ssh client that "
        "accepts unknown hosts",
    )
    if at := next((at for role in job.roles for at in _non_root_places(role)), None):
        message = "the job does not run as root, and the operator mounts its keys at /root/.ssh"
        hint = (
            "set sshAuthMountPath to the user's ~/.ssh, and start sshd with its own configuration"
        )
        crossing.review("ssh-non-root", at, message, hint)
    elif value_at(job.launcher.pod, _FS_GROUP) is not None:
        message = "fsGroup lets the group read the private key, so root's ssh will refuse it"
        hint = "remove fsGroup from the launcher, or copy the key and chmod 600 the copy"
        crossing.review("ssh-key", (*job.launcher.at, "spec", *_FS_GROUP), message, hint)
    if worker.pod.get("hostNetwork"):
        message = "on the host's network a worker's sshd collides with the node's on port 22"
        hint = "give sshd and mpirun another port"
        crossing.review("ssh-host-network", (*worker.at, "spec", "hostNetwork"), message, hint)
    _note_environment(job, worker, crossing)


def _non_root_places(role: Role) -> Iterator[FieldPath]:
    contexts = [(*role.main_path, "securityContext"), ("spec", "securityContext")]
    for key in ("runAsUser", "runAsNonRoot"):
        stated = (path for path in contexts if value_at(role.template, (*path, key)) is not None)
        if (path := next(stated, None)) and value_at(role.template, (*path, key)):
            yield (*role.at, *path, key)


def _note_environment(job: Job, worker: Role, crossing: Crossing) -> None:
    hint = "pass what they need with mpirun -x NAME=VALUE (Intel MPI and MPICH: -genv)"
    if names := stranded_variables(job, worker):
        message = f"this worker's env will not reach the ranks: {', '.join(names)}"
        crossing.review("rank-environment", (*worker.main_at, "env"), message, hint)
    env = worker.main.get("env") or ()
    if isinstance(env, str) or not all(isinstance(each, dict) and "name" in each for each in env):
        message = "what is filled into this worker's env will not reach the ranks"
        crossing.review("rank-environment", (*worker.main_at, "env"), message, hint)
    if worker.main.get("envFrom"):
        message = "this worker's envFrom will not reach the ranks"
        crossing.review("rank-environment", (*worker.main_at, "envFrom"), message, hint)


def stranded_variables(job: Job, worker: Role) -> list[str]:
    """Name the worker's variables that the launcher does not send along with the same value."""
    text, own = command_text(job.launcher.main), variables_of(job.launcher)
    sends_all = job.implementation is not Implementation.OPEN_MPI or "horovodrun" in text
    assigned = {*re.findall(r"(?<!\S)-g?env (\w+) ", text)}
    passed_on: set[str] = set()
    for names, equals in _FORWARDED.findall(text):
        (assigned if equals else passed_on).update(names.split(","))
    return [
        name
        for name, variable in variables_of(worker).items()
        if name
        and not name.startswith("NVIDIA_")  # These speak to the container runtime.
        and name not in assigned
        and not (own.get(name) == variable and (sends_all or name in passed_on))
    ]


def variables_of(role: Role) -> dict[str, Json]:
    listed = (variable for variable in role.main.get("env") or () if isinstance(variable, dict))
    return {variable.get("name", ""): variable for variable in listed}


def note_exec_remnants(job: Job, crossing: Crossing, except_for: Sequence[FieldPath]) -> None:
    """Point at each mention of something that only the exec operators provided."""
    handled = [job.launcher.at + path for path in except_for]
    mentioned: dict[tuple[str, str], FieldPath] = {}
    for role in filter(_may_hold_remnant, job.roles):
        has_slots = "--slots" in command_text(job.launcher.main)
        for at, text in _texts(role):
            text = text.replace("discover_hosts.sh", "") if has_slots else text
            for pattern, advice in _PATTERNS.items():
                if pattern.search(text) and not any(is_within(at, path) for path in handled):
                    mentioned.setdefault(advice, at)
    for (message, hint), at in mentioned.items():
        crossing.review("exec-remnant", at, message, hint)


def _may_hold_remnant(role: Role) -> bool:
    text = str(role.pod)
    return any(mark in text for mark in _REMNANT_MARKS)


def _texts(role: Role) -> Iterator[tuple[FieldPath, str]]:
    for at, container in role.containers():
        for key in ("command", "args", "env", "lifecycle"):
            for path, value in leaves(container.get(key, []), (*at, key)):
                yield path, str(value)
    for key in _SELECTORS:
        for path, value in leaves(role.pod.get(key, []), (*role.at, "spec", key)):
            yield path, str(path[-1] if path[-2] == "matchLabels" else value)
