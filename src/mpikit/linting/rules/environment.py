"""Variables and images that do not reach the ranks as their author expects."""

import re
from collections.abc import Iterator, Sequence

from mpikit.linting.launch.arguments import Launch
from mpikit.linting.launch.dialects import INTEL_MPI, OPEN_MPI
from mpikit.linting.launch.placement import HOSTFILE
from mpikit.linting.launch.ssh_settings import relies_on_ssh
from mpikit.linting.launch.startup import dialect_of, startup_of
from mpikit.linting.launch.words import is_literal
from mpikit.linting.rule import Problem, rule
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role

_RETRY = "-o ConnectionAttempts=10"
_KUBEXEC = "/etc/mpi/kubexec.sh"
_FOR_RANKS = ("NCCL_", "RCCL_", "HCCL_", "FI_", "UCX_", "HOROVOD_", "OMP_", "TORCH_", "GLOO_")
_FOR_THE_CONTAINER = ("NVIDIA_", "MELLANOX_", "HABANA_VISIBLE", "OMPI_", "I_MPI_", "HYDRA_", "SSH")
_SET_AT_LOGIN = frozenset({"PATH", "HOME", "USER", "TZ", "LANG", "DEBIAN_FRONTEND"})


@rule("overridden-variable", Severity.WARNING, about=["env"])
def overridden_variable(job: Job) -> Iterator[Problem]:
    """The launcher sets a variable that the operator sets too.

    The operator appends its own, and the last one wins. An ssh port or key that is given in
    `OMPI_MCA_plm_rsh_args` is lost this way; on mpirun's command line it counts.
    """
    variables = job.launcher.main.get("env")
    injected = _injected(job) if variables else {}
    for index, variable in enumerate(variables or ()):
        name, value = variable.get("name", ""), variable.get("value", "$")
        if name in injected and value != injected[name] and is_literal(value + injected[name]):
            parameter = name.removeprefix("OMPI_MCA_")
            yield Problem(
                (*job.launcher.main_at, "env", index, "name"),
                f"the operator overrides {name} with {injected[name]!r}",
                f"pass --mca {parameter} to mpirun instead"
                if parameter != name
                else "export it in the launcher's script instead",
                because=(job.path_of("implementation"),) if "implementation" in job.origins else (),
            )


def _injected(job: Job) -> dict[str, str]:
    dialect = dialect_of(job)
    slots = str(job.known_slots or "$")
    if dialect is OPEN_MPI:
        if job.uses_ssh:
            return {"OMPI_MCA_orte_default_hostfile": HOSTFILE, "OMPI_MCA_plm_rsh_args": _RETRY}
        return {"OMPI_MCA_orte_default_hostfile": HOSTFILE, "OMPI_MCA_plm_rsh_agent": _KUBEXEC}
    if not job.uses_ssh:
        return {}
    if dialect is INTEL_MPI:
        return {
            "I_MPI_HYDRA_HOST_FILE": HOSTFILE,
            "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS": _RETRY,
            "I_MPI_PERHOST": slots,
        }
    return {"HYDRA_HOST_FILE": HOSTFILE, "HYDRA_LAUNCH_EXTRA_ARGS": _RETRY}


@rule("unexpanded-variable", Severity.WARNING, about=["env"])
def unexpanded_variable(job: Job) -> Iterator[Problem]:
    """A variable is meant to extend the image's own, and replaces it.

    Kubernetes does not know the image's variables, so in `/opt/bin:$PATH` the second half
    stays as it is. Without the system's folders, mpirun finds neither ssh nor its program.

    This is a hint where the launcher may do without them, or envsubst seems to fill the job in.
    """
    for role in job.roles:
        for index, variable in enumerate(role.main.get("env") or ()):
            name, value = variable.get("name", ""), variable.get("value", "")
            if "$" not in value or "envFrom" in role.main:
                continue
            folders = value.split(":")
            if len(folders) > 1 and {f"${name}", f"${{{name}}}", f"$({name})"} & set(folders):
                loses_system = name == "PATH" and {"/bin", "/usr/bin"}.isdisjoint(folders)
                yield Problem(
                    (*role.main_at, "env", index, "value"),
                    f"nothing expands {name} here, so the image's own is lost",
                    f"list all of the folders, or export {name} in a script",
                    severity=None if loses_system and _searches_path(job, role) else Severity.HINT,
                )


