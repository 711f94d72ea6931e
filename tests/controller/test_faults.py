"""Whatever happens to the controller, no pod is made twice or leaked, and no job is lost."""

import json
import random
import signal
import threading
from collections import Counter

from mpikit.controller.client import Client
from mpikit.controller.credentials import Credentials
from mpikit.controller.store import Store
from mpikit.controller.watcher import Watcher
from mpikit.pods.kinds import MPI_JOB
from tests.support.cluster import Cluster, skip_without_control_plane
from tests.support.controller import MpikitProcess, grant_controller, mpijob_crd
from tests.support.relay import Relay
from tests.support.stored_job import StoredJob, inert_mpijob, listed
from tests.support.waiting import wait_until

VERBOSE = "--log-level=debug"


def writes_in(controller):
    methods = ("POST /", "PATCH /", "DELETE /")
    return [entry for entry in controller.logs if entry["message"].startswith(methods)]


def is_set_up(job, workers=2):
    return job.status and len(job.pods("worker")) == workers and job.owned("jobs")


class Creations:
    """Counts how often each name is created, from now on."""

    def __init__(self, cluster, path):
        self._cluster, self._path = cluster, path
        self._version = cluster.call("GET", path)["metadata"]["resourceVersion"]

    def counted(self):
        query = f"?watch=1&timeoutSeconds=2&resourceVersion={self._version}"
        lines = self._cluster.send("GET", self._path + query).data.splitlines()
        events = [json.loads(line) for line in lines]
        assert "ERROR" not in {event["type"] for event in events}
        return Counter(e["object"]["metadata"]["name"] for e in events if e["type"] == "ADDED")


def test_kill_9_at_random_points(plane, namespace, start_controller, tmp_path):
    chance, policy = random.Random(9), tmp_path / "policy.yaml"
    pods = Creations(plane, f"/api/v1/namespaces/{namespace}/pods")
    launchers = Creations(plane, f"/apis/batch/v1/namespaces/{namespace}/jobs")
    manifests = [
        inert_mpijob(f"job{n}", namespace, runPolicy={"ttlSecondsAfterFinished": 0})
        for n in range(8)
    ]
    jobs = [StoredJob.create(plane, manifest) for manifest in manifests]

    def crash_until(finished):
        """Each controller lives for a few writes, under a policy of its own."""
        while not finished():
            policy.write_text(
                f"version: 1\ndefaults: {{requests: {{cpu: {chance.randint(1, 999)}}}}}"
            )
            controller = start_controller(namespace, VERBOSE, f"--policy={policy}")
            fatal = chance.randint(3, 30)
            wait_until(lambda c=controller, n=fatal: len(writes_in(c)) >= n or finished(), "writes")
            controller.kill()

    crash_until(lambda: all(map(is_set_up, jobs)))
    for job in jobs:
        (launcher,) = job.wait_for_pods("launcher", 1).values()
        members = [launcher, *job.pods("worker").values()]
        assert len({str(pod["spec"]["containers"][0]["resources"]) for pod in members}) == 1
        job.set_phase(launcher["metadata"]["name"], "Succeeded")
    crash_until(lambda: not listed(plane, namespace, "jobs"))

    assert all(job.condition("Succeeded") for job in jobs)
    wait_until(lambda: not listed(plane, namespace, "pods"), "the last pod to go")
    assert list(launchers.counted().values()) == [1] * len(jobs)
    assert list(pods.counted().values()) == [1] * 3 * len(jobs)


