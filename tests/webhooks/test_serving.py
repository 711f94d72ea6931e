import pytest

from mpikit.model.fields import with_value
from mpikit.model.shape import VERSIONS, Shape
from mpikit.webhooks import serving
from mpikit.webhooks.reviews import WEBHOOKS
from tests.webhooks.conversation import admit, ask, configured, conversion_review, shown_as
from tests.webhooks.samples import job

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


@pytest.mark.parametrize("room", [0, 100])
def test_a_view_without_room_for_its_leftovers_is_not_written_back(room):
    padding = {"a": "x" * (256 * 1024 - 1 - room)}
    view = shown_as(job("v2beta1", metadata={"annotations": padding}), "v1alpha1", CLUSTER)

    emptied = with_value(view, ("metadata", "annotations"), {})

    assert "cannot show all of the stored job" in admit(emptied, CLUSTER, view).refusal


def test_a_fault_of_our_own_breaks_no_list_and_loses_no_job(monkeypatch):
    monkeypatch.setattr(serving, "convert", lambda *_, **__: 1 / 0)

    view = shown_as(job("v2beta1"), "v1alpha1", CLUSTER)
    _, storing = WEBHOOKS["convert"].review(conversion_review([view], "v2beta1"), CLUSTER)

    assert (view["spec"], serving.is_incomplete(view)) == ({}, True)
    assert storing["response"]["result"]["status"] == "Failure"
