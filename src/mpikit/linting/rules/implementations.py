"""Where Open MPI, Intel MPI and MPICH differ."""

from collections.abc import Iterator

from mpikit.linting.launch.arguments import Launch
from mpikit.linting.launch.dialects import INTEL_MPI, OPEN_MPI
from mpikit.linting.launch.identity import user_behind
from mpikit.linting.launch.pointing import at_word, unless_doubtful
from mpikit.linting.launch.startup import dialect_of, startup_of
from mpikit.linting.rule import Problem, rule
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Provenance
from mpikit.model.shape import Shape

_ROOT_VARIABLES = ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM")


@rule("wrong-mpi-implementation", Severity.ERROR)
def wrong_mpi_implementation(job: Job) -> Iterator[Problem]:
    """mpirun gets an option of another MPI than the one that the job names.

    Either mpirun refuses the option, or the image holds that other MPI, which does not read
    the variables through which the operator points at the hostfile. `-x`, `--mca` and
    `--allow-run-as-root` are Open MPI's; `-genv`, `-ppn` and `-f` are Intel MPI's and MPICH's.

    This is a warning where the job names no implementation.
    """
    expected = dialect_of(job)
    origin = job.origins.get("implementation")
    has_field = job.shape in (Shape.V2BETA1, Shape.V1ALPHA2_RELEASED)
    is_named = origin is not None and origin.provenance is Provenance.WRITTEN
    because = (origin.path,) if origin else ()
    for launch in startup_of(job).launches:
        if not launch.is_mpirun:
            continue
        if stray := next((o for o in launch.options if o.dialect is not launch.dialect), None):
            yield at_word(
                stray.word,
                f"{stray.spelling} is an option of {stray.dialect.name}, "
                f"and the call is otherwise for {launch.dialect.name}",
                _equivalent(stray.name, launch.dialect is OPEN_MPI),
            )._replace(because=because, severity=unless_doubtful(launch))
        elif launch.dialect is not expected and has_field and origin:
            finds_hosts = _is_given_hosts(launch)
            if is_named or not finds_hosts:
                problem = _contradiction(job, launch)._replace(because=because)
                is_certain = is_named and not finds_hosts and not launch.is_doubtful
                yield problem if is_certain else problem._replace(severity=Severity.WARNING)


def _is_given_hosts(launch: Launch) -> bool:
    variables = ("I_MPI_HYDRA_HOST_FILE", "HYDRA_HOST_FILE", "OMPI_MCA_orte_default_hostfile")
    is_in_options = "hostfile" in launch.last or "host" in launch.last
    return is_in_options or any(name in launch.command.variables for name in variables)


def _contradiction(job: Job, launch: Launch) -> Problem:
    expected = dialect_of(job)
    owner = "Intel MPI or MPICH" if expected is OPEN_MPI else launch.dialect.name
    contrast = f"but the job is set up for {expected.name}"
    hint = f"set {job.path_of('implementation')[-1]} to the MPI in the image"
    for option in launch.options:
        if option.spelling.lstrip("-") not in expected.arities:
            hint += f", or else {_equivalent(option.name, expected is OPEN_MPI)}"
            return at_word(option.word, f"{option.spelling} is for {owner}, {contrast}", hint)
    message = f"by its path or its variables this {launch.command.name} is {owner}, {contrast}"
    return at_word(launch.word, message, hint)._replace(severity=Severity.WARNING)


def _equivalent(name: str, in_open_mpi: bool) -> str:
    open_mpi = {"genv": "-x NAME=VALUE", "env": "-x NAME=VALUE", "ppn": "-N", "host": "--host"}
    hydra = {
        "x": "-genv NAME VALUE",
        "ppn": "-ppn",
        "np": "-n",
        "host": "-hosts",
        "tag-output": "-l",
    }
    spelling = (open_mpi if in_open_mpi else hydra).get(name)
    return f"write {spelling}" if spelling else "remove the option"


@rule("root-without-permission", Severity.ERROR)
def root_without_permission(job: Job) -> Iterator[Problem]:
    """Open MPI's mpirun runs as root without `--allow-run-as-root`.

    It refuses to start. The option can be replaced by setting both `OMPI_ALLOW_RUN_AS_ROOT`
    and `OMPI_ALLOW_RUN_AS_ROOT_CONFIRM` to 1; one of them is not enough.

    This is a hint where the image decides who the user is.
    """
    for launch in startup_of(job).launches if dialect_of(job) is OPEN_MPI else ():
        if launch.dialect is not OPEN_MPI or "allow-run-as-root" in launch.last:
            continue
        user, variables = user_behind(launch.command, job.launcher), launch.command.variables
        unset = [name for name in _ROOT_VARIABLES if variables.get(name, "") not in ("1", None)]
        if user.is_root is False or not (unset and launch.is_complete and launch.programs):
            continue
        name = launch.command.name
        if user.is_root:
            message, severity = f"{name} refuses to run as root", _if_surely_open_mpi(job, launch)
        else:
            message = f"{name} refuses to run if the image's user is root"
            severity = Severity.WARNING if len(unset) == 1 else Severity.HINT
        hint = f"set {unset[0]} to 1 too" if len(unset) == 1 else "add --allow-run-as-root"
        words = (launch.word.text, "--allow-run-as-root")
        yield at_word(launch.word, message, hint)._replace(
            fix=launch.word.replaced(job.launcher, words, safe=False) if user.is_root else None,
            because=(user.at, (*job.launcher.main_at, "env")),
            severity=severity,
        )


def _if_surely_open_mpi(job: Job, launch: Launch) -> Severity | None:
    """Older shapes cannot name their MPI, so only an option of Open MPI's own gives it away."""
    is_told = job.shape is Shape.V2BETA1 or any(
        option.spelling.lstrip("-") not in INTEL_MPI.arities for option in launch.options
    )
    return unless_doubtful(launch) if is_told else Severity.WARNING
