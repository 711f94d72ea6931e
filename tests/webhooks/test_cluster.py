"""All three parts on a whole control plane, as `mpikit install` prints them."""

import json
import re
from contextlib import contextmanager
from random import Random

import pytest
import yaml

from mpikit.conversion import convert
from mpikit.model.settings import Settings
from mpikit.model.shape import VERSIONS, Shape
from tests.support.cluster import Cluster, object_path, skip_without_control_plane
from tests.support.installed import Installation
from tests.support.node.image import ranks_in, skip_without_mpi
from tests.support.node.kubelet import Kubelet
from tests.support.stored_job import StoredJob
from tests.support.waiting import wait_until
from tests.webhooks.samples import GPU, POLICY, job, less_defaults, resources_of

MASTER = "node-role.kubernetes.io/master"
LEFTOVERS = "mpikit/leftovers"
APPLY = {"client": ("apply",), "server": ("apply", "--server-side")}


@pytest.fixture(scope="module")
def plane():
    skip_without_control_plane(full=True)
    with Cluster(full=True) as running:
        yield running


@pytest.fixture(scope="module", autouse=True)
def installed(plane, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    (folder / "policy.yaml").write_text(POLICY)
    parts = ("admission", "conversion", "controller")
    flags = (f"--policy={folder}/policy.yaml", "--claim-unmanaged")
    with Installation(folder, *parts, *flags) as installation:
        installation.apply(plane).start_controller(plane)
        for namespace in ("sandbox", "large", "listed", "mpi"):
            plane.create_namespace(namespace)
        yield installation


def kubectl(plane, words, manifest):
    return plane.kubectl(*words, "-f", "-", stdin=json.dumps(manifest))


def applied(plane, manifest, side="client"):
    result = kubectl(plane, APPLY[side], manifest)
    assert result.returncode == 0, result.stderr
    return StoredJob(plane, manifest["metadata"]["namespace"], manifest["metadata"]["name"])


def read(plane, manifest, version=None):
    api_version = f"kubeflow.org/{version}" if version else manifest["apiVersion"]
    return plane.call("GET", object_path({**manifest, "apiVersion": api_version}))


def settled(stored):
    """With no node, the controller's last word is that nothing can be scheduled."""

    def is_waiting():
        pending = stored.condition("Pending", reason="Unschedulable")
        return pending and not re.search("NotScheduled|NotCreated", pending["message"])

    stored.wait_until(is_waiting, "the scheduler's verdict")


@contextmanager
def policy_replaced(installed, text):
    def replace(content):
        before = reloads()
        installed.replace("policy/policy.yaml", content.encode())
        wait_until(lambda: reloads() > before, "the policy to be reloaded")

    def reloads():
        return installed.webhook.metric("mpikit_reloads_total", subject="policy", result="ok")

    replace(text)
    try:
        yield
    finally:
        replace(POLICY)


def test_old_manifests_run_real_mpi(plane):
    skip_without_mpi()
    jobs = {
        "first": job("v1alpha1", "first", "mpi", launcherOnMaster=True),
        "second": job("v1alpha2", "second", "mpi"),
    }
    with Kubelet(plane) as kubelet:
        kubelet.add_node("master", {MASTER: ""}, [{"key": MASTER, "effect": "NoSchedule"}])
        running = {name: applied(plane, manifest) for name, manifest in jobs.items()}
        workers = {name: each.wait_for_pods("worker", 2) for name, each in running.items()}
        for each in running.values():
            each.wait_for("Succeeded")
        logs = {name: kubelet.logs("mpi", f"{name}-launcher") for name in jobs}
        launchers = {name: each.pods("launcher") for name, each in running.items()}

    amounts = {"cpu": "500m", "memory": "256Mi", GPU: "2"}
    for name, node in (("first", "master"), ("second", "node")):
        hosts = [f"{name}-worker-0"] * 2 + [f"{name}-worker-1"] * 2
        assert ranks_in(logs[name]) == (hosts, {1 + 2 + 3 + 4})
        for worker in workers[name].values():
            given = worker["spec"]["containers"][0]["resources"]
            assert given == {"requests": amounts, "limits": amounts}
        (launcher,) = (pod["spec"] for pod in launchers[name].values())
        assert launcher["nodeName"] == node
        assert launcher["containers"][0]["resources"]["limits"] == {
            "cpu": "250m",
            "memory": "256Mi",
        }
        assert read(plane, jobs[name])["status"]["launcherStatus"] == "Succeeded"


@pytest.mark.parametrize("side", APPLY)
@pytest.mark.parametrize("shape", Shape)
def test_a_job_reads_back_as_written_and_does_not_drift(plane, shape, side):
    manifest = job(shape, f"{shape}-{side}")
    stored = applied(plane, manifest, side)
    settled(stored)
    before = read(plane, manifest, "v2beta1")

    assert less_defaults(read(plane, manifest)["spec"]) == manifest["spec"]
    assert all(read(plane, manifest, version)["spec"] for version in VERSIONS)
    assert resources_of(before, "Launcher")["requests"] == {"cpu": "250m", "memory": "256Mi"}
    record = stored.owned("configmaps")[f"{stored.name}-resolved"]["data"]
    assert json.loads(record["resolved.json"])["spec"] == before["spec"]
    owners = {(e["apiVersion"], e.get("subresource")) for e in before["metadata"]["managedFields"]}
    assert owners == {(shape.api_version, None), ("kubeflow.org/v2beta1", "status")}

    difference = kubectl(plane, ("diff", *APPLY[side][1:]), manifest)
    assert (difference.returncode, difference.stdout) == (0, "")
    applied(plane, manifest, side)
    assert read(plane, manifest, "v2beta1") == before
    plane.call("DELETE", stored.path)


@pytest.mark.parametrize("side", APPLY)
def test_a_field_can_be_dropped_and_the_file_migrated_under_a_live_job(plane, side):
    manifest = job("v1alpha1", f"moving-{side}")
    stored = applied(plane, job("v1alpha1", f"moving-{side}", backoffLimit=2), side)
    settled(stored)

    applied(plane, manifest, side)
    assert less_defaults(read(plane, manifest)["spec"]) == manifest["spec"]
    before = read(plane, manifest, "v2beta1")
    assert "backoffLimit" not in before["spec"]["runPolicy"]

    migrated = convert(manifest, Shape.V2BETA1, Settings(units_per_node=2), leftovers=False)
    applied(plane, migrated.manifest, side)
    after = read(plane, manifest, "v2beta1")
    assert (after["spec"], after["status"]) == (before["spec"], before["status"])
    plane.call("DELETE", stored.path)


def test_v1alpha2_shows_the_launcher_and_each_worker(plane):
    manifest = job("v2beta1", "watched", runPolicy={"managedBy": "kubeflow.org/mpi-operator"})
    stored = StoredJob.create(plane, manifest)
    counts = {"Launcher": {"active": 1}, "Worker": {"active": 1, "failed": 1}}
    running = {"type": "Running", "status": "True", "reason": "MPIJobRunning"}
    status = {"replicaStatuses": counts, "conditions": [running]}
    plane.call("PATCH", f"{stored.path}/status", {"status": status})

    view = read(plane, manifest, "v1alpha2")
    assert view["status"] == {"launcherStatus": "Active", "replicaStatuses": ["Active", "Failed"]}
    row = plane.kubectl("get", "mpijob", "watched").stdout.splitlines()[1].split()
    assert row[:5] == ["watched", "Running", "MPIJobRunning", "2", "1"]

    before = read(plane, manifest)
    del view["metadata"]["annotations"][LEFTOVERS]
    plane.call("PUT", object_path(view), view)
    assert read(plane, manifest)["spec"] == before["spec"]
    assert stored.status == status


@pytest.mark.parametrize(("shape", "side"), [("v1alpha1", "server"), ("v2beta1", "client")])
def test_a_newer_policy_leaves_a_job_alone_until_its_spec_changes(plane, installed, shape, side):
    name = f"aged-{shape}-{side}"
    manifest = job(shape, name)
    stored = applied(plane, manifest, side)
    settled(stored)
    spec = read(plane, manifest, "v2beta1")["spec"]
    stricter = POLICY.replace("500m", "700m").replace("workers: 4", "workers: 1")

    with policy_replaced(installed, stricter.replace("unitsPerNode: 2", "unitsPerNode: 4")):
        applied(plane, manifest, side)
        assert plane.kubectl("label", "mpijob", name, "team=a").returncode == 0
        plane.call("PATCH", f"{stored.path}/status", {"status": {"lastReconcileTime": None}})
        assert read(plane, manifest, "v2beta1")["spec"] == spec
        refusal = kubectl(plane, APPLY[side], job(shape, name, workers=4))
        assert "jobMax" in refusal.stderr

    with policy_replaced(installed, POLICY.replace("500m", "700m")):
        applied(plane, job(shape, name, workers=3), side)
        pods = stored.wait_for_pods("worker", 3).values()
    assert {pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] for pod in pods} == {
        "500m"
    }
    plane.call("DELETE", stored.path)


