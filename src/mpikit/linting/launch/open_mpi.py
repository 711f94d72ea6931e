"""Which release of Open MPI a job runs, and what release 5 misses of the operator's variables."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mpikit.linting.facts import once_per_job
from mpikit.linting.launch.arguments import Launch, Option
from mpikit.linting.launch.dialects import ONLY_OPEN_MPI_4, ONLY_OPEN_MPI_5, OPEN_MPI
from mpikit.linting.launch.placement import HOSTFILE
from mpikit.linting.launch.startup import dialect_of, is_run_by_mpikit, launching_of
from mpikit.model.edit import Fix, Set
from mpikit.model.job import Job
from mpikit.model.settings import Settings

KUBEXEC = "/etc/mpi/kubexec.sh"

_IN_A_NAME = r"(?<![a-z])(?:open[-_]?mpi|ompi)[-_:/]?v?([345](?:\.\d{1,3}){0,2})(?!\d|[\da-f]{5})"
_ONLY_IN = dict.fromkeys(ONLY_OPEN_MPI_4, 4) | dict.fromkeys(ONLY_OPEN_MPI_5, 5)
_OWN_HOSTS = frozenset({"host", "hostfile", "rankfile"})
_LAST_TO_HONOUR, _FIRST_TO_IGNORE = (5, 0, 3), (5, 0, 8)
"""Of the releases that were run with OMPI_MCA_orte_default_hostfile."""


class Release(NamedTuple):
    version: tuple[int, ...]
    """As far as it is told: (5,) or (5, 0, 8)."""
    evidence: str = ""
    """What in the job tells it, unless a setting does."""

    def __str__(self) -> str:
        name = f"Open MPI {'.'.join(map(str, self.version))}"
        return f"{name} (going by {self.evidence})" if self.evidence else name

    @property
    def is_5(self) -> bool:
        return self.version >= (5,)

    @property
    def ignores_old_variables(self) -> bool | None:
        """A version without its last number is taken for the newest of its series."""
        newest = (*self.version, 99, 99)[:3]
        return None if _LAST_TO_HONOUR < newest < _FIRST_TO_IGNORE else newest > _LAST_TO_HONOUR


def release_of(job: Job, settings: Settings) -> Release | None:
    """Go by the setting, then by the names of mpirun and of its image, then by its options."""
    if settings.open_mpi_version:
        return Release(settings.open_mpi_version)
    return _release_by_the_job(job)


@once_per_job
def _release_by_the_job(job: Job) -> Release | None:
    launches = [launch for launch in launching_of(job).launches if launch.dialect is OPEN_MPI]
    names = [(path, "mpirun's path") for launch in launches for path in _paths(job, launch)]
    for name, evidence in (*names, (job.launcher.main.get("image", ""), "the image's name")):
        name = name.lower()
        if "mpi" in name.removesuffix("mpirun") and (found := re.search(_IN_A_NAME, name)):
            return Release(tuple(map(int, found[1].split("."))), evidence)
    options = options_of_one_release(job)
    return next((Release((major,), option.spelling) for option, major in options), None)


def _paths(job: Job, launch: Launch) -> Iterator[str]:
    """Yield what says where mpirun is installed. Of `PATH`, only the first folder does."""
    yield launch.word.text
    if "prefix" in launch.last:
        yield launch.last["prefix"].value
    if "/" not in launch.word.text and "PATH" in launch.command.variables:
        stated, assigned = (
            job.launcher.main.get("env") or (),
            launching_of(job).launcher.assignments,
        )
        paths = [each.get("value", "") for each in stated if each.get("name") == "PATH"]
        paths += [each.word.text for each in assigned if each.name == "PATH"]
        yield from (path.partition(":")[0] for path in paths[-1:])


@once_per_job
def options_of_one_release(job: Job) -> list[tuple[Option, int]]:
    """Return each option that only release 4 or only release 5 has, with that number."""
    return [
        (option, major)
        for launch in launching_of(job).launches
        if launch.dialect is OPEN_MPI
        for option in launch.options
        if (major := _ONLY_IN.get(option.spelling.lstrip("-"))) and option.dialect is OPEN_MPI
    ]


def rests_on_old_variable(job: Job) -> bool:
    """Tell whether only variables that Open MPI 5 ignores lead to the workers, for all we see."""
    if not job.worker or dialect_of(job) is not OPEN_MPI or is_run_by_mpikit(job):
        return False
    launching = launching_of(job)
    if not launching.launches:
        return "PRTE_MCA_prte_default_hostfile" not in launching.launcher.variables
    return any(map(needs_default_hostfile, launching.launches))


def needs_default_hostfile(launch: Launch) -> bool:
    return (
        launch.dialect is OPEN_MPI
        and _OWN_HOSTS.isdisjoint(launch.last)
        and not launch.command.cleared_by
        and launch.parameter("prte_default_hostfile") is None
    )


def hostfile_fix(job: Job) -> Fix:
    """Return the fix that sets release 5's own variables. Release 4 takes no notice of them."""
    wanted = {
        "PRTE_MCA_prte_default_hostfile": HOSTFILE,
        "PRTE_MCA_prte_keep_fqdn_hostnames": "true",
    } | ({} if job.uses_ssh else {"PRTE_MCA_plm_ssh_agent": KUBEXEC})
    stated, at = job.launcher.main.get("env") or [], (*job.launcher.main_at, "env")
    names = {variable.get("name") for variable in stated}
    added = [{"name": name, "value": value} for name, value in wanted.items() if name not in names]
    edits = (Set((*at, index), entry) for index, entry in enumerate(added, len(stated)))
    return Fix(tuple(edits) if stated else (Set(at, added),), safe=True)
