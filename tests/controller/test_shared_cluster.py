"""Beside queues, admission policies and an earlier release, on a real control plane."""

import yaml

from tests.support.cluster import object_path
from tests.support.shared import FIXTURES
from tests.support.stored_job import StoredJob, inert_mpijob
from tests.support.waiting import wait_until

ADMISSION = "admissionregistration.k8s.io/v1"
POLICIES = f"/apis/{ADMISSION}/validatingadmissionpolicies"


def test_a_denial_by_an_admission_policy_is_retried(plane, namespace, start_controller):
    pods = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["CREATE"],
        "resources": ["pods"],
    }
    here = {"matchLabels": {"kubernetes.io/metadata.name": namespace}}
    header = {"apiVersion": ADMISSION, "metadata": {"name": namespace}}
    spec = {
        "matchConstraints": {"resourceRules": [pods], "namespaceSelector": here},
        "validations": [{"expression": "false", "message": "closed for maintenance"}],
    }
    plane.call("POST", POLICIES, {**header, "kind": "ValidatingAdmissionPolicy", "spec": spec})
    binding = {"policyName": namespace, "validationActions": ["Deny"]}
    binding = plane.create({**header, "kind": "ValidatingAdmissionPolicyBinding", "spec": binding})
    probe = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "probe", "namespace": namespace},
        "spec": {"containers": [{"name": "main", "image": "probe"}]},
    }
    wait_until(lambda: plane.dry_run(probe)[0] == 422, "the policy to take effect")
    start_controller(namespace)

    job = StoredJob.create(plane, inert_mpijob("patient", namespace))

    assert "closed for maintenance" in job.wait_for("Pending", reason="PodRefused")["message"]
    plane.call("DELETE", object_path(binding))
    job.wait_for_pods("worker", 2)
    job.wait_for_pods("launcher", 1)


def test_a_queued_job_gets_no_gpus_that_its_spec_does_not_ask_for(
    plane, namespace, start_controller, tmp_path
):
    policy = tmp_path / "policy.yaml"
    workers = "{name: w, match: {roles: [Worker]}, defaults: {limits: {nvidia.com/gpu: 8}}}"
    policy.write_text(f"version: 1\nscopes: [{workers}]")
    start_controller(namespace, f"--policy={policy}")
    manifest = inert_mpijob("queued", namespace, runPolicy={"suspend": True})
    manifest["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "research"}
    job = StoredJob.create(plane, manifest)
    job.wait_for("Held", reason="QueueUndercharged")

    job.edit(runPolicy={"suspend": False})

    job.wait_for("Pending", reason="QueueUndercharged")
    assert (job.owned("pods"), job.owned("jobs")) == ({}, {})
    worker = manifest["spec"]["mpiReplicaSpecs"]["Worker"]
    worker["template"]["spec"]["containers"][0]["resources"] = {"limits": {"nvidia.com/gpu": 8}}
    job.edit(mpiReplicaSpecs={"Worker": worker})
    job.wait_for_pods("worker", 2)
    job.wait_for("Held", status="False")


def restore(plane, namespace, file):
    """Store a recorded job and its objects anew, under the identities that the server gives."""
    text = file.read_text().replace("team", namespace)
    manifest, *objects = yaml.safe_load_all(text)
    for obj in (manifest, *objects):
        for key in ("uid", "resourceVersion"):
            del obj["metadata"][key]
    uid = plane.create(manifest)["metadata"]["uid"]
    for obj in objects:
        obj["metadata"]["ownerReferences"][0]["uid"] = uid
        if obj["kind"] == "Job":  # Its selector has the old uid.
            obj["spec"]["manualSelector"] = True
        plane.create(obj)
    job = StoredJob(plane, namespace)
    plane.call("PATCH", f"{job.path}/status", {"status": manifest["status"]})
    for name in (*job.pods("worker"), *job.wait_for_pods("launcher", 1)):
        job.set_phase(name, "Running")
    return job


def test_a_job_that_the_release_started_runs_on_untouched(plane, namespace, start_controller):
    job = restore(plane, namespace, FIXTURES / "released/controller/running-job.yaml")
    before = job.pods("launcher"), job.pods("worker"), job.owned("configmaps"), job.status

    controller = start_controller(namespace).wait_ready()

    wait_until(lambda: controller.metric("mpikit_controller_syncs_total", result="ok"), "a sync")
    assert controller.writes() == 0
    assert (job.pods("launcher"), job.pods("worker"), job.owned("configmaps"), job.status) == before

    job.edit(slotsPerWorker=4, mpiReplicaSpecs={"Worker": {"replicas": 1}})
    job.wait_for("EditRefused")
    assert job.pods("worker") == before[1]

    job.edit(slotsPerWorker=2, mpiReplicaSpecs={"Worker": {"replicas": 3}})
    (added,) = job.wait_for_pods("worker", 3)["demo-worker-2"]["spec"]["containers"]
    assert added["resources"]["requests"] == {"cpu": "500m", "memory": "256Mi"}
    assert job.pods("launcher") == before[0]

    job.edit(runPolicy={"suspend": True})
    job.wait_for_pods("launcher", 0)
    job.edit(runPolicy={"suspend": False})
    (launcher,) = job.wait_for_pods("launcher", 1).values()
    assert "PRTE_MCA_prte_default_hostfile" in str(launcher["spec"]["containers"][0]["env"])
