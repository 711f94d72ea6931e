"""How the launcher finds its workers."""

import re
from collections.abc import Iterator

from mpikit.linting.launch.arguments import Launch
from mpikit.linting.launch.dialects import DEEPSPEED, HOROVOD, LAUNCHERS, OPEN_MPI
from mpikit.linting.launch.open_mpi import KUBEXEC
from mpikit.linting.launch.placement import DISCOVERY_SCRIPT, HOSTFILE, host_list
from mpikit.linting.launch.pointing import at_option, at_word
from mpikit.linting.launch.startup import dialect_of, processes_of, startup_of
from mpikit.linting.launch.words import is_literal, shown
from mpikit.linting.rule import Problem, rule
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role

_LOCAL = frozenset({"localhost", "127.0.0.1"})
_HOST_OPTIONS = frozenset({"host", "hostfile", "host-discovery-script"})
_WRITE_NO_HOSTFILE = frozenset({*LAUNCHERS, "cd", "set", "sleep", "echo", "pip", "ulimit"})
_RENDEZVOUS = ("master", "rdzv", "dist-url", "dist_url", "coordinator")
_WORKER_NAME = (
    r"(?:(?<=//)|(?<![\w.$})/-]))"  # In a URL, but neither in a path nor after a variable.
    r"([a-z][a-z0-9-]{0,62})-worker-([0-9]{1,9})(?![\w$-])((?:\.[a-z0-9-]+)*)"
)


@rule("hostfile-not-used", Severity.WARNING)
def hostfile_not_used(job: Job) -> Iterator[Problem]:
    """The launcher does not read the hostfile that the operator writes.

    The workers are listed in `/etc/mpi/hostfile`. mpirun is pointed at it through its
    environment, but `deepspeed` and `horovodrun` are not: unless told, they run every rank
    in the launcher's own pod while the workers idle.
    """
    if not job.worker:
        return
    startup = startup_of(job)
    for launch in startup.launches:
        if not launch.is_complete:
            continue
        name = launch.command.name
        if not _HOST_OPTIONS.isdisjoint(launch.last):
            yield from _wrong_hosts(job, launch)
        elif launch.dialect is DEEPSPEED and _has_own(job, "/job/hostfile"):
            continue
        elif not launch.is_mpirun and launch.programs:
            where = "looks for /job/hostfile" if launch.dialect is DEEPSPEED else "is told no hosts"
            words = (launch.word.text, "--hostfile", HOSTFILE)
            yield at_word(
                launch.word,
                f"{name} {where}, so it runs on the launcher alone",
                f"add --hostfile {HOSTFILE}",
            )._replace(fix=launch.word.replaced(job.launcher, words, safe=False))


def _wrong_hosts(job: Job, launch: Launch) -> Iterator[Problem]:
    listed, file = launch.last.get("host"), launch.last.get("hostfile")
    script = launch.last.get("host-discovery-script")
    only_launch = len(startup_of(job).launches) == 1
    if listed and only_launch and {name for name, _ in host_list(listed)} <= _LOCAL:
        message = f"{listed.spelling} keeps every rank on the launcher, and the workers idle"
        yield at_option(listed, message, f"take the hosts from {HOSTFILE}")
    if file and file.value == HOSTFILE:
        if not launch.is_mpirun and dialect_of(job) is not OPEN_MPI:
            message = f"{launch.command.name} cannot read the hostfile of {dialect_of(job).name}"
            yield at_option(file, message, "leave the job's MPI implementation at OpenMPI")
    elif file and is_literal(file.value) and not _has_own(job, file.value):
        message = f"nothing in the job writes {shown(file.value)}"
        is_apart = file.values and file.word.text == file.spelling
        fix = file.values[0].replaced(job.launcher, [HOSTFILE], safe=False) if is_apart else None
        yield at_option(file, message, f"use {HOSTFILE}")._replace(fix=fix)
    lacks_slots = launch.dialect is HOROVOD and "slots-per-host" not in launch.last
    if script and script.value == DISCOVERY_SCRIPT and job.uses_ssh and lacks_slots:
        message = "in v2beta1 this script prints hosts without their slots"
        yield at_option(script, message, f"add --slots-per-host {job.slots_per_worker}")


def _has_own(job: Job, file: str) -> bool:
    """Tell whether a volume, an entry point or an earlier command may provide a file."""
    if _is_mounted(job.launcher, file):
        return True
    if file.startswith("/etc/mpi/"):  # The operator's ConfigMap is read-only.
        return False
    startup = startup_of(job)
    mentions = sum(word.text.count(file) for word in startup.launcher.argv)
    readers = [launch.last["hostfile"] for launch in startup.launches if "hostfile" in launch.last]
    return mentions > len(readers) or any(
        command.doubtful or command.name not in _WRITE_NO_HOSTFILE
        for command in startup.launcher.commands
    )


def _is_mounted(role: Role, file: str) -> bool:
    folders = (mount.get("mountPath", "") for mount in role.main.get("volumeMounts") or ())
    return any(
        not is_literal(folder)
        or not file.startswith("/")
        or f"{file}/".startswith(folder.rstrip("/") + "/")
        for folder in folders
    )