def test_the_api_server_restarts():
    skip_without_control_plane()
    with Cluster(crds=[mpijob_crd()]) as cluster:
        grant_controller(cluster, "default")
        kubeconfig = cluster.kubeconfig_for("default", "controller")
        flags = ["--namespace=default", "--leader-elect", "--lease-seconds=6"]
        with MpikitProcess(kubeconfig, "controller", *flags) as controller:
            settled = StoredJob.create(cluster, inert_mpijob("settled", "default"))
            settled.wait_until(lambda: is_set_up(settled), "its objects")
            before = settled.pods("worker")
            manifests = [inert_mpijob(f"busy{n}", "default") for n in range(10)]
            jobs = [StoredJob.create(cluster, manifest) for manifest in manifests]

            cluster.restart_apiserver()

            jobs.append(StoredJob.create(cluster, inert_mpijob("late", "default")))
            wait_until(lambda: all(map(is_set_up, jobs)), "every job's objects")
            controller.wait_ready()
            assert settled.pods("worker") == before
            assert len(listed(cluster, "default", "pods")) == 2 * (len(jobs) + 1)
            assert all(job.wait_for("Pending") for job in jobs)


def test_a_silent_connection_is_given_up(plane, namespace, start_controller):
    with Relay(plane.port) as relay:
        controller = start_controller(namespace, server=relay.server).wait_ready()

        relay.fall_silent()
        job = StoredJob.create(plane, inert_mpijob("unseen", namespace))
        wait_until(lambda: controller.probe("/readyz")[0] == 503, "the silence to be noticed")
        assert controller.probe("/healthz")[0] == 200
        relay.recover()

        job.wait_until(lambda: is_set_up(job), "its objects")


def test_an_expired_watch_leads_to_a_new_list(plane, namespace, monkeypatch, caplog):
    def create(name):
        plane.create(inert_mpijob(name, namespace))

    def watch(path, query):
        if missed:
            create(missed.pop())
            query = {**query, "resourceVersion": "1"}
        return Client.watch(client, path, query)

    caplog.set_level("INFO", "mpikit")
    monkeypatch.setenv("KUBECONFIG", str(plane.kubeconfig))
    client, store, missed = Client(Credentials()), Store(MPI_JOB), ["missed"]
    monkeypatch.setattr(client, "watch", watch)
    stopping = threading.Event()
    watcher = Watcher(client, store, namespace, {}, lambda _: None)
    thread = threading.Thread(target=watcher.run, args=(stopping,))
    thread.start()
    try:
        wait_until(lambda: store.get((namespace, "missed")), "the second list")
    finally:
        stopping.set()
        create("wakes-the-watch")
        thread.join()

    assert "the watch of mpijobs has expired; listing again" in caplog.messages


def test_two_replicas_never_act_at_once(plane, namespace, start_controller):
    def submit(name):
        job = StoredJob.create(plane, inert_mpijob(name, namespace))
        job.wait_until(lambda: is_set_up(job), "its objects")

    def wait_to_lead(replica):
        wait_until(lambda: replica.metric("mpikit_controller_leader"), "a replica to lead")

    flags = [VERBOSE, "--leader-elect", "--lease-seconds=6"]
    pods = Creations(plane, f"/api/v1/namespaces/{namespace}/pods")
    with Relay(plane.port) as relay:
        first = start_controller(namespace, *flags, server=relay.server).wait_ready()
        wait_to_lead(first)
        second = start_controller(namespace, *flags).wait_ready()
        submit("both-up")

        relay.fall_silent()
        submit("first-cut-off")
        wait_until(lambda: not first.metric("mpikit_controller_leader"), "it to stand down")
        relay.recover()

        second.process.send_signal(signal.SIGSTOP)  # It will wake with news, and an old lease.
        submit("second-frozen")
        second.process.send_signal(signal.SIGCONT)
        submit("second-woken")

        assert first.terminate() == 0
        submit("first-stopped")
        assert second.terminate() == 0

    replicas = {"first": first, "second": second}
    timeline = sorted(
        (entry["time"], entry["message"] != "leading", name)
        for name, replica in replicas.items()
        for entry in (*writes_in(replica), *(e for e in replica.logs if e["message"] == "leading"))
    )
    leader = None
    for _, is_write, name in timeline:
        leader = leader if is_write else name
        assert name == leader, timeline
    assert all(map(writes_in, replicas.values()))
    assert set(pods.counted().values()) == {1}
    lease = f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/mpikit-controller"
    assert "holderIdentity" not in plane.call("GET", lease)["spec"]
