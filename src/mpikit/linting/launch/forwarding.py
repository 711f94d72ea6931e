"""Which of a job's variables get from its containers to its ranks."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mpikit.linting.launch.arguments import Launch
from mpikit.linting.launch.dialects import DEEPSPEED, LAUNCHERS, OPEN_MPI
from mpikit.linting.launch.process import CHORES, Process
from mpikit.linting.launch.ssh_settings import relies_on_ssh
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.launch.words import Word, is_literal
from mpikit.model.fields import FieldPath
from mpikit.model.job import Job, Role

FOR_RANKS = ("NCCL_", "RCCL_", "HCCL_", "FI_", "UCX_", "HOROVOD_", "OMP_", "TORCH_", "GLOO_")
"""The beginnings of variables that only a rank reads."""

READ_AT_LOGIN = ("/environment", "profile", "bashrc", "sudoers", "mca-params.conf")
"""Parts of the names of files that give a login its variables."""

_FOR_SSHD = frozenset({"sshd", "ssh-keygen", "set", "mkdir", "chmod", "chown", "sleep", "wait"})
_FOR_THE_CONTAINER = ("NVIDIA_", "MELLANOX_", "HABANA_VISIBLE", "SSH", "KUBE", "LC_")
_FOR_LAUNCHERS = ("OMPI_", "OPAL_", "ORTE_", "PRTE_", "PMIX_", "HWLOC_", "I_MPI_", "HYDRA_")
_FOR_LAUNCHERS_TOO = ("MPIEXEC_", "MPI_", "PDSH_", "DS_", "LD_", "TMP", "PIP_")
_SET_AT_LOGIN = frozenset({"PATH", "HOME", "USER", "TZ", "LANG", "TERM", "DEBIAN_FRONTEND"})
_PASSED_BY_DEEPSPEED = ("NCCL", "HCCL", "HABANA", "PT_HPU", "PYTHON", "UCX", "MV2", "MLFLOW")
_REFERENCE = r"\$[({]?(\w+)"
_UNREADABLE_CHOICES = frozenset({"fwd-environment", "genvlist", "envlist", "genvexcl", "envexcl"})


class Lost(NamedTuple):
    name: str
    at: FieldPath
    word: Word | None = None
    """The assignment, for a variable that a script sets."""


class Forwarding(NamedTuple):
    """What a job's launches give their ranks."""

    given: set[str]
    """With a value on the command line."""
    named: set[str]
    """With the launcher's value, if it has one."""
    prefixes: tuple[str, ...]
    """Likewise, all that begin so."""

    def passes(self, name: str) -> bool:
        return name in self.given or name in self.named or name.startswith(self.prefixes)


def forwarding_of(job: Job) -> Forwarding | None:
    """Return what is passed on, unless a launch or its choice of variables cannot be read."""
    startup = startup_of(job)
    given, named, prefixes = set[str](), set[str](), set[str]()
    for launch in startup.launches:
        if not launch.is_complete or _chooses_unseen(launch, startup.launcher):
            return None
        prefixes.update(_passed_unasked(launch))
        for option in launch.options:
            if option.name in ("x", "env", "genv", "prepend-env", "append-env"):
                name, equals, _ = option.value.partition("=")
                if not is_literal(name):
                    return None
                if name.endswith("*"):
                    prefixes.add(name[:-1])
                (named if option.name == "x" and not equals else given).add(name)
    return Forwarding(given, named, tuple(prefixes)) if startup.launches else None


def _chooses_unseen(launch: Launch, launcher: Process) -> bool:
    if launch.dialect is DEEPSPEED:
        has_file = launcher.mentions(".deepspeed_env") or "DS_ENV_FILE" in launch.command.variables
        return has_file or "launcher_args" in launch.last
    has_list = launch.parameter("mca_base_env_list") is not None
    return has_list or not _UNREADABLE_CHOICES.isdisjoint(launch.last)


def _passed_unasked(launch: Launch) -> Sequence[str]:
    if launch.dialect is OPEN_MPI or "genvnone" in launch.last or "envnone" in launch.last:
        return ()
    return _PASSED_BY_DEEPSPEED if launch.dialect is DEEPSPEED else ("",)