@rule("hard-coded-host", Severity.WARNING)
def hard_coded_host(job: Job) -> Iterator[Problem]:
    """A host name in a command or a variable is not one of this job's workers.

    Workers are called `NAME-worker-0`, `NAME-worker-1` and so on. In v2beta1 their domain is
    `NAME.NAMESPACE.svc`, and only other workers can leave it out. Names that are typed in go
    stale when the job is renamed, resized or migrated.
    """
    if not job.worker or not job.name or not is_literal(job.name):
        return
    startup = startup_of(job)
    because = (("metadata", "name"), job.path_of("workers"))
    for launch in startup.launches:
        if (option := launch.last.get("host")) and is_literal(option.value):
            names = (name for name, _ in host_list(option) if name not in _LOCAL)
            if fault := next(filter(None, (_fault_in_list(job, name) for name in names)), None):
                hint = f"take the hosts from {HOSTFILE}"
                yield at_option(option, fault, hint)._replace(because=because)
                return
    for at, lead, text in _texts(job, "-worker-"):
        for match in re.finditer(_WORKER_NAME, text):
            if fault := _fault(job, match) if match[1] == job.name else _stale(match, lead):
                suffix = f".{job.name}" if job.uses_ssh else ""
                hint = f"the first worker is {job.name}-worker-0{suffix}"
                yield Problem(at, fault, hint, because=because, excerpt=match[0])
                break


def _fault_in_list(job: Job, host: str) -> str | None:
    if host.partition(".")[0] == f"{job.name}-launcher":
        return None
    match = re.fullmatch(_WORKER_NAME, host)
    if not match or match[1] != job.name:
        return f"{shown(host)} is not a worker of this job"
    pod = job.launcher.pod
    if job.uses_ssh and not match[3] and "dnsConfig" not in pod and "hostAliases" not in pod:
        return f"the launcher cannot resolve {host} without its domain .{job.name}"
    return _fault(job, match)


def _stale(match: re.Match[str], lead: str) -> str | None:
    """Take another name for a mistake only where the ranks are told to meet."""
    before = match.string[max(match.start() - 60, 0) : match.start()].removesuffix("tcp://")
    label = (before.split() or [lead])[-1].lower()
    is_rendezvous = any(word in label for word in _RENDEZVOUS)
    return f"{shown(match[0])} is not a worker of this job" if is_rendezvous else None


def _fault(job: Job, match: re.Match[str]) -> str | None:
    workers = job.known_workers
    if workers and int(match[2]) >= workers:
        return f"{shown(match[0])} does not exist: the workers count from 0 to {workers - 1}"
    domain = match[3].split(".")[1:]
    if job.uses_ssh and domain and domain[0].startswith(job.name + "-"):
        return f"{shown(match[0])} does not resolve: the workers' subdomain is {job.name}"
    namespace = job.namespace if job.uses_ssh and domain[2:3] == ["svc"] else None
    if namespace and is_literal(namespace) and namespace != domain[1]:
        return f"{shown(match[0])} is not in the job's namespace"
    return None


@rule("missing-operator-file", Severity.WARNING)
def missing_operator_file(job: Job) -> Iterator[Problem]:
    """A command uses a file that the operator does not put there.

    Before v2beta1 the launcher reached workers through `/opt/kube/kubectl` and
    `/etc/mpi/kubexec.sh`; v2beta1 has neither. `/etc/mpi/discover_hosts.sh` came with v1.
    In every version, only the launcher gets `/etc/mpi/hostfile`.
    """
    worker = startup_of(job).worker
    if job.worker and worker.argv and not _is_mounted(job.worker, HOSTFILE):
        readers = (c for c in worker.commands if c.name not in LAUNCHERS and not c.doubtful)
        words = (word for command in readers for word in command.words[1:])
        if word := next((word for word in words if word.text == HOSTFILE), None):
            yield at_word(word, f"workers do not get {HOSTFILE}", "read it in the launcher")
    if job.uses_ssh:
        gone: tuple[str, ...] = ("/opt/kube/kubectl", KUBEXEC)
        hint = "the launcher reaches workers by ssh; remove it"
    elif job.shape.version.startswith("v1alpha"):
        gone, hint = (DISCOVERY_SCRIPT,), f"use {HOSTFILE}, or migrate the job"
    else:
        return
    for at, _, text in _texts(job, "/kube" if job.uses_ssh else DISCOVERY_SCRIPT):
        for file in gone:
            if file in text and not _is_mounted(job.launcher, file):
                message = f"the {job.shape.version} operator does not provide {file}"
                yield Problem(at, message, hint, excerpt=file)


def _texts(job: Job, needle: str) -> Iterator[tuple[FieldPath, str, str]]:
    """Yield the main containers' arguments and variables that hold `needle`, less comments.

    Each comes with its path, and with the option or the name that precedes it.
    """
    for role, process in processes_of(job):
        for index, word in enumerate(process.argv):
            if needle in word.text:
                lines = (
                    line for line in word.text.split("\n") if not line.lstrip().startswith("#")
                )
                yield word.at, process.argv[index - 1].text if index else "", "\n".join(lines)
        for index, variable in enumerate(role.main.get("env") or ()):
            if needle in (value := variable.get("value", "")):
                yield (*role.main_at, "env", index, "value"), variable.get("name", ""), value
