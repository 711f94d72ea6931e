"""Real `mpirun` over real sshd, placed by the real scheduler."""

import pytest

from tests.support.controller import MpikitProcess
from tests.support.launchers import launcher_prefix
from tests.support.node.image import IMAGES, MPIRUN, ranks_in, skip_without_mpi
from tests.support.node.kubelet import Kubelet
from tests.support.stored_job import StoredJob, mpijob

POLICY = """
version: 1
defaults:
  requests: {cpu: 500m, memory: 256Mi}
scopes:
- name: workers
  match: {roles: [Worker]}
  defaults:
    requests: {cpu: "2", nvidia.com/gpu: 2}
"""
OPEN_MPI = MPIRUN[2:]
WAIT = {"launcherCreationPolicy": "WaitForWorkersReady"}


@pytest.fixture(scope="module")
def kubelet(plane):
    skip_without_mpi()
    with Kubelet(plane) as running:
        yield running


@pytest.fixture(scope="module")
def submit(plane, kubelet, new_namespace, tmp_path_factory):
    namespace, policy = new_namespace(), tmp_path_factory.mktemp("policy") / "policy.yaml"
    policy.write_text(POLICY)
    flags = [f"--namespace={namespace}", f"--policy={policy}"]

    def apply(name, launcher_restart_policy="Never", image=None, command=None, **options):
        kubelet.check()
        manifest = mpijob(name, namespace, **options)
        roles = manifest["spec"]["mpiReplicaSpecs"]
        roles["Launcher"]["restartPolicy"] = launcher_restart_policy
        launcher, worker = (each["template"]["spec"]["containers"][0] for each in roles.values())
        launcher["image"] = worker["image"] = image or worker["image"]
        launcher["command"] = command or launcher["command"]
        return StoredJob.apply(plane, manifest)

    with MpikitProcess(plane.kubeconfig_for(namespace, "controller"), "controller", *flags):
        yield apply


def resources(pod):
    return pod["spec"]["containers"][0]["resources"]


def test_an_allreduce_runs_on_two_workers_with_the_policys_resources(submit, kubelet):
    job = submit("sum", slotsPerWorker=2, runPolicy={"backoffLimit": 0}, **WAIT)

    job.wait_for("Succeeded")

    hosts, sums = ranks_in(kubelet.logs(job.namespace, "sum-launcher"))
    assert hosts == ["sum-worker-0"] * 2 + ["sum-worker-1"] * 2
    assert sums == {1 + 2 + 3 + 4}
    worker = {"cpu": "2", "memory": "256Mi", "nvidia.com/gpu": "2"}
    launcher = {"cpu": "500m", "memory": "256Mi"}
    for role, amounts, count in (("worker", worker, 2), ("launcher", launcher, 1)):
        given = [resources(pod) for pod in job.pods(role).values()]
        assert given == [{"requests": amounts, "limits": amounts}] * count
    status = job.status
    assert status["replicaStatuses"] == {"Launcher": {"succeeded": 1}, "Worker": {"active": 2}}
    assert status["startTime"] <= status["completionTime"]
    assert status["conditions"][-1]["type"] == "Succeeded"


@pytest.mark.parametrize(
    ("launcher", "implementation", "options"),
    [
        ("openmpi4", "OpenMPI", OPEN_MPI),
        ("openmpi5", "OpenMPI", OPEN_MPI),
        ("mpich", "MPICH", []),
        ("intel", "Intel", []),
    ],
)
def test_every_launcher_starts_the_ranks_on_the_workers(
    submit, kubelet, launcher, implementation, options
):
    launcher_prefix(launcher)
    command = ["await-hosts", "mpirun", *options, "-n", "4", "allreduce"]
    spec = {"mpiImplementation": implementation, "runPolicy": {"backoffLimit": 0}, **WAIT}
    job = submit(launcher, image=IMAGES[launcher], command=command, slotsPerWorker=2, **spec)

    job.wait_until(lambda: job.condition("Succeeded") or job.condition("Failed"), "its end")

    log = kubelet.logs(job.namespace, f"{launcher}-launcher")
    hosts = [f"{launcher}-worker-{index}" for index in (0, 0, 1, 1)]
    assert ranks_in(log) == (hosts, {1 + 2 + 3 + 4}), log
    assert job.condition("Succeeded"), log
    job.cluster.call("DELETE", job.path)


def test_the_launcher_can_be_a_worker_and_the_workers_are_cleaned_up(submit, kubelet):
    run_policy = {"cleanPodPolicy": "Running", "backoffLimit": 0}
    job = submit("both", workers=1, runLauncherAsWorker=True, runPolicy=run_policy)

    job.wait_for("Succeeded")

    hosts, sums = ranks_in(kubelet.logs(job.namespace, "both-launcher"))
    assert (hosts, sums) == (["both-launcher", "both-worker-0"], {1 + 2})
    job.wait_for_pods("worker", 0)


def test_a_failing_program_fails_the_job_with_its_exit_code(submit):
    job = submit("broken", program=("allreduce", "3"), runPolicy={"backoffLimit": 0}, **WAIT)

    failed = job.wait_for("Failed", reason="BackoffLimitExceeded")

    assert failed["message"].endswith("exited with code 3")
    assert job.wait_for_event("BackoffLimitExceeded")[0] == "Warning"


def test_restarts_in_place_count_against_the_backoff_limit(submit):
    job = submit("loop", "OnFailure", workers=1, program=("false",), runPolicy={"backoffLimit": 2})

    job.wait_for("Failed", reason="BackoffLimitExceeded")


def test_a_deadline_ends_the_job_and_its_pods(submit):
    job = submit("slow", program=("sleep", "3600"), runPolicy={"cleanPodPolicy": "All"}, **WAIT)
    job.wait_for("Running")

    job.edit(runPolicy={"activeDeadlineSeconds": 1})

    job.wait_for("Failed", reason="DeadlineExceeded")
    job.wait_for_pods("worker", 0)
    job.wait_for_pods("launcher", 0)


def test_a_suspended_job_runs_again_without_using_up_a_retry(submit):
    job = submit("paused", program=("sleep", "3600"), runPolicy={"backoffLimit": 0}, **WAIT)
    job.wait_for("Running")

    job.edit(runPolicy={"suspend": True})
    job.wait_for_pods("worker", 0)
    job.edit(runPolicy={"suspend": False})

    job.wait_for("Running")
    assert job.status["replicaStatuses"] == {"Launcher": {"active": 1}, "Worker": {"active": 2}}
    job.cluster.call("DELETE", job.path)


def test_an_unschedulable_job_says_why_it_waits(submit):
    job = submit("stuck", pod={"nodeSelector": {"pool": "missing"}})

    def message():
        return job.wait_for("Pending", reason="Unschedulable")["message"]

    job.wait_until(lambda: "3 Unschedulable" in message(), "all three pods to be judged")
    assert message().startswith("3 of 3 pods are waiting: 3 Unschedulable (0/1 nodes are available")
    assert "didn't match Pod's node affinity/selector" in message()
    assert job.wait_for_event("Unschedulable")[0] == "Warning"
