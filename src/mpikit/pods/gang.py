"""Gang scheduling: the PodGroup that makes a job's pods start together or not at all."""

from mpikit.model.fields import Object, value_at, with_value
from mpikit.model.job import Job
from mpikit.model.quantity import Quantity
from mpikit.model.resources import stated
from mpikit.pods.blueprint import Blueprint
from mpikit.pods.kinds import VOLCANO, pod_group_kind

QUEUE_ANNOTATION = "scheduling.volcano.sh/queue-name"


def volcano_queue(job: Job) -> str:
    annotation = value_at(job.metadata, ("annotations", QUEUE_ANNOTATION))
    return (job.run_policy.scheduling_policy or {}).get("queue") or annotation or ""


def join_gang(blueprint: Blueprint, template: Object) -> Object:
    """Return a pod template that names the job's PodGroup and its scheduler."""
    scheduler = blueprint.options.gang_scheduler
    if scheduler is None:
        return template
    if scheduler == VOLCANO:
        marker = ("metadata", "annotations", "scheduling.k8s.io/group-name")
    else:
        marker = ("metadata", "labels", "scheduling.x-k8s.io/pod-group")
    template = with_value(template, marker, blueprint.names.job)
    return {**template, "spec": {**template["spec"], "schedulerName": scheduler}}


def pod_group(blueprint: Blueprint) -> Object | None:
    scheduler = blueprint.options.gang_scheduler
    if scheduler is None:
        return None
    policy = blueprint.job.run_policy.scheduling_policy or {}
    members = policy.get("minAvailable")
    if not isinstance(members, int):
        members = blueprint.workers + 1
    if _launcher_comes_later(blueprint):
        members = min(members, blueprint.workers)
    spec: Object = {
        "minMember": members,
        "minResources": policy.get("minResources") or _resources_of(blueprint, members),
    }
    if scheduler == VOLCANO:
        classes = (role.pod.get("priorityClassName") for role in blueprint.job.roles)
        spec["queue"] = volcano_queue(blueprint.job)
        spec["priorityClassName"] = policy.get("priorityClass") or next(filter(None, classes), None)
    spec = {key: value for key, value in spec.items() if value}
    if scheduler != VOLCANO:
        spec["scheduleTimeoutSeconds"] = policy.get("scheduleTimeoutSeconds") or 0
    metadata = blueprint.names.metadata(blueprint.names.job, labelled=False)
    return {**pod_group_kind(scheduler).header, "metadata": metadata, "spec": spec}


def _launcher_comes_later(blueprint: Blueprint) -> bool:
    """A gang that counted on a launcher which waits for its workers would never be whole."""
    return bool(blueprint.job.waits_for_workers and blueprint.workers)


def _resources_of(blueprint: Blueprint, members: int) -> dict[str, str]:
    """Sum the requests of the smallest gang. It has the launcher, unless that comes later."""
    if members < 1:
        return {}
    totals: dict[str, Quantity] = {}
    launchers = 0 if _launcher_comes_later(blueprint) else 1
    counts = (launchers, min(blueprint.workers, members - launchers))
    for role, count in zip(blueprint.job.roles, counts, strict=False):
        for container in role.pod.get("containers") or ():
            requests = {**stated(container, "limits"), **stated(container, "requests")}
            for name, written in requests.items():
                if amount := Quantity.parse_or_none(written):
                    totals[name] = totals.get(name, Quantity(0)) + amount * count
    return {name: str(total) for name, total in sorted(totals.items()) if total}
