"""A job that the API server could not name."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, rule
from mpikit.model.finding import Severity
from mpikit.model.job import Job


@rule("missing-job-name", Severity.ERROR)
def missing_job_name(job: Job) -> Iterator[Problem]:
    """The job has neither a name nor a prefix to generate one from.

    The API server refuses it. `convert` and `resolve` do not need a name, and take the job.
    """
    if not job.name and not job.metadata.get("generateName"):
        yield Problem(
            ("metadata", "name"),
            "the job has no name",
            "set metadata.name, or metadata.generateName for kubectl create",
            because=(("metadata", "generateName"),),
        )
