"""The API server's side of admission, in the test's process."""

import base64
import json
from typing import NamedTuple

from mpikit.model.fields import with_value
from mpikit.model.settings import Settings
from mpikit.operations.configuring import cluster_configuration
from mpikit.policies import parse_policy
from mpikit.webhooks.reviews import WEBHOOKS
from tests.webhooks.samples import POLICY


class Admission(NamedTuple):
    manifest: dict
    refusal: str
    warnings: list


def configured(policy=POLICY, converts=True, **settings):
    parsed = policy and parse_policy("policy.yaml", policy.encode())
    return cluster_configuration(Settings(**settings), parsed, converts)


def review(webhook, **request):
    api_version, kind, *_ = WEBHOOKS[webhook]
    body = {"apiVersion": api_version, "kind": kind, "request": {"uid": "1", **request}}
    return json.dumps(body).encode()


def admission_review(webhook, manifest, old=None, namespace=None):
    return review(
        webhook,
        operation="UPDATE" if old else "CREATE",
        namespace=namespace or manifest["metadata"].get("namespace", "default"),
        object=manifest,
        oldObject=old,
    )


def ask(webhook, body, configuration):
    result, answer = WEBHOOKS[webhook].review(body, configuration)
    assert result != "error"
    return answer["response"]


def patched(manifest, response):
    for change in json.loads(base64.b64decode(response.get("patch", "W10="))):
        manifest = with_value(manifest, tuple(change["path"].split("/")[1:]), change["value"])
    return manifest


def admit(manifest, configuration, old=None, namespace=None, mutating=True):
    warnings = []
    if mutating:
        response = ask(
            "mutate", admission_review("mutate", manifest, old, namespace), configuration
        )
        manifest, warnings = patched(manifest, response), response["warnings"]
    verdict = ask("validate", admission_review("validate", manifest, old, namespace), configuration)
    refusal = "" if verdict["allowed"] else verdict["status"]["message"]
    return Admission(manifest, refusal, warnings + verdict["warnings"])


def admitted(manifest, configuration, old=None):
    admission = admit(manifest, configuration, old)
    assert admission.refusal == ""
    return admission.manifest


def conversion_review(objects, version):
    return review("convert", objects=objects, desiredAPIVersion=f"kubeflow.org/{version}")


def shown_as(manifest, version, configuration):
    (result,) = ask("convert", conversion_review([manifest], version), configuration)[
        "convertedObjects"
    ]
    return result
