"""The function's side of the protocol, which kustomize does not show."""

import json

import pytest
import yaml

from tests.support.command import mpikit
from tests.support.shared import FIXTURES

INJECTED = {
    "internal.config.kubernetes.io/path": "base/job.yaml",
    "internal.config.kubernetes.io/index": "1",
    "config.k8s.io/id": "7",
    "kustomize.config.k8s.io/id": "kind: MPIJob\nname: legacy\n",
}
OTHER = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"a": "on"}}


def job(**spec):
    data = yaml.safe_load((FIXTURES / "integrations/base/job.yaml").read_bytes())
    data["metadata"] |= {"namespace": "research", "annotations": INJECTED}
    data["spec"] |= spec
    return data


def resource_list(*items, **data):
    return {
        "apiVersion": "config.kubernetes.io/v1",
        "kind": "ResourceList",
        "items": list(items),
        "functionConfig": {"apiVersion": "v1", "kind": "ConfigMap", "data": data},
    }


def krm(given, *flags):
    done = mpikit("krm", *flags, stdin=yaml.safe_dump(given))
    return done.status, yaml.safe_load(done.stdout)


def test_every_item_returns_with_the_annotations_of_the_caller():
    status, answer = krm(resource_list(OTHER, job(), to="v2beta1"))
    other, converted = answer["items"]
    assert (status, other) == (0, OTHER)
    assert converted["apiVersion"] == "kubeflow.org/v2beta1"
    assert converted["metadata"]["annotations"] == INJECTED


def test_an_error_is_a_result_and_leaves_every_item_as_it_was():
    given = resource_list(job(), job(gpus=12), to="v2beta1")
    status, answer = krm(given)
    assert (status, answer["items"]) == (1, given["items"])
    [error] = (each for each in answer["results"] if each["severity"] == "error")
    assert "12" in error.pop("message")
    assert error == {
        "severity": "error",
        "tags": {"rule": "units-not-divisible"},
        "field": {"path": "spec.gpus"},
        "resourceRef": {
            "apiVersion": "kubeflow.org/v1alpha1",
            "kind": "MPIJob",
            "name": "legacy",
            "namespace": "research",
        },
        "file": {"path": "base/job.yaml", "index": 1},
    }


def test_a_finding_in_an_embedded_job_names_the_item_that_holds_it():
    host = {**OTHER, "kind": "ConfigMap", "data": {"job.yaml": yaml.safe_dump(job(gpus=12))}}
    status, answer = krm(resource_list(host))
    assert status == 1
    assert {each["resourceRef"]["kind"] for each in answer["results"]} == {"ConfigMap"}


def test_comments_survive():
    text = yaml.safe_dump(resource_list(job(), to="v2beta1"))
    done = mpikit("krm", stdin=text.replace("name: main", "name: main  # Keep me."))
    assert "# Keep me." in done.stdout


def test_json_and_the_beta_version_are_accepted():
    given = resource_list(job(), to="v1") | {"apiVersion": "config.kubernetes.io/v1beta1"}
    answer = mpikit("krm", stdin=json.dumps(given)).json
    assert answer["items"][0]["apiVersion"] == "kubeflow.org/v1"


@pytest.mark.parametrize(
    "given", [resource_list(), resource_list(OTHER) | {"functionConfig": None}]
)
def test_a_list_without_jobs_returns_as_it_came(given):
    assert krm(given) == (0, given)


def test_a_flag_beats_the_function_config():
    _, answer = krm(resource_list(job(), to="v1"), "--to", "v2beta1")
    assert answer["items"][0]["apiVersion"] == "kubeflow.org/v2beta1"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (job(), "expected one ResourceList"),
        (None, "expected one ResourceList"),
        (resource_list() | {"items": "none"}, "`items` must be a list"),
        (resource_list(unitsPerNode="8"), "did you mean units-per-node?"),
        (resource_list(to="v3"), "data.to: invalid choice: 'v3'"),
        (resource_list(resolve="please"), 'data.resolve: expected "true" or "false"'),
        (resource_list(policy="absent.yaml"), "absent.yaml"),
        (resource_list() | {"functionConfig": {"spec": {"to": "v1"}}}, "under `data`"),
    ],
)
def test_what_cannot_be_understood_is_refused(given, message):
    done = mpikit("krm", stdin=yaml.safe_dump(given))
    assert (done.status, done.stdout) == (2, "")
    assert message in done.stderr
