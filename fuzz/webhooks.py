"""Any body is a bad request or gets a real answer, and no job that is let in breaks the policy."""

import base64
import json
from contextlib import suppress
from random import Random

from fuzz.json_inputs import decoded, encoded, mutate
from mpikit.conversion import convert
from mpikit.model.fields import value_at, with_value
from mpikit.model.shape import Shape
from mpikit.operations.configuring import cluster_configuration
from mpikit.policies import parse_policy
from mpikit.webhooks.reviews import WEBHOOKS, BadReviewError
from tests.support.jobs import MPIRUN, gpus, job
from tests.support.strategies import SETTINGS, random_manifest

__all__ = ["check", "mutate", "seeds"]

MOST_WORKERS = 2
POLICY = f"version: 1\ndefaults: {{requests: {{cpu: 1}}}}\njobMax: {{workers: {MOST_WORKERS}}}"
CONFIGURATION = cluster_configuration(SETTINGS, parse_policy("policy.yaml", POLICY.encode()), True)


def seeds():
    for shape in Shape:
        admitted = convert(job(f"{MPIRUN} ./p", worker=gpus(2)), shape, SETTINGS).manifest
        other = random_manifest(Random(shape.value), shape, richness=0.2)
        yield review("validate", operation="CREATE", namespace="team", object=admitted)
        yield review("validate", operation="UPDATE", object=admitted, oldObject=other)
        yield review("convert", desiredAPIVersion=shape.api_version, objects=[admitted])
        yield review("convert", desiredAPIVersion=Shape.V2BETA1.api_version, objects=[other])


def check(data):
    with suppress(BadReviewError):
        converted = answer("convert", data)["convertedObjects"]
        request = json.loads(data)["request"]
        for before, after in zip(request["objects"], converted, strict=True):
            assert after["apiVersion"] == request["desiredAPIVersion"]
            assert value_at(after, ("metadata", "name")) == value_at(before, ("metadata", "name"))
    with suppress(BadReviewError):
        patch = answer("mutate", data).get("patch")
        answer("validate", data)
        request = value_at(decoded(data), ("request",))
        if request and request.get("operation") == "CREATE" and "subResource" not in request:
            check_admission(request, json.loads(base64.b64decode(patch)) if patch else [])


def check_admission(request, patch):
    for step in patch:
        request = with_value(request, ("object", *step["path"].split("/")[1:]), step["value"])
    if answer("validate", review("validate", **request))["allowed"]:
        storing = {"desiredAPIVersion": Shape.V2BETA1.api_version, "objects": [request["object"]]}
        [stored] = answer("convert", review("convert", **storing))["convertedObjects"]
        workers = value_at(stored, ("spec", "mpiReplicaSpecs", "Worker", "replicas"))
        assert (workers or 0) <= MOST_WORKERS


def answer(webhook, body):
    result, answered = WEBHOOKS[webhook].review(body, CONFIGURATION)
    assert result != "error"
    json.dumps(answered, allow_nan=False)
    return answered["response"]


def review(webhook, /, **request):
    header = {"apiVersion": WEBHOOKS[webhook].api_version, "kind": WEBHOOKS[webhook].kind}
    return encoded({**header, "request": {"uid": "1", **request}})