@pytest.mark.parametrize("side", APPLY)
def test_a_clamp_is_told_and_does_not_drift(plane, side):
    manifest = job("v1alpha1", f"greedy-{side}", "sandbox", memory="64Gi")

    result = kubectl(plane, APPLY[side], manifest)

    assert "Warning: spec.template.spec.containers[0].resources.limits.memory: " in result.stderr
    assert "lowered from 64Gi to 8Gi" in result.stderr
    settled(StoredJob(plane, "sandbox", f"greedy-{side}"))
    before = read(plane, manifest, "v2beta1")
    assert resources_of(before, "Worker")["limits"]["memory"] == "8Gi"
    applied(plane, manifest, side)
    assert read(plane, manifest, "v2beta1") == before


def test_the_namespace_of_the_request_picks_the_scope(plane):
    manifest = job("v1alpha1", "wide", workers=8)
    del manifest["metadata"]["namespace"]
    create = ("create", "--dry-run=server", "--namespace")

    assert kubectl(plane, (*create, "large"), manifest).returncode == 0
    assert kubectl(plane, (*create, "default"), manifest).returncode == 1


def test_no_version_scales_a_job_past_its_bound(plane):
    manifest = job("v2beta1", "bounded", runPolicy={"suspend": True})
    StoredJob.create(plane, manifest)
    roles = {"mpiReplicaSpecs": {"Worker": {"replicas": 5}}}

    for version, spec in zip(VERSIONS, ({"replicas": 5},) * 2 + (roles,) * 2, strict=True):
        path = object_path({**manifest, "apiVersion": f"kubeflow.org/{version}"})
        status, answer = plane.request("PATCH", path, {"spec": spec})
        assert (status, "jobMax" in answer["message"]) == (422, True), answer


