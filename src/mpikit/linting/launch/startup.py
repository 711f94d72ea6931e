"""All that a job's main containers run, read once and shared by the rules."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from mpikit.conversion.shapes.v2beta1 import MPIKIT_MANAGER
from mpikit.linting.facts import once_per_job
from mpikit.linting.launch.arguments import Launch, read_launch
from mpikit.linting.launch.dialects import INTEL_MPI, LAUNCHERS, MPICH, OPEN_MPI, Dialect
from mpikit.linting.launch.placement import Placement, place
from mpikit.linting.launch.process import MAX_LAUNCHES, Process, read_process
from mpikit.model.job import Implementation, Job, Role


class Launching(NamedTuple):
    launcher: Process
    launches: Sequence[Launch]


class Startup(NamedTuple):
    launcher: Process
    worker: Process
    """Empty for a job without workers."""
    launches: Sequence[Launch]
    placements: Sequence[Placement]
    """Of those launches that can be laid out."""

    @property
    def working(self) -> list[Placement]:
        """Those of `placements` that do more than try the workers."""
        return [placement for placement in self.placements if not placement.launch.is_probe]


def dialect_of(job: Job) -> Dialect:
    """Return the MPI that the operator prepares the launcher for."""
    if job.implementation == Implementation.INTEL:
        return INTEL_MPI
    return MPICH if job.implementation == Implementation.MPICH else OPEN_MPI


def is_run_by_mpikit(job: Job) -> bool:
    """Tell a job for our own controller, which lacks some faults of upstream's operator."""
    return job.run_policy.managed_by == MPIKIT_MANAGER


@once_per_job
def launching_of(job: Job) -> Launching:
    """Return the launcher's part alone, which is all that a migration asks about."""
    launcher = read_process(job.launcher.main, job.launcher.main_at)
    calls = (command for command in launcher.commands if command.name in LAUNCHERS)
    launches = [read_launch(call, dialect_of(job)) for call in islice(calls, MAX_LAUNCHES)]
    return Launching(launcher, [launch for launch in launches if not launch.is_informational])


@once_per_job
def startup_of(job: Job) -> Startup:
    launcher, launches = launching_of(job)
    worker = read_process(job.worker.main, job.worker.main_at) if job.worker else _NOTHING
    placements = [placement for launch in launches if (placement := place(launch, job))]
    return Startup(launcher, worker, launches, placements)


def processes_of(job: Job) -> Iterator[tuple[Role, Process]]:
    startup = startup_of(job)
    return zip(job.roles, (startup.launcher, startup.worker), strict=False)


_NOTHING = read_process({}, ())
