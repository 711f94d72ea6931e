"""From a resolved job to the Kubernetes objects that run it."""

from collections.abc import Collection

from mpikit.conversion.plain import as_v2beta1
from mpikit.model.fields import Object
from mpikit.model.job import Job, RunPolicy
from mpikit.pods.blueprint import Blueprint, RenderOptions, blueprint_of
from mpikit.pods.gang import pod_group
from mpikit.pods.kinds import BATCH_JOB, CONFIG_MAP, POD, SECRET, SERVICE
from mpikit.pods.templates import (
    DISCOVERY_SCRIPT,
    HOSTFILE,
    PRIVATE_KEY,
    PUBLIC_KEY,
    launcher_template,
    worker_template,
)

_WITHOUT_END = 2**31 - 1


def render(job: Job, options: RenderOptions | None = None) -> list[Object]:
    """Return a job's objects in the order of their creation. The Secret's keys are empty.

    A job of an older shape runs as its conversion to v2beta1 does, over ssh.
    Raises `InvalidJobError` if they depend on a value that the job does not settle.
    """
    blueprint = blueprint_of(as_v2beta1(job), options or RenderOptions())
    group = pod_group(blueprint)
    return [
        service(blueprint),
        config_map(blueprint),
        secret(blueprint),
        *([group] if group else []),
        *(worker_pod(blueprint, index) for index in range(blueprint.workers)),
        launcher_job(blueprint),
    ]


def service(blueprint: Blueprint) -> Object:
    spec: Object = {"clusterIP": "None", "selector": blueprint.names.selector}
    if blueprint.job.launcher_is_worker:  # mpirun looks up its own pod before that is ready.
        spec["publishNotReadyAddresses"] = True
    return {
        **SERVICE.header,
        "metadata": blueprint.names.metadata(blueprint.names.job),
        "spec": spec,
    }


def config_map(blueprint: Blueprint, running: Collection[str] = ()) -> Object:
    """The hostfile lists every host; the script, for elastic jobs, the `running` workers."""
    launcher = [blueprint.names.launcher] if blueprint.job.launcher_is_worker else []
    script = map(blueprint.discovery_line, launcher + sorted(running))
    data = {
        HOSTFILE: "".join(map(blueprint.hostfile_line, launcher + blueprint.worker_names)),
        DISCOVERY_SCRIPT: "#!/bin/sh\n" + "".join(script),
    }
    metadata = blueprint.names.metadata(blueprint.names.config)
    return {**CONFIG_MAP.header, "metadata": metadata, "data": data}


def secret(blueprint: Blueprint) -> Object:
    return {
        **SECRET.header,
        "metadata": blueprint.names.metadata(blueprint.names.secret),
        "type": "kubernetes.io/ssh-auth",
        "data": {PRIVATE_KEY: "", PUBLIC_KEY: ""},
    }


def worker_pod(blueprint: Blueprint, index: int) -> Object:
    assert blueprint.job.worker, "a job without the role has no workers"
    template = worker_template(blueprint, blueprint.job.worker, index)
    identity = blueprint.names.metadata(blueprint.names.worker(index), labelled=False)
    metadata = {**identity, **template["metadata"]}
    return {**POD.header, "metadata": metadata, "spec": template["spec"]}


def launcher_job(blueprint: Blueprint) -> Object:
    policy = blueprint.job.run_policy
    retries = _WITHOUT_END if policy.backoff_limit is None else policy.backoff_limit
    spec = {
        "backoffLimit": None if retries == RunPolicy().backoff_limit else retries,
        "activeDeadlineSeconds": policy.active_deadline_seconds,
        "ttlSecondsAfterFinished": policy.ttl_seconds_after_finished,
        "suspend": policy.suspend or None,
        "podReplacementPolicy": "Failed",  # Never two mpiruns on the same workers.
        "template": launcher_template(blueprint),
    }
    return {
        **BATCH_JOB.header,
        "metadata": blueprint.names.metadata(blueprint.names.launcher),
        "spec": {key: value for key, value in spec.items() if value is not None},
    }
