"""Keeping who manages a job, when it starts, and what is removed at its end."""

from mpikit.conversion.crossing import UNIT_SHAPES, Crossing
from mpikit.conversion.shapes import v1, v2beta1
from mpikit.model.job import Job
from mpikit.model.shape import Shape

_OWN_MANAGER = {Shape.V1: v1.MANAGER, Shape.V2BETA1: v2beta1.MANAGER}


def adapt_endings(job: Job, crossing: Crossing) -> Job:
    _note_start(job, crossing)
    _note_time_to_live(job, crossing)
    run_policy = job.run_policy._replace(
        clean_pod_policy=_clean_pod_policy(job, crossing), managed_by=_manager(job, crossing)
    )
    return job._replace(run_policy=run_policy)


def _note_start(job: Job, crossing: Crossing) -> None:
    if crossing.target is not Shape.V2BETA1 or not job.worker:
        return
    if job.run_policy.suspend:
        crossing.review(
            "launcher-start",
            job.path_of("suspend"),
            "WaitForWorkersReady has no effect on a job that is created suspended",
            "have the launcher wait until its workers answer",
        )
    else:
        message = "WaitForWorkersReady keeps the launcher waiting for its workers (operator 0.5+)"
        crossing.exact("launcher-start", job.launcher.at, message)


def _note_time_to_live(job: Job, crossing: Crossing) -> None:
    if job.run_policy.ttl_seconds_after_finished is None:
        return
    at = job.path_of("ttl_seconds_after_finished")
    if crossing.target is Shape.V2BETA1:
        message = "ttlSecondsAfterFinished deleted the MPIJob; now it deletes only the launcher"
        crossing.review("time-to-live", at, message, "remove finished MPIJobs by other means")
    elif crossing.to_training_operator:
        message = "ttlSecondsAfterFinished deleted only the launcher; now it deletes the MPIJob"
        crossing.review("time-to-live", at, message, "check that nothing reads its status later")


def _clean_pod_policy(job: Job, crossing: Crossing) -> str:
    policy, at = job.run_policy.clean_pod_policy, job.path_of("clean_pod_policy")
    if crossing.target in UNIT_SHAPES:
        if policy not in ("All", "Running") and job.worker:
            message = f"{crossing.destination} always removes the workers when a job ends"
            hint = "save what you need from them before that"
            crossing.changed("clean-up", "clean_pod_policy", message, hint)
        return "All"
    if policy != "All":
        return policy
    if crossing.to_training_operator:
        message = "cleanPodPolicy is Running, since All would also delete the launcher and its log"
        crossing.exact("clean-up", at, message)
        return "Running"
    if job.shape in UNIT_SHAPES:
        policy = "Running" if crossing.target is Shape.V1ALPHA2_RELEASED else "All"
        message = f"cleanPodPolicy {policy} removes the workers at the end, as was always done"
        crossing.exact("clean-up", at, message)
    elif crossing.from_training_operator:
        crossing.exact("clean-up", at, "cleanPodPolicy All now spares the launcher and its log")
    return policy


def _manager(job: Job, crossing: Crossing) -> str | None:
    manager, at = job.run_policy.managed_by, job.path_of("managed_by")
    if manager is not None and manager == _OWN_MANAGER.get(job.shape):
        message = f"managedBy is left out: another operator would leave the job to {manager}"
        crossing.exact("manager", at, message)
        return None
    if manager == v2beta1.MPIKIT_MANAGER and crossing.target is not Shape.V2BETA1:
        message = f"only a v2beta1 job can name {manager} as its manager"
        crossing.lossy("manager", at, message, "run the controller with --claim-unmanaged")
        return None
    return manager
