"""From a manifest to the job that its operator would run."""

from mpikit.conversion.header import require_shape
from mpikit.conversion.shapes.catalog import SHAPES
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object
from mpikit.model.finding import errors_in
from mpikit.model.job import Job, Units
from mpikit.model.settings import Settings
from mpikit.model.sizing import UNITS_PER_NODE_UNKNOWN, UNKNOWN_VALUE, allocate
from mpikit.schemas import Checked


def read_job(sound: Object, settings: Settings) -> Job:
    """Read what `validate` found sound. Only a job with no launcher to speak of is refused."""
    return SHAPES[require_shape(sound)].read(sound, settings)


def read_valid_job(checked: Checked, settings: Settings) -> Job:
    """Read a manifest, or raise `InvalidJobError` with every error in it."""
    if errors := errors_in(checked.findings):
        raise InvalidJobError(*errors)
    job = read_job(checked.sound, settings)
    refuse_impossible_size(job)
    return job


def refuse_impossible_size(job: Job) -> None:
    if not isinstance(job.sizing, Units):
        return
    try:
        allocate(job)
    except InvalidJobError as error:
        if error.findings[0].rule not in (UNKNOWN_VALUE, UNITS_PER_NODE_UNKNOWN):
            raise
