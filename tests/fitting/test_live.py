"""`--live`, against a real API server."""

import json

import pytest

from mpikit.operations.snapshots import listing
from tests.fitting.objects import job, node, pod, pod_spec, quota, stored
from tests.support.command import mpikit

NAMESPACE = "fit-live"
RBAC = "rbac.authorization.k8s.io/v1"
HERE = {"nodeSelector": {"test": NAMESPACE}, "tolerations": [{"operator": "Exists"}]}


@pytest.fixture(scope="module")
def small(cluster):
    """Three nodes. One has another's pod, and one has the first worker of the job `train`."""
    cluster.create_namespace(NAMESPACE)
    names = [f"{NAMESPACE}-{number}" for number in range(3)]
    for name in names:
        cluster.create(node(name, labels=HERE["nodeSelector"]))
    cluster.create(pod("notebook", names[0], NAMESPACE, cpu=6))
    cluster.create(pod("train-worker-0", names[1], NAMESPACE, {"mpi-job-name": "train"}, cpu=5))
    limit = quota({"pods": "5"})
    cluster.create({**limit, "metadata": {**limit["metadata"], "namespace": NAMESPACE}})
    yield cluster
    cluster.call("DELETE", f"/api/v1/namespaces/{NAMESPACE}/pods", {"gracePeriodSeconds": 0})
    for name in names:
        cluster.call("DELETE", f"/api/v1/nodes/{name}")


def fit(workers, *flags, namespace=NAMESPACE, **spec):
    manifest = job(workers, pod_spec(5, **HERE, **spec), pod_spec(0, **HERE), namespace)
    outcome = mpikit("fit", "-", "--format", "json", *flags, stdin=json.dumps(manifest))
    return outcome.json["jobs"][0], outcome.stderr


def test_live_a_dump_and_a_saved_snapshot_agree(small, monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(small.kubeconfig))
    monkeypatch.setattr(listing, "_PAGE", 2)
    saved, dump = tmp_path / "saved.json", tmp_path / "dump.yaml"
    dump.write_text(small.kubectl("get", "nodes,pods,resourcequotas", "-A", "-o", "yaml").stdout)
    for flags in (["--live", "--save", saved], ["--cluster", saved], ["--cluster", dump]):
        judged, _ = fit(3, *flags)
        assert (judged["verdict"], judged["placedWorkers"]) == ("later", 2)
    assert fit(1, "--cluster", saved, runtimeClassName="absent")[0]["verdict"] == "never"
    assert fit(1, "--cluster", dump, runtimeClassName="absent")[0]["verdict"] == "unknown"


def test_what_may_not_be_listed_is_named_and_read_in_the_own_namespace(small, monkeypatch):
    rules = [{"apiGroups": [""], "resources": ["pods", "resourcequotas"], "verbs": ["list"]}]
    subjects = [{"kind": "ServiceAccount", "name": "user", "namespace": NAMESPACE}]
    role = {"kind": "Role", "name": "user"}
    rules.append(
        {"apiGroups": [""], "resources": ["namespaces", "limitranges"], "verbs": ["get", "list"]}
    )
    small.create(stored("ServiceAccount", "user", NAMESPACE))
    small.create(stored("Role", "user", NAMESPACE, RBAC, rules=rules))
    small.create(stored("RoleBinding", "user", NAMESPACE, RBAC, subjects=subjects, roleRef=role))
    monkeypatch.setenv("KUBECONFIG", str(small.kubeconfig_for(NAMESPACE, "user")))
    judged, told = fit(5, "--live", namespace=None)
    assert (judged["namespace"], judged["verdict"]) == (NAMESPACE, "never")
    assert judged["notChecked"] == ["the scheduler: you may not list nodes"]
    assert told.startswith("Not allowed to list, across the cluster: nodes, namespaces, pods")
    assert "clusterqueues" not in told  # The cluster has no Kueue.


def test_room_is_not_promised_while_other_pods_are_hidden(tmp_path):
    saved = {"kind": "MpikitSnapshot", "version": 1, "forbidden": ["Pod"]}
    file = tmp_path / "saved.json"
    file.write_text(json.dumps({**saved, "items": [node("one", labels=HERE["nodeSelector"])]}))
    assert [fit(n, "--cluster", file)[0]["verdict"] for n in (1, 2)] == ["unknown", "never"]


def test_without_credentials_it_says_where_it_looked(monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))
    outcome = mpikit("fit", "--live", "--save", tmp_path / "saved.json")
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])
    assert "KUBECONFIG" in outcome.stderr
