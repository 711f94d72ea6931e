"""The order in which a job is adapted."""

from mpikit.conversion.adapting.endings import adapt_endings
from mpikit.conversion.adapting.launcher import adapt_launcher
from mpikit.conversion.adapting.main_container import adapt_main_container
from mpikit.conversion.adapting.restarts import adapt_restarts
from mpikit.conversion.adapting.size import adapt_size
from mpikit.conversion.adapting.strictness import adapt_to_strict_crd
from mpikit.conversion.adapting.transport import adapt_transport
from mpikit.conversion.crossing import Crossing
from mpikit.model.job import Job

# Notes name places in the source, so the steps that shift list items come last.
_STEPS = (
    adapt_size,
    adapt_restarts,
    adapt_endings,
    adapt_launcher,
    adapt_transport,
    adapt_to_strict_crd,
    adapt_main_container,
)


def adapt(crossing: Crossing) -> Job:
    """Return the job to write, or raise `InvalidJobError` if that needs a value nobody gave."""
    job = crossing.source
    for step in _STEPS:
        job = step(job, crossing)
    return job
