"""What a worker must run for the launcher to start ranks in it."""

from collections.abc import Iterator

from mpikit.linting.launch.dialects import LAUNCHERS
from mpikit.linting.launch.identity import user_of
from mpikit.linting.launch.pointing import at_word
from mpikit.linting.launch.process import CHORES, SHELLS, Command, Process
from mpikit.linting.launch.ssh_settings import relies_on_ssh, servers
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.launch.words import shown
from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Delete, Fix
from mpikit.model.fields import leaves
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role

_WAITERS = frozenset({"sleep", "tail", "wait", "cat", "pause"})
_CHORES = (CHORES - _WAITERS) | {"pip", "pip3", "apt", "apt-get", "yum"}


@rule("worker-without-sshd", Severity.ERROR)
def worker_without_sshd(job: Job) -> Iterator[Problem]:
    """A worker's command takes the place of sshd, so the launcher cannot log in.

    In v2beta1 the operator starts sshd only in a worker that has neither `command` nor
    `args`. The `sleep` that older versions wanted leaves workers healthy and unreachable.
    A shell script that may start sshd is not reported.

    This is a warning where an entry point, a Python program or another container may start
    sshd, or where the launcher's command does not show that it needs one.
    """
    worker, startup = job.worker, startup_of(job)
    process = startup.worker
    if not worker or not process.argv or not relies_on_ssh(job):
        return
    if process.mentions("sshd", "openssh") or _starts_sshd_elsewhere(worker):
        return
    names = {command.name for command in process.commands}
    only_idles = names <= _WAITERS | _CHORES | {""} or _is_bare_shell(process)
    has_only_options = process.has_entrypoint and process.argv[0].text.startswith("-")
    if not (only_idles or has_only_options or _runs_a_program(job)):
        return
    is_alone = len(worker.pod["containers"]) == 1 and not process.has_entrypoint
    keys = [key for key in ("command", "args") if key in worker.main]
    edits = tuple(Delete((*worker.main_at, key)) for key in keys)
    yield Problem(
        (*worker.main_at, keys[0]),
        f"with its own {keys[0]} the worker runs no sshd, so the launcher cannot log in",
        f"remove {' and '.join(keys)}, or end with `exec /usr/sbin/sshd -De`",
        on_key=True,
        fix=Fix(edits, safe=False) if names <= _WAITERS else None,
        severity=None if only_idles and is_alone and startup.launches else Severity.WARNING,
    )


def _starts_sshd_elsewhere(worker: Role) -> bool:
    """Look in the main container's hooks, and in the containers that run beside it."""
    beside = [
        [container.get(key) for key in ("name", "image", "command", "args")]
        for at, container in worker.containers()
        if at != worker.main_at and (at[-2] == "containers" or "restartPolicy" in container)
    ]
    return "lifecycle" in worker.main or any("ssh" in str(value) for _, value in leaves(beside))


def _is_bare_shell(process: Process) -> bool:
    return len(process.argv) == 1 and process.argv[0].basename in SHELLS


def _runs_a_program(job: Job) -> bool:
    """Tell whether a worker runs the job's work itself, as it would in a PyTorchJob."""
    startup = startup_of(job)
    work = [command for command in startup.worker.commands if command.name not in _CHORES]
    if len(work) != 1:
        return False
    if startup.launches and work[0].name.startswith(("python", "torchrun", "jupyter")):
        return not startup.worker.mentions("ssh")
    own = [word.text for word in work[0].words[:2]]
    programs = (program for launch in startup.launches for program in launch.programs)
    return any(own == [word.text for word in program[:2]] for program in programs)


@rule("worker-runs-launcher", Severity.WARNING)
def worker_runs_launcher(job: Job) -> Iterator[Problem]:
    """A worker's own command is mpirun, or another launcher.

    Workers only wait for the launcher to start ranks in them. v1alpha1 had one template for
    both roles and dropped its command from the workers; later versions run it in each one.
    """
    commands = startup_of(job).worker.commands
    if commands and commands[-1].name in LAUNCHERS and not startup_of(job).worker.mentions("sshd"):
        message = f"every worker runs {commands[-1].name} itself, and ends when that does"
        yield at_word(commands[-1].words[0], message, "remove the worker's command and args")


@rule("worker-exits", Severity.WARNING)
def worker_exits(job: Job) -> Iterator[Problem]:
    """A worker's command ends at once, and takes the worker with it.

    A worker must stay up until the job is over. Without `-D`, sshd moves to the background
    and its container ends.
    """
    worker, process = job.worker, startup_of(job).worker
    if not worker or not process.commands or process.has_entrypoint:
        return
    last = process.commands[-1]
    if _leaves_sshd_behind(process, last):
        yield at_word(
            last.words[0],
            "sshd goes to the background, so the worker's container ends",
            "end the command with `exec /usr/sbin/sshd -De`",
        )
    elif not job.uses_ssh and not worker.main.get("stdin"):
        names = {command.name for command in process.commands}
        may_loop = any(command.doubtful for command in process.commands)
        if (names <= _CHORES | {""} and not may_loop) or _is_bare_shell(process):
            program = last.words[0].text
            message = (
                f"the worker runs {shown(program) if program else 'an empty command'} and ends"
            )
            yield at_word(last.words[0], message, "remove the command, so that it sleeps")


def _leaves_sshd_behind(process: Process, last: Command) -> bool:
    if any(c.in_background and c is not last for c in process.commands) or last.doubtful:
        return False
    arguments = [word.text for word in last.words[1:]]
    if last.name == "sshd":
        stays = any(
            "$" in text
            or (text.startswith("-") and not text.startswith("-o") and "d" in text.lower())
            for text in arguments
        )
        return last.in_background or not stays
    return last.name == "service" and arguments[:1] in (["ssh"], ["sshd"])


@rule("sshd-needs-root", Severity.WARNING, about=["securityContext"])
def sshd_needs_root(job: Job) -> Iterator[Problem]:
    """A worker that is not root runs sshd with the system's configuration.

    That configuration names host keys which only root may read, so sshd exits. A worker that
    is not root needs a command of its own, with a configuration that its user owns.
    """
    worker, process = job.worker, startup_of(job).worker
    user = user_of(worker) if worker and job.uses_ssh else None
    if not worker or not user or user.is_root is not False or not relies_on_ssh(job):
        return
    is_plain = len(process.commands) == 1 and servers(process) and not process.has_entrypoint
    if any(command.user for command in process.commands):
        return
    if not process.argv or (is_plain and not process.mentions("-f", "-h", "HostKey", "ef ")):
        yield Problem(
            user.at,
            "the worker is not root, so sshd cannot read the system's host keys",
            "give it a command such as [/usr/sbin/sshd, -De, -f, /home/mpiuser/.sshd_config]",
            because=((*worker.main_at, "command"), (*worker.main_at, "args")),
        )
