"""The schemas against a real API server and upstream's CRDs."""

import pytest
import yaml

from mpikit.model.fields import leaves
from mpikit.model.shape import VERSIONS, Shape
from mpikit.schemas.structural import structural_schema
from scripts import generate_pod_schema
from tests.schemas.test_agreement import live_job
from tests.support.shared import SHARED, needs_shared
from tests.support.templates import features, template_with

GROUP = "structural.example.com"
# No pod may have the first, and each CRD has only one of the others, where ours have both.
NOT_COMPARED = ("ephemeralContainers", "schedulingGroup", "workloadRef")


def test_the_pod_schema_is_what_the_script_generates(cluster):
    generated = generate_pod_schema.generate(cluster.call("GET", "/openapi/v3/api/v1"))
    assert generate_pod_schema.TARGET.read_text(encoding="utf-8") == generated


def test_a_crd_of_the_structural_schemas_keeps_every_field(cluster):
    versions = [
        {
            "name": version,
            "served": True,
            "storage": version == "v2beta1",
            "schema": {"openAPIV3Schema": structural_schema(version)},
        }
        for version in VERSIONS
    ]
    names = {"kind": "MPIJob", "plural": "mpijobs"}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"mpijobs.{GROUP}"},
        "spec": {"group": GROUP, "scope": "Namespaced", "names": names, "versions": versions},
    }
    cluster.install_crd(crd)
    try:
        for shape in Shape:
            job = live_job(shape, template_with(*features()))
            job |= {"apiVersion": f"{GROUP}/{shape.version}", "metadata": {"name": "trial"}}
            status, answer = cluster.dry_run(job)  # Strict: a pruned field would be a refusal.
            assert status == 201, answer
            assert cluster.dry_run({**job, "spec": {**job["spec"], "colour": 1}})[0] == 400
    finally:
        cluster.remove_crd(crd["metadata"]["name"])


def fields_of(schema, path=()):
    below = {
        **schema.get("properties", {}),
        **{key: schema[key] for key in ("items", "additionalProperties") if key in schema},
    }
    merging = (
        schema.get("x-kubernetes-list-type", "atomic"),
        *schema.get("x-kubernetes-list-map-keys", ()),
        schema.get("x-kubernetes-map-type"),
    )
    found = {
        (path, schema.get("type"), schema.get("format") if "type" in schema else None, merging)
    }
    for key, child in below.items():
        if key not in NOT_COMPARED:
            found |= fields_of(child, (*path, key))
    return found


@needs_shared
@pytest.mark.parametrize(
    ("version", "file"), [("v2beta1", "v2beta1"), ("v1", "training-operator-v1")]
)
def test_the_fields_their_types_and_how_they_merge_are_upstreams(version, file):
    crd = yaml.load((SHARED / "crds" / f"{file}.yaml").read_bytes(), yaml.CSafeLoader)
    upstream = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    assert fields_of(structural_schema(version)) == fields_of(upstream)


@pytest.mark.parametrize("version", VERSIONS)
def test_only_the_keys_of_lists_have_defaults(version):
    defaults = {path[-2] for path, _ in leaves(structural_schema(version)) if path[-1] == "default"}
    assert defaults == {"name", "protocol"}
