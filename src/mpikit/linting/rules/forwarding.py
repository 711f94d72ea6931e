"""Variables that are lost on the way to mpirun, or from there to the ranks."""

from collections.abc import Iterator, Sequence

from mpikit.linting.launch.arguments import Launch
from mpikit.linting.launch.dialects import DEEPSPEED, OPEN_MPI
from mpikit.linting.launch.forwarding import (
    FOR_RANKS,
    READ_AT_LOGIN,
    Lost,
    forwarding_of,
    lost_on_launcher,
    lost_on_workers,
    not_exported,
    only_launches,
)
from mpikit.linting.launch.placement import named_hostfiles
from mpikit.linting.launch.pointing import at_word
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.rule import Problem, rule
from mpikit.model.finding import Severity
from mpikit.model.job import Job
from mpikit.model.wording import some_of


@rule("variable-not-forwarded", Severity.WARNING)
def variable_not_forwarded(job: Job) -> Iterator[Problem]:
    """A variable is set on a container or in the launcher's script, and the ranks do not get it.

    Over ssh, a rank starts in a fresh login, without the worker container's `env`. Of the
    launcher's variables, Open MPI passes on only those that `-x` names and that are exported,
    and deepspeed only a few, such as `NCCL_*`. Intel MPI, MPICH and Horovod pass on all.

    A variable of the launcher is not reported if the command refers to it, or runs another
    program that may read it.
    """
    startup = startup_of(job)
    worker, launcher = startup.worker, startup.launcher
    if not job.worker or not (worker.variables or launcher.variables or launcher.assignments):
        return
    if (forwarding := forwarding_of(job)) is None:
        return
    launch = startup.launches[-1]
    if on_workers := lost_on_workers(job, forwarding):
        names = [each.name for each in on_workers]
        is_copy = all(n in launcher.variables and not n.startswith(FOR_RANKS) for n in names)
        yield _lost(
            on_workers, "ranks start over ssh and do not inherit", _way(launch, names[0], "=VALUE")
        )._replace(
            because=((*job.launcher.main_at, "env"),),
            severity=Severity.HINT if is_copy and not only_launches(job) else None,
        )
    reported = {each.name for each in on_workers}
    if lost := [each for each in lost_on_launcher(job, forwarding) if each.name not in reported]:
        yield _lost(lost, f"{launch.command.name} does not pass on", _way(launch, lost[0].name))
    if lost := not_exported(job, forwarding):
        yield _lost(lost, "-x cannot see the shell's own variable", f"export {lost[0].name}")


def _lost(variables: Sequence[Lost], cause: str, hint: str) -> Problem:
    _, at, word = variables[0]
    names = some_of([each.name for each in variables], most=1)
    return Problem(at, f"{cause} {names}", hint, excerpt=word.excerpt() if word else "")


def _way(launch: Launch, name: str, value: str = "") -> str:
    if launch.dialect is OPEN_MPI:
        return f"add -x {name}{value} to mpirun's options"
    if launch.dialect is DEEPSPEED:
        return f"write {name}=VALUE into the launcher's ~/.deepspeed_env"
    return f"set {name} on the launcher" if value else f"add -genv {name} VALUE to mpirun's options"


@rule("environment-dropped", Severity.WARNING)
def environment_dropped(job: Job) -> Iterator[Problem]:
    """mpirun starts behind `sudo`, a login shell or `env -i`, without the container's variables.

    The operator names the hostfile in a variable, so every rank then runs on the launcher.
    `sudo -E`, `gosu`, `runuser -u` and `su` without `-` or `-l` keep the variables.

    With `--hostfile`, Open MPI 4 still loses the variable that makes it keep the workers'
    domain, unless the image sets that; this is a hint.
    """
    startup = startup_of(job)
    for launch in startup.launches if job.worker else ():
        wrapper = launch.command.cleared_by
        if wrapper and launch.is_complete and not startup.launcher.mentions(*READ_AT_LOGIN):
            loss, severity = _loss(job, launch)
            keeping = {"sudo": "use sudo -E", "env": "leave the variables as they are"}
            if loss:
                yield at_word(
                    wrapper,
                    f"{wrapper.basename} drops the container's variables, so {loss}",
                    keeping.get(wrapper.basename, "do not ask for a login shell"),
                )._replace(severity=severity)


def _loss(job: Job, launch: Launch) -> tuple[str, Severity | None]:
    name, is_open_mpi = launch.command.name, launch.dialect is OPEN_MPI
    has_hosts = "hostfile" in launch.last or "host" in launch.last or named_hostfiles(launch)
    if launch.is_mpirun and not has_hosts:
        return f"{name} finds no hostfile and runs every rank on the launcher", None
    if is_open_mpi and not job.uses_ssh and launch.parameter("plm_rsh_agent") is None:
        return f"{name} tries ssh in place of kubectl exec", None
    passed = {option.value for option in launch.all("x")}
    for variable in startup_of(job).launcher.variables:
        is_meant = variable in passed if is_open_mpi else variable.startswith(FOR_RANKS)
        if is_meant and variable not in launch.command.variables:
            return f"{name} cannot pass on {variable}", None
    if is_open_mpi and job.uses_ssh and launch.parameter("orte_keep_fqdn_hostnames") is None:
        return "Open MPI 4 cuts the domain off the workers' names", Severity.HINT
    return "", None
