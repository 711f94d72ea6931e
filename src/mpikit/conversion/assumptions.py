"""Saying which of v1's two operators was assumed, for a job on which they disagree."""

from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.reading import read_job
from mpikit.conversion.shapes.replica_specs import MANAGED_BY, SUSPEND
from mpikit.model.fields import FieldPath, Object, exists, format_path
from mpikit.model.job import Job
from mpikit.model.settings import Settings, V1Operator
from mpikit.schemas import check


def assumed_reading(job: Job, manifest: Object, at: FieldPath | None = None) -> list[Note]:
    """`job` is training-operator's reading of `manifest`. `at` overrides the note's place."""
    if exists(manifest, SUSPEND) or exists(manifest, MANAGED_BY):  # No other operator has these.
        return []
    other = read_job(
        check(manifest, job.shape).sound, Settings(v1_operator=V1Operator.MPI_OPERATOR)
    )
    inert_for_both = {ignored.path for ignored in job.ignored}
    disputed = [ignored.path for ignored in other.ignored if ignored.path not in inert_for_both]
    if not disputed:
        return []
    fields = ", ".join(format_path(path[-1:]) for path in disputed)
    message = f"v1 is taken as training-operator reads it; mpi-operator ignores this job's {fields}"
    hint = "pass --v1-operator training-operator or --v1-operator mpi-operator"
    return [Note(Grade.REVIEW, "v1-operator", message, hint, at or disputed[0])]
