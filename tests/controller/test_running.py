"""The controller at work on a real control plane, with the test playing the pods."""

import base64
import json

import pytest
from cryptography.hazmat.primitives import serialization

from tests.support.command import mpikit
from tests.support.controller import MpikitProcess
from tests.support.shared import needs_shared
from tests.support.stored_job import StoredJob, inert_mpijob, listed
from tests.support.waiting import wait_until

KINDS = ("pods", "jobs", "services", "configmaps", "secrets")


def mount(folder, text):
    """Update policy.yaml as the kubelet does: in a new folder, behind a symlink."""
    version = folder / f"..{len(list(folder.iterdir()))}"
    version.mkdir()
    (version / "policy.yaml").write_text(text)
    (folder / "..next").symlink_to(version)
    (folder / "..next").replace(folder / "..data")
    if not (file := folder / "policy.yaml").is_symlink():
        file.symlink_to("..data/policy.yaml")
    return file


def cpu_policy(cpu, workers=3):
    return f"version: 1\ndefaults: {{requests: {{cpu: {cpu}}}}}\njobMax: {{workers: {workers}}}"


def cpus(job, workers):
    pods = job.wait_for_pods("worker", workers).values()
    return [pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] for pod in pods]


def quota(namespace, pods):
    return {
        "apiVersion": "v1",
        "kind": "ResourceQuota",
        "metadata": {"name": "quota", "namespace": namespace},
        "spec": {"hard": {"pods": pods}},
    }


@pytest.fixture(scope="module")
def shared_controller(plane, new_namespace):
    """One without a policy, for the tests that leave it as it is."""
    namespace = new_namespace()
    kubeconfig = plane.kubeconfig_for(namespace, "controller")
    with MpikitProcess(kubeconfig, "controller", f"--namespace={namespace}") as process:
        yield process.wait_ready(), namespace
        assert not [entry for entry in process.logs if entry["level"] == "error"]


@pytest.fixture
def submit(plane, shared_controller):
    return lambda name, **options: StoredJob.create(
        plane, inert_mpijob(name, shared_controller[1], **options)
    )


def settled(job):
    job.wait_for_pods("launcher", 1)
    job.wait_until(lambda: "NotCreated" not in job.wait_for("Pending")["message"], "all its pods")
    return job


@needs_shared
def test_these_tests_run_under_upstreams_crd(plane):
    crd = plane.call(
        "GET", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/mpijobs.kubeflow.org"
    )

    assert "mpiReplicaSpecs" in json.dumps(crd["spec"]["versions"])


def test_without_a_policy_a_job_runs_as_written_with_keys_of_its_own(submit):
    jobs = [settled(submit(name)) for name in ("plain", "other")]

    assert [
        pod["spec"]["containers"][0]["resources"] for pod in jobs[0].pods("worker").values()
    ] == [{}, {}]
    publics = set()
    for job in jobs:
        data = {
            k: base64.b64decode(v)
            for k, v in job.owned("secrets")[f"{job.name}-ssh"]["data"].items()
        }
        private = serialization.load_pem_private_key(data["ssh-privatekey"], None)
        assert private.public_key() == serialization.load_ssh_public_key(data["ssh-publickey"])
        publics.add(data["ssh-publickey"])
    assert len(publics) == 2


def test_jobs_of_other_managers_are_left_alone(submit):
    managers = {"nobodys": None, "upstreams": "kubeflow.org/mpi-operator"}
    others = [submit(name, runPolicy={"managedBy": manager}) for name, manager in managers.items()]

    settled(submit("ours"))

    for job in others:
        assert (job.status, job.events()) == ({}, [])
        assert not any(map(job.owned, KINDS))


