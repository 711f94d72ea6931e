"""From a resolved job to the Kubernetes objects that run it."""

from collections.abc import Collection

from mpikit.controller.gang import pod_group
from mpikit.controller.kinds import BATCH_JOB, CONFIG_MAP, POD, SECRET, SERVICE
from mpikit.controller.layout import Layout, RenderOptions, lay_out
from mpikit.controller.templates import (
    DISCOVERY_SCRIPT,
    HOSTFILE,
    PRIVATE_KEY,
    PUBLIC_KEY,
    launcher_template,
    worker_template,
)
from mpikit.conversion.plain import as_v2beta1
from mpikit.model.fields import Object
from mpikit.model.job import Job, RunPolicy

_WITHOUT_END = 2**31 - 1


def render(job: Job, options: RenderOptions | None = None) -> list[Object]:
    """Return a job's objects in the order of their creation. The Secret's keys are empty.

    A job of an older shape runs as its conversion to v2beta1 does, over ssh.
    Raises `InvalidJobError` if they depend on a value that the job does not settle.
    """
    layout = lay_out(as_v2beta1(job), options or RenderOptions())
    group = pod_group(layout)
    return [
        service(layout),
        config_map(layout),
        secret(layout),
        *([group] if group else []),
        *(worker_pod(layout, index) for index in range(layout.workers)),
        launcher_job(layout),
    ]


def service(layout: Layout) -> Object:
    spec: Object = {"clusterIP": "None", "selector": layout.names.selector}
    if layout.job.launcher_is_worker:  # mpirun looks up its own pod before that is ready.
        spec["publishNotReadyAddresses"] = True
    return {**SERVICE.header, "metadata": layout.names.metadata(layout.names.job), "spec": spec}


def config_map(layout: Layout, running: Collection[str] = ()) -> Object:
    """The hostfile lists every host; the script, for elastic jobs, the `running` workers."""
    launcher = [layout.names.launcher] if layout.job.launcher_is_worker else []
    script = map(layout.discovery_line, launcher + sorted(running))
    data = {
        HOSTFILE: "".join(map(layout.hostfile_line, launcher + layout.worker_names)),
        DISCOVERY_SCRIPT: "#!/bin/sh\n" + "".join(script),
    }
    metadata = layout.names.metadata(layout.names.config)
    return {**CONFIG_MAP.header, "metadata": metadata, "data": data}


def secret(layout: Layout) -> Object:
    return {
        **SECRET.header,
        "metadata": layout.names.metadata(layout.names.secret),
        "type": "kubernetes.io/ssh-auth",
        "data": {PRIVATE_KEY: "", PUBLIC_KEY: ""},
    }


def worker_pod(layout: Layout, index: int) -> Object:
    assert layout.job.worker, "a job without the role has no workers"
    template = worker_template(layout, layout.job.worker, index)
    identity = layout.names.metadata(layout.names.worker(index), labelled=False)
    metadata = {**identity, **template["metadata"]}
    return {**POD.header, "metadata": metadata, "spec": template["spec"]}


def launcher_job(layout: Layout) -> Object:
    policy = layout.job.run_policy
    retries = _WITHOUT_END if policy.backoff_limit is None else policy.backoff_limit
    spec = {
        "backoffLimit": None if retries == RunPolicy().backoff_limit else retries,
        "activeDeadlineSeconds": policy.active_deadline_seconds,
        "ttlSecondsAfterFinished": policy.ttl_seconds_after_finished,
        "suspend": policy.suspend or None,
        "podReplacementPolicy": "Failed",  # Never two mpiruns on the same workers.
        "template": launcher_template(layout),
    }
    return {
        **BATCH_JOB.header,
        "metadata": layout.names.metadata(layout.names.launcher),
        "spec": {key: value for key, value in spec.items() if value is not None},
    }
