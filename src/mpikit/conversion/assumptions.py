"""Saying which of v1's two operators was assumed."""

from mpikit.conversion.passage import Passage
from mpikit.conversion.reading import read_job
from mpikit.conversion.shapes.replica_specs import MANAGED_BY, SUSPEND
from mpikit.model.fields import Object, exists, format_path
from mpikit.model.job import Job
from mpikit.model.settings import Settings, V1Operator


def note_assumed_reading(job: Job, sound: Object, passage: Passage) -> None:
    """`job` is what was read from `sound`: the v1 manifest, be it the source or the result."""
    is_proven = exists(sound, SUSPEND) or exists(sound, MANAGED_BY)  # Only one operator has these.
    if passage.settings.v1_operator or is_proven:
        return
    other = read_job(sound, Settings(v1_operator=V1Operator.MPI_OPERATOR))
    inert_for_both = {ignored.path for ignored in job.ignored}
    if disputed := [at for at, _ in other.ignored if at not in inert_for_both]:
        fields = ", ".join(format_path(at[-1:]) for at in disputed)
        place, contrast = disputed[0], f"ignores its {fields}"
    elif other.implementation is not job.implementation:
        place, contrast = job.launcher.main_at, "sets up Open MPI only"
    elif job is passage.source:
        place, contrast = ("apiVersion",), "ends and retries a job by other rules"
    else:
        return
    passage.review(
        "v1-operator",
        place if job is passage.source else ("apiVersion",),
        f"training-operator is assumed to run the v1 job; mpi-operator {contrast}",
        "pass --v1-operator training-operator or --v1-operator mpi-operator",
    )
