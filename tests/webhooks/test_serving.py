import base64
from random import Random

import pytest

from mpikit.model.fields import with_value
from mpikit.model.shape import VERSIONS, Shape
from mpikit.webhooks import serving
from mpikit.webhooks.reviews import WEBHOOKS
from tests.webhooks.conversation import (
    admit,
    admitted,
    ask,
    configured,
    conversion_review,
    shown_as,
)
from tests.webhooks.samples import job, leftovers_with_a_third_role

CLUSTER = configured()
SERVERS = {"uid": "u", "resourceVersion": "7", "generation": 2, "finalizers": ["example.com/f"]}


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("shape", Shape)
def test_a_job_comes_back_from_storage_as_it_was(shape, version):
    manifest = job(shape, metadata=SERVERS)
    stored = shown_as(manifest, "v2beta1", CLUSTER)

    view = shown_as(stored, version, CLUSTER)

    assert view["apiVersion"] == f"kubeflow.org/{version}"
    assert SERVERS.items() <= view["metadata"].items()
    assert shown_as(view, "v2beta1", CLUSTER)["spec"] == stored["spec"]
    assert shown_as(stored, shape.version, CLUSTER)["spec"] == manifest["spec"]


@pytest.mark.parametrize("version", VERSIONS[:-1])
@pytest.mark.parametrize("shape", Shape)
@pytest.mark.parametrize(
    "fault",
    [
        {"launcherStatus": "Unheard-of"},
        {"replicaStatuses": []},
        {"replicaStatuses": {"Worker": {"active": 1}}},
        {"conditions": [{"type": "Running"}]},
    ],
)
def test_a_status_that_cannot_be_read_does_not_cost_the_spec(shape, version, fault):
    stored = shown_as(job(shape), "v2beta1", CLUSTER)
    start = {"startTime": "2020-01-01T00:00:00Z"}
    view = {**shown_as(stored, version, CLUSTER), "status": start | fault}

    written = shown_as(view, "v2beta1", CLUSTER)

    assert written["spec"] == stored["spec"]
    assert start.items() <= written["status"].items()


def test_objects_keep_their_order_and_none_fails():
    bare = {"apiVersion": "kubeflow.org/v2beta1", "kind": "MPIJob"}
    objects = [job("v1", "a"), bare, {**job("v2beta1", "c"), "spec": {"mpiReplicaSpecs": 1}}]

    response = ask("convert", conversion_review(objects, "v1alpha1"), CLUSTER)

    assert [each["metadata"].get("name") for each in response["convertedObjects"]] == [
        "a",
        None,
        "c",
    ]


def test_a_scope_sizes_its_own_jobs():
    scope = "{match: {namespaces: [dense]}, processing: {unitsPerNode: 4}}"
    cluster = configured(f"version: 1\nprocessing: {{unitsPerNode: 2}}\nscopes: [{scope}]")

    stored = shown_as(job("v1alpha1", namespace="dense"), "v2beta1", cluster)

    assert stored["spec"]["mpiReplicaSpecs"]["Worker"]["replicas"] == 1


def padded(manifest, room):
    padding = {"a": "x" * (256 * 1024 - 1 - room)}
    return with_value(manifest, ("metadata", "annotations"), padding)


@pytest.mark.parametrize("room", [0, 100])
def test_a_view_without_room_for_its_leftovers_is_not_written_back(room):
    view = shown_as(padded(job("v2beta1"), room), "v1alpha1", CLUSTER)

    emptied = {**view, "metadata": {"name": "demo"}}
    storing = ask("convert", conversion_review([{**view, "status": {}}], "v2beta1"), CLUSTER)

    assert "cannot show all of the stored job" in admit(emptied, CLUSTER, view).refusal
    assert "change it as mpijobs.v2beta1.kubeflow.org" in storing["result"]["message"]


def test_a_job_that_an_old_version_cannot_hold_is_told_so_when_written():
    cluster = configured(None, units_per_node=2)
    noise = [{"name": "DATA", "value": base64.b64encode(Random(0).randbytes(110_000)).decode()}]
    launcher = ("spec", "mpiReplicaSpecs", "Launcher", "template", "spec", "containers", 0)
    large = with_value(job("v2beta1"), (*launcher, "env"), noise)
    applied = padded(large, 100_000)

    def about_room(admission):
        return [each for each in admission.warnings if "no-room-for-leftovers" in each]

    assert (
        about_room(admit(large, cluster))
        == about_room(admit(padded(large, 99_000), cluster, applied))
        == []
    )
    for old in (None, large):
        [warning] = about_room(admit(applied, cluster, old))
        assert "what v1alpha1 cannot say" in warning


def test_a_job_that_kubectl_could_not_stop_is_refused():
    crowded = padded(job("v2beta1", sshAuthMountPath="/home/mpi/.ssh"), room=10)
    assert (
        "error[no-room-for-leftovers]" in admit(crowded, configured(None, units_per_node=2)).refusal
    )


@pytest.mark.parametrize("version", VERSIONS[:-1])
def test_leftovers_that_restore_a_third_role_cost_neither_the_spec_nor_the_stop(version):
    forged = {"annotations": {"mpikit/leftovers": leftovers_with_a_third_role()}}
    stored = job("v2beta1", metadata=forged)
    view = shown_as(stored, version, CLUSTER)

    written = shown_as(
        {**view, "status": {"startTime": "2020-01-01T00:00:00Z"}}, "v2beta1", CLUSTER
    )

    assert written["spec"] == stored["spec"]
    if version == "v1":
        stopped = admitted(with_value(view, ("spec", "runPolicy", "suspend"), True), CLUSTER, view)
        spec = shown_as(stopped, "v2beta1", CLUSTER)["spec"]
        assert spec == stored["spec"] | {"runPolicy": {"suspend": True}}


def test_a_fault_of_our_own_breaks_no_list_and_loses_no_job(monkeypatch):
    monkeypatch.setattr(serving, "convert", lambda *_, **__: 1 / 0)

    view = shown_as(job("v2beta1"), "v1alpha1", CLUSTER)
    _, storing = WEBHOOKS["convert"].review(conversion_review([view], "v2beta1"), CLUSTER)

    assert (view["spec"], serving.is_incomplete(view)) == ({}, True)
    assert storing["response"]["result"]["status"] == "Failure"
