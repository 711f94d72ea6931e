"""Admission under upstream's CRD, and swapping that CRD for ours and back."""

import json
import re
from itertools import cycle

import pytest
import yaml

from mpikit.model.fields import format_path
from mpikit.model.shape import VERSIONS, Shape
from tests.support.cluster import Cluster, object_path, skip_without_control_plane
from tests.support.command import mpikit
from tests.support.installed import Installation, as_list, named
from tests.support.shared import ROOT, SHARED, needs_shared
from tests.support.waiting import wait_until
from tests.webhooks.samples import POLICY, corpus_jobs, job, resources_of

pytestmark = needs_shared

UPSTREAM = SHARED / "crds" / "v2beta1.yaml"
CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/mpijobs.kubeflow.org"
CONFIGURATIONS = "mutatingwebhookconfiguration,validatingwebhookconfiguration"
KEPT = ["mpikit-system", "mpijobs.kubeflow.org"]
LOOPBACK = {"type": "ExternalName", "externalName": "127.0.0.1"}
FORGET_OWNERS = '{"metadata":{"managedFields":[{}]}}'
EVERY_VERSION = ("admission", "conversion", "--units-per-node=8")


@pytest.fixture(scope="module")
def server():
    skip_without_control_plane()
    with Cluster() as running:
        yield running


@pytest.fixture
def plane(server):
    """Upstream's CRD, and no webhook."""
    server.kubectl("delete", CONFIGURATIONS, "--all")
    put_upstream_back(server)
    return server


def succeed(plane, *words, stdin=None):
    result = plane.kubectl(*words, stdin=stdin and json.dumps(stdin))
    assert result.returncode == 0, result.stderr
    return result.stdout


def put_upstream_back(plane):
    succeed(plane, "apply", "--server-side", "--force-conflicts", "-f", UPSTREAM)

    def is_back():
        old = plane.send("GET", "/apis/kubeflow.org/v1/mpijobs?limit=1").status
        return old == 404 and plane.send("GET", "/apis/kubeflow.org/v2beta1/mpijobs").status == 200

    wait_until(is_back, "upstream's CRD to be served")


def documented_deletions():
    """All but that of the namespace, which no controller is here to carry out."""
    text = (ROOT / "docs" / "cluster.md").read_text().replace("\\\n", "")
    return [line.split() for line in re.findall(r"(?m)^ +kubectl (.*\bdelete .*)", text)]


def stored_jobs(plane):
    items = plane.call("GET", "/apis/kubeflow.org/v2beta1/namespaces/default/mpijobs")["items"]
    return {item["metadata"]["name"]: item for item in items}


