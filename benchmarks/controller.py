"""How fast the controller sets up a backlog of two-worker jobs, beside a bare client.

Both run against the same fresh etcd and kube-apiserver. The bare client has every request
ready beforehand and sends them over as many connections as the controller has threads.
The controller's time runs from the start of its process.
"""

import argparse
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.timing import print_header, print_row
from mpikit.controller.events import announcements
from mpikit.controller.intake import take_in
from mpikit.controller.keys import fresh_key_pair
from mpikit.controller.observed import Observed
from mpikit.controller.plan import plan
from mpikit.pods.blueprint import RenderOptions
from mpikit.policies import load_policy
from tests.support.cluster import Cluster, collection_path, object_path
from tests.support.controller import MpikitProcess, grant_controller, mpijob_crd
from tests.support.stored_job import listed, mpijob
from tests.support.waiting import wait_until

CONNECTIONS = 8
POLICY = "version: 1\ndefaults: {requests: {cpu: 2, memory: 8Gi}}\njobMax: {workers: 16}\n"
OBJECTS_PER_JOB = {"pods": 2, "jobs": 1, "services": 1, "configmaps": 2, "secrets": 1}


def in_parallel(work, items):
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return list(pool.map(work, items))


def backlog(cluster, namespace, jobs):
    cluster.create_namespace(namespace)
    return in_parallel(cluster.create, [mpijob(f"job-{n}", namespace) for n in range(jobs)])


def requests_for(manifest, policy):
    """What the controller sends for a new job: its objects, its status and an event."""
    observed, now = Observed(manifest), datetime.now(UTC)
    first = plan(take_in(observed, policy, RenderOptions()), observed, now)
    objects = [action.target for action in first.actions]
    keyed = [
        {**obj, "data": fresh_key_pair()} if obj["kind"] == "Secret" else obj for obj in objects
    ]
    events = announcements(manifest, first.status, first.alarms, now)
    return [
        *(("POST", collection_path(obj), obj) for obj in keyed),
        ("PATCH", f"{object_path(manifest)}/status", {"status": first.status}),
        *(("POST", collection_path(event), event) for event in events),
    ]


def bare_client(cluster, namespace, jobs, policy):
    """Return the seconds and the number of writes."""

    def send(requests):
        for request in requests:
            assert cluster.send(*request).status < 300

    batches = [requests_for(job, policy) for job in backlog(cluster, namespace, jobs)]
    start = time.perf_counter()
    in_parallel(send, batches)
    return time.perf_counter() - start, sum(map(len, batches))


def controller(cluster, jobs, policy_file, rest):
    """Return the seconds, the writes, the writes at rest, and the peak megabytes."""
    namespace = "controller"
    backlog(cluster, namespace, jobs)
    grant_controller(cluster, namespace)
    kubeconfig = cluster.kubeconfig_for(namespace, "controller")
    flags = [f"--namespace={namespace}", f"--policy={policy_file}"]

    start = time.perf_counter()
    process = MpikitProcess(kubeconfig, "controller", *flags)
    try:
        process.wait_ready()
        wait_until(lambda: process.metric("mpikit_controller_jobs") == jobs, "every status", 900)
        seconds = time.perf_counter() - start
        for plural, each in OBJECTS_PER_JOB.items():
            assert len(listed(cluster, namespace, plural)) == each * jobs, plural
        writes = process.writes()  # The last event has been sent while those were listed.
        time.sleep(rest)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.process.pid}/status").read_text())
        return seconds, writes, process.writes() - writes, int(peak[1]) / 1024
    finally:
        process.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=500)
    parser.add_argument("--rest", type=int, default=45, help="seconds to watch the idle controller")
    arguments = parser.parse_args()

    with Cluster(crds=[mpijob_crd()]) as cluster:
        policy_file = cluster.directory / "policy.yaml"
        policy_file.write_text(POLICY)
        policy = load_policy(policy_file)
        bare_client(cluster, "warm-up", 20, policy)
        before = bare_client(cluster, "before", arguments.jobs, policy)
        seconds, writes, at_rest, peak = controller(
            cluster, arguments.jobs, policy_file, arguments.rest
        )
        after = bare_client(cluster, "after", arguments.jobs, policy)

    print_header(f"{arguments.jobs} jobs", "Seconds", "Writes")
    for name, (wall, count) in (
        ("bare client, before", before),
        ("mpikit controller", (seconds, writes)),
        ("bare client, after", after),
    ):
        print_row(name, f"{wall:.1f}", f"{count:.0f}")
    print(f"\n{seconds / min(before[0], after[0]):.2f} times the faster bare run")
    print(f"{at_rest:.0f} writes in {arguments.rest} s at rest; {peak:.0f} MB at the peak")


if __name__ == "__main__":
    main()
