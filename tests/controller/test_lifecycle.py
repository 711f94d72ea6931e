"""The recorded lives of jobs under upstream's operator, replayed under this controller."""

import copy
from concurrent.futures import ThreadPoolExecutor

import pytest

from mpikit.model.fields import value_at
from tests.support.controller import MpikitProcess, grant_controller
from tests.support.shared import SHARED, needs_shared, vectors
from tests.support.stored_job import StoredJob, listed
from tests.support.waiting import wait_until

pytestmark = needs_shared

RECORDED = vectors("v2beta1-lifecycle")["cases"] if SHARED.exists() else []

REJECTED = {"startTime": True, "completionTime": True}
EVICTED = {
    "state": ["Failed", "MPIJobEvicted"],
    "completionTime": True,
    "workers": {},
    "launcherJob": "suspended",
    "launcherPods": [],
    "launcher": {},
}
WAITING = {"state": ["Pending"]}
DIFFERENCES = {
    # Running is not left True when a worker has failed, is gone, or the launcher is retried.
    ("clean-running", 3): {"state": []},
    ("clean-all", 3): {"state": []},
    ("retry", 3): WAITING,
    ("worker-deleted-and-scale", 3): WAITING,
    ("worker-deleted-and-scale", 4): WAITING,
    # An eviction is final: the launcher is stopped, and the workers are cleaned up.
    ("evicted", 3): EVICTED,
    ("evicted", 4): EVICTED,
    # The deadline may pass for the job before it does for the launcher, which is then stopped.
    ("deadline", 1): {"launcherJob": ..., "launcher": ...},
    # WaitForWorkersReady holds after a resume, too.
    ("wait-for-workers-created-suspended", 1): {"launcherJob": "suspended", "launcherPods": []},
    # The ttl takes the workers as well.
    ("ttl", 3): {"workers": {}},
    # No job is left without a status.
    ("invalid", 0): {"state": ["Failed", "ValidationError"], **REJECTED},
    ("bad-worker-pod", 0): {"state": ["Failed", "PodRefused"], **REJECTED},
    ("own-ssh-mount", 0): {"state": ["Failed", "PodRefused"], **REJECTED},
}
RENAMED_EVENTS = {
    "BackoffLimitExceeded/": "BackoffLimitExceeded",
    "MPIJobFailed": "PodRefused",
    "SetPodTemplateRestartPolicy": None,  # Lint says so, before the job is applied.
}


def state_of(conditions):
    holding = [(kind, reason) for kind, status, reason in conditions if status == "True"]
    kind, reason = holding[-1] if holding else ("Created", "")
    return [] if kind == "Created" else [kind] if kind == "Pending" else [kind, reason.rstrip("/")]


def expectation(name, index, then):
    state = state_of(condition[:3] for condition in then["conditions"])
    keys = ("startTime", "completionTime", "workers", "launcherPods", "launcherJob", "others")
    expected = {
        **{key: then[key] for key in keys},
        "state": state or (["Pending"] if then["conditions"] else []),
        "launcher": value_at(then, ("replicaStatuses", "Launcher")),
        **DIFFERENCES.get((name, index), {}),
    }
    phases = list(expected["workers"].values())  # Upstream stops counting at the end.
    counts = {"active": phases.count("Running"), "failed": phases.count("Failed")}
    expected["worker"] = {key: count for key, count in counts.items() if count}
    return {key: value for key, value in expected.items() if value is not ...}


def snapshot(job):
    status, launcher = job.status, job.owned("jobs").get("demo-launcher")
    conditions = [(c["type"], c["status"], c["reason"]) for c in status.get("conditions", ())]
    return {
        "state": state_of(conditions),
        "startTime": "startTime" in status,
        "completionTime": "completionTime" in status,
        "workers": {name: pod["status"]["phase"] for name, pod in job.pods("worker").items()},
        "launcherPods": sorted(pod["status"]["phase"] for pod in job.pods("launcher").values()),
        "launcherJob": launcher and ("suspended" if launcher["spec"]["suspend"] else "present"),
        "others": [kind for kind in ("services", "configmaps", "secrets") if job.owned(kind)],
        "launcher": value_at(status, ("replicaStatuses", "Launcher")),
        "worker": value_at(status, ("replicaStatuses", "Worker"), {}),
    }


def act(job, step):
    if "patch" in step:
        patch = copy.deepcopy(step["patch"])
        if "managedBy" in patch.get("runPolicy", ()):
            patch["runPolicy"]["managedBy"] = "mpikit/controller"
        job.edit(**patch)
    if "deletePod" in step:
        job.cluster.call("DELETE", job.pod_path(step["deletePod"]))
    if "pods" in step:
        for name, pod in listed(job.cluster, job.namespace, "pods").items():
            is_named = name.startswith(f"demo-{step['pods']}")
            if is_named and pod["status"]["phase"] in ("Pending", "Running"):
                job.set_phase(name, step["phase"], reason=step.get("reason"))


def replay(plane, case):
    manifest = copy.deepcopy(case["job"])
    plane.create_namespace(manifest["metadata"]["namespace"])
    for role in manifest["spec"]["mpiReplicaSpecs"].values():
        role["template"]["spec"]["schedulerName"] = "nobody"
    job = StoredJob.create(plane, manifest)
    steps = list(enumerate(case["steps"]))
    for index, step in steps[1:] if case["name"] == "deadline" else steps:  # Never race a timer.
        act(job, step["do"])
        await_snapshot(job, expectation(case["name"], index, step["then"]), index)

    events = {(kind, RENAMED_EVENTS.get(reason, reason)) for kind, reason in case["events"]}
    events -= {("Warning", None)} | (
        {("Normal", "MPIJobSucceeded")} if job.condition("Failed") else set()
    )
    job.wait_until(lambda: events <= {event[:2] for event in job.events()}, events)


def await_snapshot(job, expected, index):
    def mismatches():
        found = snapshot(job)
        return {key: (found[key], value) for key, value in expected.items() if found[key] != value}

    wait_until(lambda: not mismatches(), lambda: f"step {index}; (found, wanted): {mismatches()}")


@pytest.fixture(scope="module")
def replays(plane):
    """The cases run side by side under one controller, as most of their time is waiting."""
    grant_controller(plane, plane.create_namespace("mpikit-system"), everywhere=True)
    kubeconfig = plane.kubeconfig_for("mpikit-system", "controller")
    with (
        MpikitProcess(kubeconfig, "controller", "--claim-unmanaged") as controller,
        ThreadPoolExecutor(6) as pool,
    ):
        controller.wait_ready()
        yield {case["name"]: pool.submit(replay, plane, case) for case in RECORDED}


@pytest.mark.parametrize("name", [case["name"] for case in RECORDED])
def test_a_job_lives_as_under_upstreams_operator_less_its_bugs(replays, name):
    replays[name].result()