def test_a_list_survives_a_corrupt_annotation(plane):
    wrong_type = {"differences": [{"path": ["spec", "gpus"], "value": "many"}]}
    renaming = {"differences": [{"path": ["metadata", "name"], "value": "other"}]}
    shapes = {"v1alpha1": wrong_type, "v1": renaming}
    texts = ["{", "[]", '{"version": 2}', json.dumps({"version": 1, "shapes": shapes})]
    for index, text in enumerate(texts):
        metadata = {"annotations": {LEFTOVERS: text}}
        stopped = {"metadata": metadata, "runPolicy": {"suspend": True}}
        plane.create(job("v2beta1", f"corrupt-{index}", "listed", **stopped))

    for version in VERSIONS:
        result = plane.kubectl("get", f"mpijobs.{version}.kubeflow.org", "-n", "listed", "-oyaml")
        items = yaml.safe_load(result.stdout)["items"]
        assert [item["metadata"]["name"] for item in items] == [f"corrupt-{i}" for i in range(4)]
        assert all("allreduce" in str(item["spec"]) for item in items)


def test_a_version_that_cannot_show_a_job_cannot_overwrite_it(plane):
    manifest = job("v2beta1", "huge", runPolicy={"suspend": True})
    launcher = manifest["spec"]["mpiReplicaSpecs"]["Launcher"]["template"]["spec"]["containers"][0]
    parts = (Random(i).randbytes(30_000).hex() for i in range(10))  # They do not deflate to fit.
    launcher["env"] = [{"name": f"PART_{i}", "value": part} for i, part in enumerate(parts)]
    plane.create(manifest)

    refusal = plane.kubectl("label", "mpijobs.v1alpha1.kubeflow.org", "huge", "a=b")

    assert "change it as mpijobs.v2beta1.kubeflow.org" in refusal.stderr
    assert plane.kubectl("label", "mpijobs.v2beta1.kubeflow.org", "huge", "a=b").returncode == 0


def test_nothing_went_wrong_inside_the_webhook(installed):
    assert [line for line in installed.webhook.logs if line["level"] != "info"] == []
