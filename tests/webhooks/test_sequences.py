"""What a write leaves in a cluster with admission and conversion, and no controller."""

import json
import re

import pytest

from mpikit.model.fields import value_at, with_value
from tests.support.cluster import object_path, skip_without_control_plane
from tests.webhooks.edits import MAIN, pod_of
from tests.webhooks.samples import job, resources_of
from tests.webhooks.sequences import Sequence, installed_cluster


@pytest.fixture(scope="module")
def plane():
    skip_without_control_plane()
    with installed_cluster() as running:
        yield running


def apply(plane, manifest, manager):
    path = f"{object_path(manifest)}?fieldManager={manager}&force=true"
    plane.call("PATCH", path, manifest, "application/apply-patch+yaml")
    return plane.call("GET", object_path({**manifest, "apiVersion": "kubeflow.org/v2beta1"}))


@pytest.mark.parametrize("seed", range(6))
def test_a_write_changes_what_it_says_or_is_refused_with_a_reason(plane, seed):
    outcomes = Sequence(plane, seed).run(writes=12)
    assert any(outcome == "taken" for *_, outcome in outcomes)


@pytest.mark.parametrize("version", ["v1alpha1", "v1", "v2beta1"])
def test_a_second_manager_changes_an_image_and_nothing_else(plane, version):
    manifest = job(version, f"shared-{version}", memory="4Gi")
    before = apply(plane, manifest, "gitops")
    container = {"name": "main", "image": "example.com/mpi:2"}
    image = with_value({**manifest, "spec": {}}, (*pod_of(version, "Worker"), *MAIN), container)

    after = apply(plane, image, "image-updater")

    worker = (*pod_of("v2beta1", "Worker"), *MAIN)
    assert value_at(after, worker) == value_at(before, worker) | container


@pytest.mark.parametrize("version", ["v1alpha1", "v2beta1"])
def test_a_request_that_the_policy_took_from_a_limit_follows_it(plane, version):
    for memory in ("4Gi", "2Gi", "6Gi"):
        stored = apply(plane, job(version, f"sized-{version}", memory=memory), "gitops")
        assert resources_of(stored, "Worker")["requests"]["memory"] == memory

    request = (*pod_of(version, "Worker"), *MAIN, "resources", "requests", "memory")
    stated = with_value(job(version, f"sized-{version}", memory="8Gi"), request, "6Gi")
    assert resources_of(apply(plane, stated, "gitops"), "Worker")["requests"]["memory"] == "6Gi"


def test_kubectl_says_how_many_warnings_it_does_not_show(plane):
    def warnings(count):
        manifest, containers = job("v2beta1", "noisy"), (*pod_of("v2beta1", "Worker"), "containers")
        for index in range(1, count + 1):
            misspelt = {"limits": {"nvidia.com/gpus": 1}}
            sidecar = {"name": f"s{index}", "image": "i:1", "resources": misspelt}
            manifest = with_value(manifest, (*containers, index), sidecar)
        result = plane.kubectl("create", "--dry-run=server", "-f-", stdin=json.dumps(manifest))
        assert result.returncode == 0, result.stderr
        return result.stderr.splitlines()

    few, (*shown, last) = warnings(1), warnings(25)

    more = int(re.match(r"Warning: and (\d+) more warnings.*misspelt-resource", last)[1])
    assert len(shown) + more == len(few) + 24
