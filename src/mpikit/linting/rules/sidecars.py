"""Containers beside the main one, injected or written."""

from collections.abc import Iterator

from mpikit.linting.launch.devices import accelerators, accelerators_in
from mpikit.linting.launch.dialects import LAUNCHERS
from mpikit.linting.launch.process import read_process
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.rule import Problem, rule
from mpikit.model.fields import Object
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role, RoleName

_INJECTORS = {
    "sidecar.istio.io/inject": ("Istio", ("true", "y", "yes", "on"), "false"),
    "linkerd.io/inject": ("Linkerd", ("enabled", "ingress"), "disabled"),
    "consul.hashicorp.com/connect-inject": ("Consul", ("true",), "false"),
    "kuma.io/sidecar-injection": ("Kuma", ("enabled", "true"), "disabled"),
}
_TUNING = ("traffic.sidecar.istio.io/", "config.linkerd.io/skip-")


@rule("sidecar-injected", Severity.WARNING, about=["annotations", "labels"])
def sidecar_injected(job: Job) -> Iterator[Problem]:
    """A pod asks a service mesh for its proxy.

    The proxy takes over the pod's traffic but starts after the init containers, so one that
    needs the API server never finishes. Ranks talk on random ports that no service declares,
    and a proxy that never exits keeps a finished launcher running.

    This is a hint where the pod keeps some traffic away from the proxy.
    """
    for role in job.roles:
        metadata = role.template.get("metadata")
        for section in ("annotations", "labels") if metadata else ():
            entries = role.template["metadata"].get(section) or {}
            for key, (mesh, on, off) in _INJECTORS.items():
                if entries.get(key, "").lower() in on:
                    annotations = role.template["metadata"].get("annotations") or ()
                    is_tuned = any(name.startswith(_TUNING) for name in annotations)
                    yield Problem(
                        (*role.at, "metadata", section, key),
                        f"{mesh}'s proxy {_harm(job, role)}",
                        f'write "{off}"',
                        severity=Severity.HINT if is_tuned else None,
                    )


def _harm(job: Job, role: Role) -> str:
    if role.name is RoleName.LAUNCHER and not job.uses_ssh:
        return "cuts the launcher's init container off from the API server"
    return "intercepts the connections between the launcher and its ranks"


@rule("main-container-not-first", Severity.WARNING)
def main_container_not_first(job: Job) -> Iterator[Problem]:
    """The container that does the MPI work is not the one that the operator prepares.

    The hostfile, the keys and the variables go to the first container only, and ranks start
    in it. GPUs that another container holds are hidden from them.
    """
    for role in job.roles:
        containers = role.pod.get("containers") or ()
        for index, container in enumerate(containers if len(containers) > 1 else ()):
            if index != role.main_index and (deed := _does_main_work(job, role, container)):
                yield Problem(
                    (*role.at, "spec", "containers", index, "name"),
                    f"this container {deed}, but the operator prepares only "
                    f"{role.main.get('name') or 'the first'}",
                    "make it the first in the list",
                    because=((*role.main_at, "command"), (*role.main_at, "resources")),
                )


def _does_main_work(job: Job, role: Role, container: Object) -> str | None:
    if role.name is RoleName.WORKER:
        holds = accelerators_in(container, ())
        return f"holds {holds.resource}" if holds and not accelerators(role) else None
    mounts = {mount.get("name") for mount in container.get("volumeMounts") or ()}
    if startup_of(job).launches or "mpi-job-config" in mounts:
        return None
    names = (command.name for command in read_process(container, ()).commands)
    return next((f"runs {name}" for name in names if name in LAUNCHERS), None)


@rule("launcher-never-ends", Severity.WARNING)
def launcher_never_ends(job: Job) -> Iterator[Problem]:
    """The launcher's pod keeps running after mpirun has ended.

    The job succeeds only when all of the launcher's containers have, and its workers stay
    until then. A second container can prevent that, and so does `restartPolicy: Always` in v1.
    This is a hint where the manifest does not show what the container runs.
    """
    launcher = job.launcher
    if launcher.restart_policy == "Always":
        message = "the launcher is started again even when it succeeds, so the job never ends"
        yield Problem(job.path_of("launcher_restart_policy"), message, "use OnFailure or Never")
    for index, container in enumerate(launcher.pod.get("containers") or ()):
        if index in (0, launcher.main_index) or _does_main_work(job, launcher, container):
            continue
        commands = read_process(container, ()).commands
        last = [word.basename for word in commands[-1].words] if commands else [""]
        is_endless = last[0] in ("tensorboard", "sshd", "nginx", "fluent-bit", "jupyter") or (
            last[0] in ("sleep", "tail") and not {"infinity", "inf", "-f", "-F"}.isdisjoint(last)
        )
        yield Problem(
            (*launcher.at, "spec", "containers", index, "name"),
            "the job is not over until this container has ended too",
            "move it to initContainers with restartPolicy: Always, so that it ends with the pod",
            severity=None if is_endless else Severity.HINT,
        )