def test_an_object_in_the_way_is_reported_and_never_touched(plane, shared_controller, submit):
    metadata = {"name": "taken-config", "namespace": shared_controller[1]}
    theirs = plane.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
    path = "/api/v1/namespaces/{namespace}/configmaps/{name}".format(**metadata)

    job = submit("taken")

    waiting = job.wait_for("Pending", reason="ErrResourceExists")
    assert "ConfigMap taken-config exists and is not this job's" in waiting["message"]
    assert job.wait_for_event("ErrResourceExists")[0] == "Warning"
    assert plane.call("GET", path) == theirs
    plane.call("DELETE", path)
    settled(job)


def test_what_is_deleted_or_defaced_is_put_right(plane, submit):
    job = settled(submit("mended"))
    base = f"/api/v1/namespaces/{job.namespace}"
    uid = job.pods("worker")["mended-worker-0"]["metadata"]["uid"]

    plane.call("DELETE", f"{base}/services/mended")
    plane.call("PATCH", f"{base}/configmaps/mended-config", {"data": {"hostfile": ""}})
    label = {"training.kubeflow.org/operator-name": None}
    plane.call("PATCH", job.pod_path("mended-worker-0"), {"metadata": {"labels": label}})
    job.set_phase("mended-worker-0", "Running")

    def discovered():
        return "worker-0" in job.owned("configmaps")["mended-config"]["data"]["discover_hosts.sh"]

    job.wait_until(lambda: job.owned("services") and discovered(), "the repairs")
    assert job.owned("configmaps")["mended-config"]["data"]["hostfile"].count("slots=1") == 2
    assert job.pods("worker")["mended-worker-0"]["metadata"]["uid"] == uid


def test_deleting_a_job_takes_all_its_objects(plane, submit):
    job = settled(submit("gone"))

    plane.call("DELETE", job.path)

    def remains():
        names = (name for kind in KINDS for name in listed(plane, job.namespace, kind))
        return [name for name in names if name.startswith("gone")]

    wait_until(lambda: not remains(), lambda: f"{remains()} to go")


def test_a_job_applied_again_waits_for_its_predecessors_pods(plane, submit):
    first = settled(submit("again"))
    pod = first.pod_path("again-worker-0")
    plane.call("PATCH", pod, {"metadata": {"finalizers": ["example.com/slow-to-stop"]}})
    plane.call("DELETE", first.path)

    second = submit("again")

    second.wait_for("Pending", reason="EarlierJobRemains")
    plane.call("PATCH", pod, {"metadata": {"finalizers": None}})
    second.wait_until(lambda: len(second.owned("pods")) == 2, "workers of its own")


def test_bad_jobs_do_not_hold_up_a_good_one(plane, submit):
    huge, damaged = submit("huge", workers=2**31 - 1), settled(submit("damaged"))
    record = f"/api/v1/namespaces/{damaged.namespace}/configmaps/damaged-resolved"
    plane.call("PATCH", record, {"data": {"resolved.json": "{"}})

    settled(submit("good"))

    assert "does not fit" in huge.wait_for("Failed", reason="ValidationError")["message"]
    assert "damaged-resolved is damaged" in damaged.wait_for("Held")["message"]
    damaged.edit(runPolicy={"suspend": True})
    damaged.wait_for_pods("worker", 0)
    damaged.wait_for("Suspended")
    damaged.edit(runPolicy={"suspend": False})
    damaged.wait_for("Pending", reason="RecordDamaged")
    plane.call("DELETE", record)
    damaged.wait_for_pods("worker", 2)
    damaged.wait_for("Held", status="False")


def test_a_queue_can_place_a_job_as_it_resumes_it(submit):
    job = submit("queued", runPolicy={"suspend": True})
    job.wait_until(lambda: job.condition("Suspended") and job.owned("jobs"), "it to be queued")
    placed = {"template": {"spec": {"nodeSelector": {"flavor": "a100"}}}}

    job.edit(runPolicy={"suspend": False}, mpiReplicaSpecs={"Launcher": placed, "Worker": placed})

    pods = {**job.wait_for_pods("launcher", 1), **job.wait_for_pods("worker", 2)}
    assert [pod["spec"]["nodeSelector"] for pod in pods.values()] == [{"flavor": "a100"}] * 3