def _searches_path(job: Job, role: Role) -> bool:
    if role is not job.launcher or not is_literal(job.name + role.main.get("image", "")):
        return False
    return relies_on_ssh(job) or any(
        "/" not in word.text for word in startup_of(job).launcher.argv[:1]
    )


@rule("variable-not-forwarded", Severity.WARNING, about=["env"])
def variable_not_forwarded(job: Job) -> Iterator[Problem]:
    """A variable is set on a container, and the ranks do not get it.

    Over ssh, a rank starts in a fresh login, without the worker container's `env`. Open MPI
    passes on only those of the launcher's variables that `-x` names.

    This is a hint for a variable that may be meant for the container itself.
    """
    startup = startup_of(job)
    worker, launcher = startup.worker, startup.launcher
    if not job.worker or not (worker.variables or launcher.variables):
        return
    forwarded = _forwarded(startup.launches)
    if forwarded is None:
        return
    runs_only_sshd = all(command.name == "sshd" for command in worker.commands)
    if not relies_on_ssh(job):
        forwarded |= worker.variables.keys()
    elif runs_only_sshd and not (worker.has_entrypoint and worker.argv):
        lost = [name for name in worker.variables if name not in forwarded and _may_matter(name)]
        if lost and (lost := _unused(job.worker, lost)):
            is_copy = all(n in launcher.variables and not n.startswith(_FOR_RANKS) for n in lost)
            problem = _lost(job.worker, lost, "ranks start over ssh and do not inherit")
            yield problem._replace(severity=Severity.HINT if is_copy else None)
            return
    lost = [name for name in launcher.variables if name.startswith(_FOR_RANKS)]
    lost = [name for name in lost if name not in forwarded]
    if lost and (lost := _unused(job.launcher, lost)):
        yield _lost(job.launcher, lost, "mpirun does not pass on")


def _forwarded(launches: Sequence[Launch]) -> set[str] | None:
    """Return the variables that Open MPI is told to pass on, if all of them can be known."""
    if not launches or not all(one.dialect is OPEN_MPI and one.is_complete for one in launches):
        return None
    if any(launch.parameter("mca_base_env_list") for launch in launches):
        return None
    names = {option.value.partition("=")[0] for one in launches for option in one.all("x")}
    return names if all(is_literal(name) and "*" not in name for name in names) else None


def _may_matter(name: str) -> bool:
    return name not in _SET_AT_LOGIN and not name.startswith(_FOR_THE_CONTAINER)


def _unused(role: Role, names: list[str]) -> list[str]:
    """Leave out the variables that the container's own command or other variables refer to."""
    texts = [*role.main.get("command", ()), *role.main.get("args", ())]
    texts += [variable.get("value", "") for variable in role.main["env"]]
    used = set(re.findall(r"\$[({]?(\w+)", " ".join(texts)))
    return [name for name in names if name and name not in used]


def _lost(role: Role, names: list[str], cause: str) -> Problem:
    index = [variable.get("name") for variable in role.main["env"]].index(names[0])
    more = f" and {len(names) - 1} more" if len(names) > 1 else ""
    return Problem(
        (*role.main_at, "env", index, "name"),
        f"{cause} {names[0]}{more}",
        f"add -x {names[0]}=VALUE to mpirun's options",
    )


@rule("image-versions-differ", Severity.WARNING)
def image_versions_differ(job: Job) -> Iterator[Problem]:
    """The launcher and the workers run different versions of one image.

    Usually one tag was raised and the other forgotten. mpirun and its daemons must be of the
    same release, and the ranks run the workers' copy of the program. Different images, such
    as a slim one for the launcher, are not reported.
    """
    if not job.worker:
        return
    ours, theirs = job.launcher.main.get("image", ""), job.worker.main.get("image", "")
    if ours == theirs or "@" in ours + theirs:
        return
    (name, _, tag), (other_name, _, other_tag) = ours.rpartition(":"), theirs.rpartition(":")
    patterns = {re.sub(r"[\d.]+", "0", text) for text in (tag, other_tag)}
    if name and name == other_name and "/" not in tag and len(patterns) == 1:
        yield Problem(
            (*job.worker.main_at, "image"),
            f"the workers run {other_tag} of this image, and the launcher {tag}",
            "use the same tag for both",
            because=((*job.launcher.main_at, "image"),),
        )
