"""When the launcher's Job is created, held back, released and replaced."""

from collections.abc import Iterator
from datetime import datetime

from mpikit.controller import pod_states
from mpikit.controller.actions import Action, Create, Delete, Patch, Rehearse
from mpikit.controller.assessment import later_by
from mpikit.controller.observed import EARLIER_FAILURES, Observed
from mpikit.controller.record import digest
from mpikit.controller.status import holds
from mpikit.model.fields import Object, value_at, with_value, without
from mpikit.model.job import RunPolicy
from mpikit.pods.blueprint import Blueprint
from mpikit.pods.kinds import POD
from mpikit.pods.objects import launcher_job

_TEMPLATE_DIGEST = ("metadata", "annotations", "mpikit/template-v1")
_POD_GRACE_SECONDS = 3


def launcher_actions(blueprint: Blueprint, observed: Observed, now: datetime) -> Iterator[Action]:
    wanted, existing = _wanted(blueprint, observed.earlier_failures), observed.launcher
    suspended = bool(blueprint.job.run_policy.suspend)
    if existing is None:
        if suspended or _workers_allow_start(blueprint, observed):
            yield Create(wanted)
        return
    if pod_states.is_terminating(existing):
        return

    if not observed.launcher_is_released and not suspended:
        if observed.launcher_pod or not _workers_allow_start(blueprint, observed):
            return
        if value_at(existing, _TEMPLATE_DIGEST) != value_at(wanted, _TEMPLATE_DIGEST):
            yield Delete(existing)  # A Job's template cannot be edited. The next plan recreates it.
            return
    if (settings := _settings(wanted)) != _settings(existing):
        yield Patch(existing, {"spec": settings})
    elif (overdue := pod_overdue_at(observed)) and overdue <= now:
        template = wanted["spec"]["template"]
        name = {"name": blueprint.names.launcher, "namespace": blueprint.names.namespace}
        yield Rehearse({**POD.header, **template, "metadata": {**template["metadata"], **name}})


def stop_launcher(observed: Observed) -> Iterator[Action]:
    """End the launcher of a job that has failed for another reason."""
    has_outcome = observed.launcher_success or observed.launcher_failure
    if observed.launcher and observed.launcher_is_released and not has_outcome:
        yield Patch(observed.launcher, {"spec": {"suspend": True}})


def pod_overdue_at(observed: Observed) -> datetime | None:
    """When to ask why the Job has no pod. Its status never says that the pod was refused."""
    status = observed.launcher_status
    # A pod that is not counted as failed is under way, or its Job has yet to react to its end.
    has_attempt = observed.launcher_pod or len(observed.launcher_pods) > status.get("failed", 0)
    if has_attempt or not observed.launcher_is_released or holds(status, "Suspended"):
        return None
    return later_by(status.get("startTime"), _POD_GRACE_SECONDS)


def _wanted(blueprint: Blueprint, earlier_failures: int) -> Object:
    # Under a ttl of its own, the Job could vanish before its outcome was read, and run again.
    job = without(launcher_job(blueprint), ("spec", "ttlSecondsAfterFinished"))
    if earlier_failures:
        retries = max(_settings(job)["backoffLimit"] - earlier_failures, 0)
        job = with_value(job, ("spec", "backoffLimit"), retries)
        job = with_value(job, EARLIER_FAILURES, str(earlier_failures))
    stamped: Object = with_value(job, _TEMPLATE_DIGEST, digest(job["spec"]["template"]))
    return stamped


def _settings(job: Object) -> Object:
    return {
        "suspend": bool(job["spec"].get("suspend")),
        "backoffLimit": job["spec"].get("backoffLimit", RunPolicy().backoff_limit),
        "activeDeadlineSeconds": job["spec"].get("activeDeadlineSeconds"),
    }


def _workers_allow_start(blueprint: Blueprint, observed: Observed) -> bool:
    workers = [observed.workers.get(name) for name in blueprint.worker_names]
    if blueprint.job.waits_for_workers:
        return all(pod and pod_states.is_ready(pod) for pod in workers)
    return not any(pod and pod_states.is_terminating(pod) for pod in workers)
