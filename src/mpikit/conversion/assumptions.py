"""Saying which of v1's two operators was assumed."""

from mpikit.conversion.crossing import Crossing
from mpikit.conversion.reading import read_job
from mpikit.conversion.shapes.replica_specs import MANAGED_BY, SUSPEND
from mpikit.model.fields import Object, exists, format_path
from mpikit.model.job import Job
from mpikit.model.settings import Settings, V1Operator


def note_assumed_reading(job: Job, sound: Object, crossing: Crossing) -> None:
    """`job` is what was read from `sound`: the v1 manifest, be it the source or the result."""
    is_proven = exists(sound, SUSPEND) or exists(sound, MANAGED_BY)  # Only one operator has these.
    if crossing.settings.v1_operator or is_proven:
        return
    other = read_job(sound, Settings(v1_operator=V1Operator.MPI_OPERATOR))
    inert_for_both = {ignored.path for ignored in job.ignored}
    if disputed := [at for at, _ in other.ignored if at not in inert_for_both]:
        fields = ", ".join(format_path(at[-1:]) for at in disputed)
        place, contrast = disputed[0], f"ignores its {fields}"
    elif other.implementation is not job.implementation:
        place, contrast = job.launcher.main_at, "sets up Open MPI only"
    elif job is crossing.source:
        place, contrast = ("apiVersion",), "ends and retries a job by other rules"
    else:
        return
    crossing.review(
        "v1-operator",
        place if job is crossing.source else ("apiVersion",),
        f"training-operator is assumed to run the v1 job; mpi-operator {contrast}",
        "pass --v1-operator training-operator or --v1-operator mpi-operator",
    )