def lost_on_workers(job: Job, forwarding: Forwarding) -> list[Lost]:
    """Return the worker container's variables that a login over ssh leaves behind."""
    startup = startup_of(job)
    worker = startup.worker
    if not (job.worker and worker.variables) or _may_keep_variables(worker):
        return []

    def arrives(name: str) -> bool:
        may_be_set = name.endswith("PATH") or any(
            launch.command.doubtful or name in launch.command.variables
            for launch in startup.launches
        )
        return name in forwarding.given or (forwarding.passes(name) and may_be_set)

    lost = [each for each in _in_container(job.worker) if not arrives(each.name)]
    return _unused(job.worker, lost) if lost and relies_on_ssh(job) else []


def _may_keep_variables(worker: Process) -> bool:
    """Tell whether a worker may do more than start sshd, such as save its variables for logins."""
    if worker.has_entrypoint and worker.argv:
        return True
    runs_more = any(command.name not in _FOR_SSHD for command in worker.commands)
    return runs_more or worker.mentions(*READ_AT_LOGIN, "SetEnv")


def lost_on_launcher(job: Job, forwarding: Forwarding) -> list[Lost]:
    """Return the launcher's variables that neither its ranks get nor anything else may read."""
    startup = startup_of(job)
    launcher = startup.launcher
    exports = [
        Lost(each.name, each.word.at, each.word)
        for each in launcher.assignments
        if each.is_exported and each.step <= _last_launch(launcher) and _may_matter(each.name)
    ]
    in_workers = () if relies_on_ssh(job) else startup.worker.variables
    lost = [
        each
        for each in (*_in_container(job.launcher, but="fieldRef"), *exports)
        if not forwarding.passes(each.name) and each.name not in in_workers
    ]
    has_other_readers = lost and not only_launches(job)
    lost = [each for each in lost if _is_for_ranks(each.name, bool(has_other_readers))]
    return _unused(job.launcher, lost) if lost else []


def not_exported(job: Job, forwarding: Forwarding) -> list[Lost]:
    """Return the variables that `-x` names and that the script keeps to its own shell."""
    launcher = startup_of(job).launcher
    if not launcher.assignments or launcher.mentions("set -a", "allexport"):
        return []
    exported = {each.name for each in launcher.assignments if each.is_exported}
    return [
        Lost(each.name, each.word.at, each.word)
        for each in launcher.assignments
        if each.name in forwarding.named and not each.name.endswith("PATH")
        if each.name not in exported and each.name not in launcher.variables
    ]


def only_launches(job: Job) -> bool:
    """Tell whether nothing in the launcher's container could read a variable for itself."""
    startup = startup_of(job)
    launcher = startup.launcher
    return not launcher.has_entrypoint and all(
        command.name in CHORES or (command.name in LAUNCHERS and not command.doubtful)
        for command in launcher.commands
    )


def _is_for_ranks(name: str, has_other_readers: bool) -> bool:
    if name.startswith(FOR_RANKS):
        return True
    return not has_other_readers and not name.startswith(_FOR_LAUNCHERS_TOO)


def _last_launch(launcher: Process) -> int:
    commands = launcher.commands
    return next((at for at in reversed(range(len(commands))) if commands[at].name in LAUNCHERS), -1)


def _in_container(role: Role, but: str = "") -> list[Lost]:
    """Return the variables that may matter to a rank, `but` for those with such a source."""
    return [
        Lost(variable["name"], (*role.main_at, "env", index, "name"))
        for index, variable in enumerate(role.main.get("env") or ())
        if _may_matter(variable.get("name", "")) and but not in (variable.get("valueFrom") or ())
    ]


def _may_matter(name: str) -> bool:
    is_for_others = name in _SET_AT_LOGIN or name.startswith(_FOR_THE_CONTAINER + _FOR_LAUNCHERS)
    return bool(name) and is_literal(name) and not is_for_others


def _unused(role: Role, variables: list[Lost]) -> list[Lost]:
    """Leave out those that the container's own command or other variables refer to."""
    texts = [*role.main.get("command", ()), *role.main.get("args", ())]
    texts += [variable.get("value", "") for variable in role.main.get("env") or ()]
    uses = Counter(re.findall(_REFERENCE, " ".join(texts)))
    uses.update(" ".join(re.findall(r"\bunset ([\w -]+)", "\n".join(texts))).split())
    for name, _, word in variables:  # `A=/opt:$A` is no use of A.
        uses[name] -= re.findall(_REFERENCE, word.text).count(name) if word else 0
    unused = {each.name: each for each in variables if uses[each.name] <= 0}
    return sorted(unused.values(), key=lambda each: not each.name.startswith(FOR_RANKS))
