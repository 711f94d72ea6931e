"""From `kubectl exec` to ssh and back: what keeps a worker alive, and what each side needs."""

from mpikit.conversion.adapting import commands
from mpikit.conversion.adapting.ssh_notes import note_exec_remnants, note_ssh_needs
from mpikit.conversion.crossing import Crossing
from mpikit.conversion.shapes.roles import FIRST_CONTAINER
from mpikit.conversion.shapes.v2beta1 import SSH_FOLDER
from mpikit.model.fields import FieldPath, Json, value_at, without
from mpikit.model.job import Job, Role
from mpikit.model.shape import Shape

_KUBEXEC = "/etc/mpi/kubexec.sh"


def adapt_transport(job: Job, crossing: Crossing) -> Job:
    worker = job.worker
    if worker and job.shape is Shape.V1ALPHA2_RELEASED and commands.launches_mpi(worker.main):
        crossing.review(
            "worker-command",
            (*worker.main_at, "command"),
            "each worker starts MPI itself; before version 0.2.3 the operator dropped that command",
            "remove it unless the workers really ran it",
        )
    if crossing.target is Shape.V2BETA1:
        return _onto_ssh(job, crossing)
    if job.uses_ssh and worker:
        _note_ssh_is_gone(job, crossing)
    if worker and crossing.target is Shape.V1ALPHA1 and _only_waits(worker):
        message = "the workers' command is left out: v1alpha1 keeps them waiting by itself"
        crossing.exact("worker-command", (*worker.main_at, "command"), message)
        return job.with_role(_without_command(worker))
    return job


def _only_waits(worker: Role) -> bool:
    program = value_at(worker.main, ("command", 0), "")
    return commands.is_idle(worker.main) or program.rpartition("/")[2] == "sshd"


def _onto_ssh(job: Job, crossing: Crossing) -> Job:
    note_exec_remnants(job, crossing, except_for=_exec_variables(job.launcher))
    if job.worker:
        note_ssh_needs(job, job.worker, crossing)
        job = job.with_role(_serving_ssh(job.worker, crossing))
    for role in job.roles:
        job = job.with_role(_without_ssh_mount(role, crossing))
    template = job.launcher.template
    for path in reversed(_exec_variables(job.launcher)):
        name = value_at(template, (*path, "name"))
        message = f"{name} is left out, since it pointed MPI at kubectl exec"
        crossing.exact("exec-remnant", job.launcher.at + path, message)
        template = _without_item(template, path)
    return job.with_role(job.launcher._replace(template=template))


def _serving_ssh(worker: Role, crossing: Crossing) -> Role:
    main = worker.main
    at = (*worker.main_at, "command" if main.get("command") else "args")
    if commands.is_idle(main):
        message = "the workers' idle command is left out, since it would keep sshd from starting"
        crossing.exact("worker-command", at, message)
        return _without_command(worker)
    if (main.get("command") or main.get("args")) and not commands.starts_sshd(main):
        message = f"a worker with its own {at[-1]} gets no sshd from the operator"
        hint = "have it start /usr/sbin/sshd -De, or remove it"
        crossing.review("worker-command", at, message, hint)
    return worker


def _without_command(worker: Role) -> Role:
    template = without(worker.template, (*worker.main_path, "command"))
    return worker._replace(template=without(template, (*worker.main_path, "args")))


def _exec_variables(launcher: Role) -> list[FieldPath]:
    """Find the launcher's variables that choose the old transport."""
    env = (*FIRST_CONTAINER, "env")
    return [
        (*env, index)
        for index, variable in enumerate(value_at(launcher.template, env, ()))
        if value_at(variable, ("value",)) == _KUBEXEC
        or variable == {"name": "I_MPI_HYDRA_BOOTSTRAP", "value": "rsh"}
    ]


def _without_ssh_mount(role: Role, crossing: Crossing) -> Role:
    receiver = role.main_path if role.name == "Worker" else FIRST_CONTAINER
    mounts = (*receiver, "volumeMounts")
    for index, mount in enumerate(value_at(role.template, mounts, ())):
        if value_at(mount, ("mountPath",), "").rstrip("/") == SSH_FOLDER:
            crossing.lossy(
                "ssh-mount",
                (*role.at, *mounts, index),
                f"the {role.name.lower()}'s mount at {SSH_FOLDER} is left out: "
                "the operator mounts the job's keys there",
                "if the job needs those files, mount them elsewhere",
            )
            return role._replace(template=_without_item(role.template, (*mounts, index)))
    return role


def _without_item(template: Json, path: FieldPath) -> Json:
    """Remove a list's item, and the list with its last one."""
    template = without(template, path)
    return template if value_at(template, path[:-1]) else without(template, path[:-1])


def _note_ssh_is_gone(job: Job, crossing: Crossing) -> None:
    crossing.review(
        "exec-transport",
        job.launcher.at,
        f"{crossing.destination} reaches workers with kubectl exec: there are no ssh keys, "
        "no ssh-auth volume, and no Service to give workers host names",
        "check that the workers' image has /bin/sh and sleep, and that nothing calls ssh",
    )
