"""Variables and images that are not what their author expects."""

import re
from collections.abc import Iterator

from mpikit.linting.launch.dialects import INTEL_MPI, OPEN_MPI
from mpikit.linting.launch.open_mpi import KUBEXEC
from mpikit.linting.launch.placement import HOSTFILE
from mpikit.linting.launch.ssh_settings import relies_on_ssh
from mpikit.linting.launch.startup import dialect_of, startup_of
from mpikit.linting.launch.words import is_literal
from mpikit.linting.rule import Problem, rule
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role

_RETRY = "-o ConnectionAttempts=10"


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
        return {"OMPI_MCA_orte_default_hostfile": HOSTFILE, "OMPI_MCA_plm_rsh_agent": KUBEXEC}
    if not job.uses_ssh:
        return {}
    if dialect is INTEL_MPI:
        return {
            "I_MPI_HYDRA_HOST_FILE": HOSTFILE,
            "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS": _RETRY,
            "I_MPI_PERHOST": slots,
        }
    return {"HYDRA_HOST_FILE": HOSTFILE, "HYDRA_LAUNCH_EXTRA_ARGS": _RETRY}


@rule("unexpanded-variable", Severity.WARNING)
def unexpanded_variable(job: Job) -> Iterator[Problem]:
    """A variable is meant to extend the image's own, and replaces it.

    Kubernetes does not know the image's variables, so in `/opt/lib:$LD_LIBRARY_PATH` the second
    half stays as it is, in `env` and in an argument that no shell reads. The image's libraries
    are then not found, and without the system's folders in `PATH`, neither is ssh.

    This is a hint for a `PATH` that the launcher may do with, and where envsubst seems to fill
    the job in.
    """
    for role in job.roles:
        earlier = set()
        for index, variable in enumerate(role.main.get("env") or ()):
            name, value = variable.get("name", ""), variable.get("value", "")
            is_expanded = f"$({name})" in value and (name in earlier or "envFrom" in role.main)
            if "$" in value and not is_expanded:
                at = (*role.main_at, "env", index, "value")
                yield from _replacing(job, role, name, value, at)
            earlier.add(name)
    startup = startup_of(job)
    for launch in () if startup.launcher.has_entrypoint else startup.launches:
        for word in () if launch.word.script else launch.command.words:
            if "$" in word.text and "=" in word.text:
                name, _, value = word.text.partition("=")
                if f"$({name})" not in value or name not in startup.launcher.variables:
                    yield from _replacing(job, job.launcher, name, value, word.at)


def _replacing(job: Job, role: Role, name: str, value: str, at: FieldPath) -> Iterator[Problem]:
    folders = value.split(":")
    if len(folders) < 2 or {f"${name}", f"${{{name}}}", f"$({name})"}.isdisjoint(folders):
        return
    loses_system = {"/bin", "/usr/bin"}.isdisjoint(folders) and _searches_path(job, role)
    is_harmful = (name != "PATH" or loses_system) and not _is_for_envsubst(job, role)
    yield Problem(
        at,
        f"nothing expands {name} here, so the image's own is lost",
        f"list all of the folders, or export {name} in a script",
        severity=None if is_harmful else Severity.HINT,
    )


def _is_for_envsubst(job: Job, role: Role) -> bool:
    return "$" in job.name + role.main.get("image", "")


def _searches_path(job: Job, role: Role) -> bool:
    """Tell whether a container looks its command up, or the programs that lead to the ranks."""
    startup = startup_of(job)
    if role is job.launcher:
        return relies_on_ssh(job) or any("/" not in word.text for word in startup.launcher.argv[:1])
    return not job.uses_ssh or any("/" not in word.text for word in startup.worker.argv[:1])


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
