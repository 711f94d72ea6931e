"""Any body is a bad request or gets a real answer.

No job that may run breaks the policy, none is kept from stopping, and no status changes a spec.
"""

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

STORED = Shape.V2BETA1.api_version
WRITES = ("CREATE", "UPDATE")
SUSPEND = ("spec", "runPolicy", "suspend")
WORKERS = ("spec", "mpiReplicaSpecs", "Worker", "replicas")
MOST_WORKERS = 2
POLICY = f"version: 1\ndefaults: {{requests: {{cpu: 1}}}}\njobMax: {{workers: {MOST_WORKERS}}}"
CONFIGURATION = cluster_configuration(SETTINGS, parse_policy("policy.yaml", POLICY.encode()), True)


def seeds():
    for shape in Shape:
        admitted = convert(job(f"{MPIRUN} ./p", worker=gpus(2)), shape, SETTINGS).manifest
        other = random_manifest(Random(shape.value), shape, richness=0.2)
        stored = convert(other, Shape.V2BETA1, SETTINGS, strict=False).manifest
        stopped = with_value(admitted, SUSPEND, True)
        yield review("validate", operation="CREATE", namespace="team", object=admitted)
        yield review("validate", operation="UPDATE", object=admitted, oldObject=other)
        yield review("validate", operation="UPDATE", object=stopped, oldObject=admitted)
        yield review("validate", operation="UPDATE", object=admitted, oldObject=stopped)
        yield review("convert", desiredAPIVersion=shape.api_version, objects=[admitted, stored])
        yield review("convert", desiredAPIVersion=STORED, objects=[other])


def check(data):
    with suppress(BadReviewError):
        converted = answer("convert", data).get("convertedObjects")
        request = json.loads(data)["request"]
        for before, after in zip(request["objects"], converted, strict=True) if converted else ():
            assert after["apiVersion"] == request["desiredAPIVersion"]
            assert value_at(after, ("metadata", "name")) == value_at(before, ("metadata", "name"))
            if before["apiVersion"] == STORED != after["apiVersion"]:
                written = as_stored({**after, "status": {"launcherStatus": "Active"}})
                assert written is None or written.get("spec") == before.get("spec")
    with suppress(BadReviewError):
        patch = answer("mutate", data).get("patch")
        answer("validate", data)
        request = value_at(decoded(data), ("request",))
        if request and request.get("operation") in WRITES and "subResource" not in request:
            check_admission(request, json.loads(base64.b64decode(patch)) if patch else [])


def check_admission(request, patch):
    for step in patch:
        request = with_value(request, ("object", *step["path"].split("/")[1:]), step["value"])
    is_allowed = answer("validate", review("validate", **request))["allowed"]
    new = as_stored(request["object"])
    old = as_stored(request["oldObject"]) if request["operation"] == "UPDATE" else {}
    if new is None or old is None:
        return
    if old and value_at(new, SUSPEND) is True and value_at(old, SUSPEND) is not True:
        assert is_allowed
    elif is_allowed and new.get("spec") != old.get("spec"):
        assert (value_at(new, WORKERS) or 0) <= MOST_WORKERS


def as_stored(manifest):
    """Return None for a view that may not be written back."""
    response = answer("convert", review("convert", desiredAPIVersion=STORED, objects=[manifest]))
    return value_at(response, ("convertedObjects", 0))


def answer(webhook, body):
    result, answered = WEBHOOKS[webhook].review(body, CONFIGURATION)
    assert result != "error"
    json.dumps(answered, allow_nan=False)
    return answered["response"]


def review(webhook, /, **request):
    header = {"apiVersion": WEBHOOKS[webhook].api_version, "kind": WEBHOOKS[webhook].kind}
    return encoded({**header, "request": {"uid": "1", **request}})
