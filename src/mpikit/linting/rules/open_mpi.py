"""Where Open MPI 5 differs from Open MPI 4."""

from collections.abc import Iterator

from mpikit.linting.launch.dialects import OPEN_MPI
from mpikit.linting.launch.open_mpi import (
    KUBEXEC,
    hostfile_fix,
    needs_default_hostfile,
    only_release_with,
    release_of,
    rests_on_old_variable,
)
from mpikit.linting.launch.placement import HOSTFILE
from mpikit.linting.launch.pointing import at_option, at_word
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.rule import Problem, rule_under_settings
from mpikit.model.finding import Severity
from mpikit.model.job import Job
from mpikit.model.settings import Settings


@rule_under_settings("hostfile-ignored", Severity.WARNING)
def hostfile_ignored(job: Job, settings: Settings) -> Iterator[Problem]:
    """Open MPI 5 does not find the workers, runs every rank on the launcher, and succeeds.

    Upstream's operators name the hostfile in `OMPI_MCA_orte_default_hostfile`. Releases 4.1.6
    and 5.0.3 read that; 5.0.8 and later read only `PRTE_MCA_prte_default_hostfile`. Setting it
    does no harm to release 4. mpikit's controller sets both.

    The release is known from `--open-mpi-version` (`openMpiVersion` in `.mpikit.yaml`), from
    the name of the image or mpirun's path, or from an option that only one release has. This is
    a hint where it is not known, or where the call of mpirun cannot be seen whole.
    """
    if not rests_on_old_variable(job):
        return
    release = release_of(job, settings)
    ignores = release.ignores_old_variables if release else None
    launch = next(filter(needs_default_hostfile, startup_of(job).launches), None)
    if ignores is False or not (launch or ignores):
        return
    subject = str(release) if ignores else "Open MPI 5.0.8 or later, if the image has that,"
    hint = f"set PRTE_MCA_prte_default_hostfile to {HOSTFILE} on the launcher"
    is_seen = launch and launch.is_complete and "envFrom" not in job.launcher.main
    deciding = (job.path_of(key) for key in ("implementation", "managed_by") if key in job.origins)
    yield Problem(
        launch.word.at if launch else (*job.launcher.main_at, "image"),
        f"{subject} ignores the operator's hostfile variable, and runs every rank on the launcher",
        hint if job.uses_ssh else f"{hint}, and PRTE_MCA_plm_ssh_agent to {KUBEXEC}",
        fix=hostfile_fix(job),
        because=((*job.launcher.main_at, "env"), *deciding),
        excerpt=launch.word.excerpt() if launch else "",
        severity=None if ignores and is_seen else Severity.HINT,
    )


@rule_under_settings("wrong-open-mpi-release", Severity.WARNING)
def wrong_open_mpi_release(job: Job, settings: Settings) -> Iterator[Problem]:
    """mpirun gets options that the job's release of Open MPI refuses.

    Release 5 added some options and dropped others. It also takes `-N` and `-npernode` for a
    mapping, so it refuses them beside `--map-by`. `hostfile-ignored` says how the release is known.
    """
    launches = [launch for launch in startup_of(job).launches if launch.dialect is OPEN_MPI]
    release = release_of(job, settings) if launches else None
    for launch in launches if release else ():
        major = 5 if release and release.is_5 else 4
        for option in launch.options:
            if (other := only_release_with(option)) not in (None, major):
                message = f"{option.spelling} is an option of Open MPI {other}, not of {release}"
                yield at_word(option.word, message, "remove it")
        limit = launch.last.get("ppn")
        if major == 5 and limit and "map-by" in launch.last:
            message = f"{release} refuses {limit.spelling} together with --map-by"
            yield at_option(limit, message, f"write only --map-by ppr:{limit.value}:node")
