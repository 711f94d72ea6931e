"""What `kubectl get` prints reads back as what the API server holds."""

import json

import pytest

from tests.support.manifests import pointed_at, read
from tests.support.shared import SHARED, needs_shared

SCRIPT = "echo 'yes: é' && " * 12 + "mpirun -np 16 app"
CONTAINER = {"name": "main", "image": "train:1", "args": [SCRIPT, "on", "0644", "a\n b \n"]}
JOB = {
    "apiVersion": "kubeflow.org/v2beta1",
    "kind": "MPIJob",
    "metadata": {"name": "train"},
    "spec": {"mpiReplicaSpecs": {"Launcher": {"template": {"spec": {"containers": [CONTAINER]}}}}},
}
SCRIPT_AT = ("spec", "mpiReplicaSpecs", "Launcher", "template", "spec", "containers", 0, "args", 0)


@needs_shared
@pytest.mark.parametrize("output", ["yaml", "json"])
def test_a_listing_reads_as_the_stored_job(cluster, output):
    cluster.install_crd(SHARED / "crds" / "v2beta1.yaml")
    namespace = f"listing-{output}"
    cluster.kubectl("create", "namespace", namespace).check_returncode()
    cluster.kubectl("apply", "-n", namespace, "-f", "-", stdin=json.dumps(JOB)).check_returncode()
    listing = cluster.kubectl(
        "get", "mpijobs", "-n", namespace, "-o", output, "--show-managed-fields"
    )
    _, stored = cluster.request(
        "GET", f"/apis/{JOB['apiVersion']}/namespaces/{namespace}/mpijobs/train"
    )

    file = read(listing.stdout)

    assert ([job.manifest for job in file.sources], file.findings, file.skipped) == (
        [stored],
        [],
        [],
    )
    assert pointed_at(file.sources[0].locate(SCRIPT_AT, excerpt="mpirun"))[1] == "mpirun"
