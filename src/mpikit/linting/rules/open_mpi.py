"""Where Open MPI 5 differs from Open MPI 4."""

from collections.abc import Iterator

from mpikit.linting.launch.arguments import Option
from mpikit.linting.launch.dialects import OPEN_MPI
from mpikit.linting.launch.open_mpi import (
    KUBEXEC,
    hostfile_fix,
    needs_default_hostfile,
    options_of_one_release,
    release_of,
    rests_on_old_variable,
)
from mpikit.linting.launch.placement import HOSTFILE, Placement, mapping_of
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
    """mpirun's options are meant for another release of Open MPI than the job's.

    Release 5 added some options and dropped others. It takes `-N` and `-npernode` for a mapping,
    and so refuses them beside `--map-by`. And if it may oversubscribe, it goes by cores and no
    longer by slots, which puts the ranks on the first worker, unless it maps by slot or by node.
    `hostfile-ignored` says how the release is known.
    """
    startup = startup_of(job)
    launches = [launch for launch in startup.launches if launch.dialect is OPEN_MPI]
    if not launches or (release := release_of(job, settings)) is None:
        return
    for option, other in options_of_one_release(job):
        if other != (5 if release.is_5 else 4):
            message = f"{option.spelling} is an option of Open MPI {other}, not of {release}"
            yield at_word(option.word, message, "remove it")
    for launch in launches if release.is_5 else ():
        if (limit := launch.last.get("ppn")) and "map-by" in launch.last:
            message = f"{release} refuses {limit.spelling} together with --map-by"
            yield at_option(limit, message, f"write only --map-by ppr:{limit.value}:node")
    for placement in startup.working if release.is_5 else ():
        if cause := _disregards_slots(placement):
            message = f"with this, {release} disregards the slots and crowds the first worker"
            yield at_option(cause, message, "map by slot: --map-by slot:oversubscribe")


def _disregards_slots(placement: Placement) -> Option | None:
    launch = placement.launch
    if launch.dialect is not OPEN_MPI or placement.limit or (placement.hosts_used or 0) < 2:
        return None
    mapping, binding = mapping_of(launch), launch.last.get("bind-to")
    default = "slot" if binding and not binding.value.startswith(("core", "hwthread")) else "core"
    if (mapping.partition(":")[0] or default) in ("slot", "node") or "span" in mapping:
        return None
    return launch.last.get("map-by" if ":oversub" in mapping else "oversubscribe")