def test_admission_alone_leaves_the_crd_as_it_is(plane, tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    crd = plane.call("GET", CRD)["spec"]
    with Installation(tmp_path, "admission", f"--policy={tmp_path}/policy.yaml") as installation:
        installation.apply(plane)

        for side in ("--server-side=false", "--server-side"):
            manifest = job("v2beta1", f"plain{len(side)}")
            succeed(plane, "apply", side, "-f", "-", stdin=manifest)
            stored = plane.call("GET", object_path(manifest))
            assert resources_of(stored, "Launcher")["limits"] == {"cpu": "250m", "memory": "256Mi"}
            succeed(plane, "apply", side, "-f", "-", stdin=manifest)
            assert plane.call("GET", object_path(manifest)) == stored
        refusal = plane.kubectl("apply", "-f", "-", stdin=json.dumps(job("v2beta1", workers=5)))

    assert refusal.stderr.splitlines()[-1] == (
        'The MPIJob "demo" is invalid: spec.mpiReplicaSpecs.Worker.replicas: error[policy-job-max] '
        "the job has 5 workers, above 4, the jobMax of the policy, policy.yaml:6; "
        "use at most 4 workers"
    )
    assert plane.call("GET", CRD)["spec"] == crd


def test_the_webhook_is_reached_and_trusted_through_its_service(plane, tmp_path):
    """With no cluster network, the Service is made an alias of loopback."""
    with Installation(tmp_path, "admission", "--namespace=default", by_service=True) as installed:
        named(installed.objects, "Service")["spec"] = LOOPBACK
        for kind in ("Mutating", "Validating"):
            (webhook,) = named(installed.objects, f"{kind}WebhookConfiguration")["webhooks"]
            webhook["clientConfig"]["service"]["port"] = installed.port
        installed.apply(plane)

        assert plane.dry_run(job("v2beta1"))[0] == 201
        assert "error[invalid-job-name]" in plane.dry_run(job("v2beta1", "a.b"))[1]["message"]


def test_jobs_are_whole_under_our_crd_and_under_upstreams_again(plane, tmp_path):
    for index, manifest in enumerate(corpus_jobs(Shape.V2BETA1)):
        manifest["metadata"] = {"name": f"corpus-{index}"}
        plane.request("POST", "/apis/kubeflow.org/v2beta1/namespaces/default/mpijobs", manifest)
    when = {"lastTransitionTime": "2024-05-06T07:08:09Z", "lastUpdateTime": "2024-05-06T07:08:09Z"}
    condition = {"type": "Running", "status": "True", "reason": "R", "message": "M", **when}
    counts = {"Worker": {"active": 2, "selector": "a=b", "labelSelector": {"matchLabels": {}}}}
    status = {"conditions": [condition], "replicaStatuses": counts}
    running = plane.create(job("v2beta1", "running"))
    plane.call("PATCH", object_path(running) + "/status", {"status": status})
    before = stored_jobs(plane)
    assert len(before) > 20

    with Installation(tmp_path, "controller", *EVERY_VERSION) as installation:
        installation.apply(plane)
        assert stored_jobs(plane) == before
        for version in VERSIONS:
            jobs = f"/apis/kubeflow.org/{version}/namespaces/default/mpijobs"
            assert len(plane.call("GET", jobs)["items"]) == len(before)
        for name, version in [*zip(before, cycle(VERSIONS[:3])), ("running", "v1alpha1")]:
            path = f"/apis/kubeflow.org/{version}/namespaces/default/mpijobs/{name}"
            plane.call("PATCH", path, {"metadata": {"labels": {"through": version}}})
        newcomers = [job(shape, f"new-{shape}") for shape in Shape]
        for manifest in newcomers:
            succeed(plane, "apply", "--server-side", "-f", "-", stdin=manifest)
        between = stored_jobs(plane)
        everything = json.loads(as_list(installation.objects))
        put_upstream_back(plane)
        for command in documented_deletions():
            succeed(plane, *command)

    left = succeed(plane, "get", "--ignore-not-found", "-oname", "-f", "-", stdin=everything)
    assert [name.partition("/")[2] for name in left.split()] == KEPT

    after = stored_jobs(plane)
    assert plane.call("GET", CRD)["spec"]["conversion"] == {"strategy": "None"}
    for name, original in before.items():
        assert (after[name]["spec"], after[name].get("status")) == (
            original["spec"],
            original.get("status"),
        )
    for manifest in newcomers:
        name = manifest["metadata"]["name"]
        assert after[name]["spec"]["mpiReplicaSpecs"] == between[name]["spec"]["mpiReplicaSpecs"]
    # Server-side apply fails on a job whose owners used a version that is gone.
    migrated = {**job("v2beta1", "new-v1alpha1"), "spec": after["new-v1alpha1"]["spec"]}
    succeed(
        plane,
        "patch",
        "mpijobs.v2beta1.kubeflow.org/new-v1alpha1",
        "--type=merge",
        "-p",
        FORGET_OWNERS,
    )
    succeed(plane, "apply", "--server-side", "-f", "-", stdin=migrated)


def test_kubectl_gives_lints_verdict_in_lints_words(plane, tmp_path):
    verdicts = []
    with Installation(tmp_path, *EVERY_VERSION) as installation:
        installation.apply(plane)
        for file in sorted((SHARED / "cases").glob("*/bad.yaml")):
            namespace = yaml.safe_load(file.read_text())["metadata"].get("namespace", "default")
            plane.request("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
            flags = ("--format=json", "--units-per-node=8", f"--served={','.join(VERSIONS)}")
            lint = mpikit("lint", *flags, file)
            applied = plane.kubectl("apply", "--dry-run=server", "-f", file)

            assert applied.returncode == lint.status, (file, applied.stderr)
            if applied.returncode and "error[" not in applied.stderr:
                verdicts.append("refused first")
                continue
            for finding in lint.json["findings"]:
                words = "{severity}[{rule}] {message}".format(**finding)
                assert f"{format_path(finding['path'])}: {words}" in applied.stderr, file
            verdicts.append("refused" if applied.returncode else "admitted")

    assert min(verdicts.count("refused"), verdicts.count("admitted")) >= 5