def test_a_quota_is_named_for_workers_and_for_the_launcher(plane, namespace, start_controller):
    path = f"/api/v1/namespaces/{namespace}/resourcequotas/quota"
    plane.create(quota(namespace, 1))
    wait_until(lambda: plane.call("GET", path)["status"].get("used"), "the quota to count")
    start_controller(namespace)

    job = StoredJob.create(plane, inert_mpijob("big", namespace))

    def wait_for_refusal_of(pod):
        refusal = f'pods "{pod}" is forbidden: exceeded quota'
        job.wait_until(lambda: refusal in job.wait_for("Pending")["message"], refusal)

    wait_for_refusal_of("big-worker-1")
    assert job.wait_for_event("PodRefused")[0] == "Warning"
    plane.call("PATCH", path, quota(namespace, 2))
    wait_for_refusal_of("big-launcher")


def test_the_policy_of_a_jobs_start_holds_for_its_life(
    plane, namespace, start_controller, tmp_path
):
    flag = f"--policy={mount(tmp_path, cpu_policy(1))}"
    controller = start_controller(namespace, flag)

    def submit(name, **options):
        return StoredJob.create(plane, inert_mpijob(name, namespace, **options))

    early = submit("early")
    assert cpus(early, 2) == ["1", "1"]

    mount(tmp_path, cpu_policy(2))
    assert cpus(submit("later"), 2) == ["2", "2"]

    mount(tmp_path, "version: 1\ndefaults: {requests: {cpu: lots}}")
    assert cpus(submit("meanwhile"), 2) == ["2", "2"]
    assert controller.metric("mpikit_stale", subject="policy") == 1
    (complaint,) = (entry for entry in controller.logs if entry["level"] == "error")
    assert complaint["message"] == "keeping the last good policy"
    assert "policy.yaml:2" in complaint["error"]

    mount(tmp_path, cpu_policy(4))
    controller.kill()
    plane.call("DELETE", early.pod_path("early-worker-0"))
    start_controller(namespace, flag)
    assert cpus(early, 2) == ["1", "1"]

    early.scale(4)
    assert "4 workers, above 3" in early.wait_for("EditRefused")["message"]
    assert early.wait_for_event("PolicyViolation")[0] == "Warning"
    assert len(early.pods("worker")) == 2
    greedy = submit("greedy", workers=4)
    assert "4 workers, above 3" in greedy.wait_for("Failed", reason="PolicyViolation")["message"]

    mount(tmp_path, cpu_policy(4, workers=4))
    assert cpus(early, 4) == ["1"] * 4
    early.wait_for("EditRefused", status="False")
    assert not any(map(greedy.owned, KINDS))

    mount(tmp_path, "version: 1\nonExceed: clamp\nmax: {cpu: 2}")
    manifest = inert_mpijob("clamped", namespace)
    (main,) = manifest["spec"]["mpiReplicaSpecs"]["Worker"]["template"]["spec"]["containers"]
    main["resources"] = {"limits": {"cpu": 9}}
    clamped = StoredJob.create(plane, manifest)
    assert cpus(clamped, 2) == ["2", "2"]
    assert "lowered from 9 to 2" in clamped.wait_for_event("Resolved")[2]


def test_the_platforms_own_rules_judge_jobs_side_by_side(
    plane, namespace, start_controller, tmp_path
):
    rule = "{name: team-label, require: has(job.labels.team), message: every job names its team}"
    manifests = [inert_mpijob(f"job{n}", namespace) for n in range(12)]
    for manifest in manifests[::2]:
        manifest["metadata"]["labels"] = {"team": "vision"}
    jobs = [StoredJob.create(plane, manifest) for manifest in manifests]
    policy = mount(tmp_path, f"version: 1\nrules: [{rule}]")

    start_controller(namespace, f"--policy={policy}")

    for allowed, refused in zip(jobs[::2], jobs[1::2], strict=True):
        allowed.wait_for("Pending")
        assert "every job names its team" in refused.wait_for("Failed")["message"]


