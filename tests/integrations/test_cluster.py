"""kubectl and Helm against a real API server that has the operator's own CRD."""

import json

import pytest
import yaml

from tests.support.shared import ROOT, SHARED, needs_shared
from tests.support.waiting import wait_until

pytestmark = needs_shared

CRD = "mpijobs.kubeflow.org"


@pytest.fixture(scope="module")
def operator_crd(cluster):
    # The recipes list every job in the cluster, so those of other tests must go.
    cluster.remove_crd(CRD)
    cluster.install_crd(SHARED / "crds" / "v2beta1.yaml")
    yield
    cluster.remove_crd(CRD)


@pytest.fixture
def live(project, cluster, operator_crd):
    project.needs("kubectl")
    project.environment["KUBECONFIG"] = str(cluster.kubeconfig)
    # kubectl learns of a kind from discovery, which lags behind the API itself.
    wait_until(lambda: project.run("kubectl get mpijobs").returncode == 0, "kubectl to see MPIJobs")
    yield project
    cluster.call("DELETE", "/apis/kubeflow.org/v2beta1/namespaces/default/mpijobs")


@pytest.fixture
def commands(live):
    """The recipe's commands, for a cluster with one job that was applied and has started."""
    status = {
        "startTime": "2024-05-01T10:00:00Z",
        "conditions": [{"type": "Running", "status": "True", "reason": "MPIJobRunning"}],
        "replicaStatuses": {"Launcher": {"active": 1}, "Worker": {"active": 2}},
    }
    live.output(
        "kubectl apply -f jobs/train.yaml\n"
        'kubectl patch mpijob train --subresource=status --type=merge -p "$PATCH"',
        PATCH=json.dumps({"status": status}),
    )
    [script] = live.follow("Check the jobs in a cluster")
    return script.splitlines()


def test_fields_that_the_server_sets_are_no_findings(live, commands):
    lint, convert, resolve = commands
    for script in (lint, lint.replace("-o yaml", "-o yaml --show-managed-fields")):
        assert live.output(script).startswith("Checked 1 job in 1 file: no problems.")

    [job] = yaml.safe_load(live.output(convert))["items"]
    assert job["apiVersion"] == "kubeflow.org/v1"
    assert job["status"]["replicaStatuses"]["Worker"] == {"active": 2}
    assert "default/train" in live.output(resolve)


def test_a_finding_names_the_live_job(live, commands):
    live.edit("jobs/train.yaml", "name: train", "name: greedy")
    live.edit("jobs/train.yaml", '-np, "8"', '-np, "64"')
    live.output("kubectl create -f jobs/train.yaml")
    done = live.run(commands[0])
    assert done.returncode == 1
    assert "error[ranks-exceed-slots]" in done.stdout
    assert "job: default/greedy" in done.stdout
    assert "job: default/train" not in done.stdout


def test_a_cluster_without_jobs_passes(live):
    assert "No MPIJob found" in live.output(
        "kubectl get mpijobs -A -o yaml | kubectl mpikit lint -"
    )


@pytest.mark.parametrize(
    ("helm", "setup", "flags"),
    [
        ("helm3", "", "--post-renderer-args post-render"),
        ("helm", 'helm plugin install "$MPIKIT/helm-plugin"', ""),
    ],
    ids=["helm3", "helm4"],
)
def test_an_old_chart_installs_only_through_the_post_renderer(live, helm, setup, flags):
    live.needs(helm, called="helm")
    live.output(setup, MPIKIT=str(ROOT))
    assert "kubeflow.org/v1alpha1" in live.run("helm install old chart").stderr

    flags += " --post-renderer mpikit --post-renderer-args --to=v2beta1"
    live.output(f"helm install old chart {flags}\nhelm upgrade old chart {flags} --set gpus=16")
    job = live.objects("kubectl get mpijob old -o yaml; helm uninstall old >&2")["MPIJob"]
    assert job["spec"]["mpiReplicaSpecs"]["Worker"]["replicas"] == 2
