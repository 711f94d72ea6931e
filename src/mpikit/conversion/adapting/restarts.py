"""Keeping how often the launcher and the workers run again after a failure."""

from mpikit.conversion.crossing import Crossing
from mpikit.conversion.shapes import replica_specs
from mpikit.conversion.shapes.spec import is_written
from mpikit.conversion.shapes.units import RESTART_POLICY
from mpikit.model.fields import value_at, with_value
from mpikit.model.job import Job, Role
from mpikit.model.placeholder import has_placeholder
from mpikit.model.shape import Shape
from mpikit.model.sizing import unknown_value

_STATEFUL_SET_SHAPES = (Shape.V1ALPHA1, Shape.V1ALPHA2_RELEASED)
_JOB_RETRIES = 6


def adapt_restarts(job: Job, crossing: Crossing) -> Job:
    _refuse_unknown_policies(job, crossing)
    if job.shape is Shape.V1:
        job = _into_launcher_job(job, crossing)
    elif crossing.target is Shape.V1:
        job = _into_launcher_pod(job, crossing)
    if job.worker and job.known_workers != 0:
        _note_worker_failures(job, job.worker, crossing)
    return _adapt_worker(job, job.worker, crossing) if job.worker else job


def _refuse_unknown_policies(job: Job, crossing: Crossing) -> None:
    """Never and OnFailure mean the same everywhere, but only v2beta1 is sure to have no other."""
    is_narrower = job.shape is Shape.V1 or crossing.target in (Shape.V1, Shape.V2BETA1)
    for role in job.roles:
        if has_placeholder(role.restart_policy) and is_narrower and not job.uses_ssh:
            at = job.path_of(f"{role.name.lower()}_restart_policy")
            raise unknown_value(role.restart_policy, at, "the new restart policy")


def _into_launcher_job(job: Job, crossing: Crossing) -> Job:
    at = job.path_of("launcher_restart_policy")
    if job.launcher.restart_policy == "Never":
        message = "restartPolicy Never and backoffLimit 0 keep the launcher from being retried"
        crossing.exact("retries", at, message)
        return job
    if job.launcher.restart_policy == "Always":
        message = "the launcher was restarted even after success; now it is after a failure only"
        crossing.review("retries", at, message, "check that the job is meant to end")
        job = _with_policy(job, job.launcher, "OnFailure")
    if job.run_policy.backoff_limit is None:
        message = f"a failing launcher was restarted without end; now it is {_JOB_RETRIES} times"
        crossing.review("retries", at, message, "set backoffLimit if the job needs more tries")
        job = job._replace(run_policy=job.run_policy._replace(backoff_limit=_JOB_RETRIES))
    return job


def _into_launcher_pod(job: Job, crossing: Crossing) -> Job:
    if job.launcher.restart_policy != "Never" or is_written(job, "backoff_limit"):
        return job
    crossing.review(
        "retries",
        job.path_of("launcher_restart_policy"),
        f"a failed launcher was replaced up to {_JOB_RETRIES} times; in v1 it runs once",
        "for retries, use restartPolicy OnFailure and a backoffLimit",
    )
    return job._replace(run_policy=job.run_policy._replace(backoff_limit=0))


def _note_worker_failures(job: Job, worker: Role, crossing: Crossing) -> None:
    """training-operator alone holds a worker's failures against the job."""
    at = job.path_of("worker_restart_policy")
    restarts = worker.restart_policy != "Never"
    if crossing.from_training_operator and not restarts:
        message = "training-operator fails a job when a worker fails; now only the launcher does"
        crossing.review("worker-failure", at, message, "check that the launcher exits if ranks die")
    elif (
        crossing.from_training_operator
        and crossing.written(replica_specs.BACKOFF_LIMIT) is not None
    ):
        note = crossing.review if is_written(job, "backoff_limit") else crossing.lossy
        message = "backoffLimit also capped the workers' restarts; now they restart without end"
        hint = "bound the job with activeDeadlineSeconds"
        note("worker-failure", replica_specs.BACKOFF_LIMIT, message, hint)
    elif crossing.to_training_operator and (not restarts or job.run_policy.backoff_limit):
        effect = "counts towards backoffLimit" if restarts else "fails the job"
        message = f"under training-operator a worker's failure {effect}"
        crossing.review(
            "worker-failure", at, message, "check that the job need not outlive workers"
        )


def _adapt_worker(job: Job, worker: Role, crossing: Crossing) -> Job:
    field = "worker_restart_policy"
    if crossing.target is Shape.V2BETA1 and worker.restart_policy == "Always":
        message = "workers were always restarted; v2beta1's restartPolicy for that is OnFailure"
        crossing.exact("worker-restarts", job.path_of(field), message)
        return _with_policy(job, worker, "OnFailure")
    if crossing.target not in _STATEFUL_SET_SHAPES or worker.restart_policy == "Always":
        return job
    if worker.restart_policy != "OnFailure":
        message = f"{crossing.destination} always restarts a worker that has failed"
        crossing.changed("worker-restarts", field, message, "check that the job can bear that")
    origins = {name: origin for name, origin in job.origins.items() if name != field}
    return _with_policy(job._replace(origins=origins), worker, "Always")


def _with_policy(job: Job, role: Role, policy: str) -> Job:
    template = role.template
    if value_at(template, RESTART_POLICY) == role.restart_policy:  # An echo must not go stale.
        template = with_value(template, RESTART_POLICY, policy)
    return job.with_role(role._replace(template=template, restart_policy=policy))