def test_a_pod_group_follows_the_job(plane, new_namespace, start_controller):
    namespace = new_namespace("volcano")
    start_controller(namespace, "--gang-scheduling=volcano")
    job = StoredJob.create(plane, inert_mpijob("gang", namespace))

    def wait_for_members(*counts):
        def members():
            return tuple(group["spec"]["minMember"] for group in job.owned("podgroups").values())

        job.wait_until(lambda: members() == counts, f"pod groups of {counts}")

    wait_for_members(3)
    job.scale(60)  # More than one turn's writes.
    wait_for_members(61)
    job.wait_for_pods("worker", 60)
    job.edit(runPolicy={"suspend": True})
    wait_for_members()


def test_a_gang_that_was_created_suspended_can_form_without_its_waiting_launcher(
    plane, new_namespace, start_controller
):
    namespace = new_namespace("volcano")
    start_controller(namespace, "--gang-scheduling=volcano")
    spec = {"launcherCreationPolicy": "WaitForWorkersReady", "runPolicy": {"suspend": True}}
    job = StoredJob.create(plane, inert_mpijob("gang", namespace, workers=4, **spec))
    job.wait_for("Suspended")

    job.edit(runPolicy={"suspend": False})

    workers = job.wait_for_pods("worker", 4)
    assert job.owned("podgroups")["gang"]["spec"]["minMember"] == len(workers)
    for name in workers:
        job.set_phase(name, "Running")
    job.wait_for_pods("launcher", 1)


def test_a_restart_writes_nothing_and_sigterm_stops_it(plane, namespace, start_controller):
    first = start_controller(namespace)
    job = settled(StoredJob.create(plane, inert_mpijob("resting", namespace)))
    job.wait_for_event("MPIJobCreated")
    assert first.terminate() == 0

    second = start_controller(namespace).wait_ready()

    wait_until(lambda: second.metric("mpikit_controller_syncs_total", result="ok"), "a sync")
    wait_until(lambda: second.metric("mpikit_controller_jobs", state="Pending") == 1, "the gauge")
    assert second.writes() == 0
    assert [second.probe(path)[0] for path in ("/healthz", "/readyz", "/")] == [200, 200, 404]
    assert first.logs[-1]["message"] == "stopped"
    assert {"job": f"{namespace}/resting", "reason": "MPIJobCreated"}.items() <= next(
        entry for entry in first.logs if "job" in entry
    ).items()


def test_missing_rights_are_named_and_keep_it_unready(plane, namespace):
    kubeconfig = plane.kubeconfig_for(namespace, "default")
    with MpikitProcess(kubeconfig, "controller") as controller:
        wait_until(lambda: "cannot list resource" in controller.probe("/readyz")[1], "the reason")

        assert controller.probe("/readyz")[0] == 503


@pytest.mark.parametrize(
    ("files", "arguments", "complaint"),
    [
        ({}, [], "cannot get the cluster's credentials from KUBECONFIG=config"),
        ({"config": "{"}, [], "cannot get the cluster's credentials from KUBECONFIG=config"),
        ({}, ["--policy=policy.yaml"], "policy.yaml: cannot read the policy"),
        ({"policy.yaml": "version: 1\nmaks: {}"}, ["--policy=policy.yaml"], "policy.yaml:2"),
        ({}, ["--units-per-node=8", "--v1-operator=mpi-operator"], "KUBECONFIG=config"),
        ({}, ["--health-address=8080"], "expected HOST:PORT"),
        ({}, ["--lease-seconds=1"], "no time to act"),
    ],
)
def test_it_does_not_start_with_bad_settings(files, arguments, complaint, tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", "config")
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    outcome = mpikit("controller", *arguments, cwd=tmp_path)

    assert outcome.status == 2
    assert complaint in outcome.stderr
