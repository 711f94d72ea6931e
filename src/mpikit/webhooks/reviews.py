"""AdmissionReview and ConversionReview: from the API server's question to its answer."""

import base64
import json
import logging
from collections.abc import Callable
from http import HTTPStatus
from typing import NamedTuple

from mpikit.conversion.stored import STORED
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, Object, value_at, with_value
from mpikit.model.finding import errors_in
from mpikit.model.shape import GROUP, KIND, VERSIONS, display_name, shape_of
from mpikit.operations.configuration import Configuration
from mpikit.webhooks.metrics import REFUSALS
from mpikit.webhooks.mutation import mutate
from mpikit.webhooks.patching import json_patch
from mpikit.webhooks.serving import (
    INCOMPLETE,
    WAY_OUT,
    is_incomplete,
    served,
    without_server_metadata,
)
from mpikit.webhooks.submission import Submission, with_status_of
from mpikit.webhooks.validation import judge
from mpikit.webhooks.wording import MUTATION_ROOM, VALIDATION_ROOM, refusal, warnings

_log = logging.getLogger(__name__)
_API_VERSIONS = [f"{GROUP}/{version}" for version in VERSIONS]


class BadReviewError(MpikitError):
    """The request is none that an API server sends to this webhook."""


class Reply(NamedTuple):
    result: str
    """One word, for the metrics."""
    response: Object


class Webhook(NamedTuple):
    api_version: str
    kind: str
    answer: Callable[[Object, Configuration], Reply]
    failure: Callable[[str], Object]

    def review(self, body: bytes, configuration: Configuration) -> Reply:
        """Answer with a whole review. A fault of mpikit's own refuses the one request."""
        request = self._request(body)
        try:
            result, response = self.answer(request, configuration)
        except BadReviewError:
            raise
        except Exception as error:
            _log.exception("cannot answer a review", extra={"uid": request["uid"]})
            cause = f"mpikit failed with {type(error).__name__}; see the log of its webhook"
            result, response = "error", self.failure(cause)
        header = {"apiVersion": self.api_version, "kind": self.kind}
        return Reply(result, {**header, "response": {"uid": request["uid"], **response}})

    def _request(self, body: bytes) -> Object:
        try:
            review = json.loads(body)
        except (ValueError, RecursionError):
            raise BadReviewError("the body is not JSON") from None
        header = (value_at(review, ("apiVersion",)), value_at(review, ("kind",)))
        has_uid = isinstance(value_at(review, ("request", "uid")), str)
        if header != (self.api_version, self.kind) or not has_uid:
            raise BadReviewError(f"expected a {self.api_version} {self.kind} with a request.uid")
        request: Object = review["request"]
        return request


def _mutate(request: Object, configuration: Configuration) -> Reply:
    if not _writes_a_job(request):
        return Reply("unchanged", {"allowed": True})
    if configuration.policy:
        configuration = configuration._replace(policy=configuration.policy.without_rules)
    new, old = _submissions(request, configuration)
    mutation = mutate(new, old, _applied_fields(request))
    patch = json_patch(request, mutation.manifest)
    response: Object = {"allowed": True, "warnings": warnings(mutation.warnings, MUTATION_ROOM)}
    if not patch:
        return Reply("unchanged", response)
    encoded = base64.b64encode(json.dumps(patch).encode()).decode()
    return Reply("patched", {**response, "patchType": "JSONPatch", "patch": encoded})


def _validate(request: Object, configuration: Configuration) -> Reply:
    if not _writes_a_job(request):
        return Reply("allowed", {"allowed": True})
    new, old = _submissions(request, configuration)
    findings = judge(new, old)
    errors = errors_in(findings)
    response: Object = {"allowed": not errors, "warnings": warnings(findings, VALIDATION_ROOM)}
    if not errors:
        return Reply("allowed", response)
    rules = sorted({error.rule for error in errors})
    user = value_at(request, ("userInfo", "username"))
    _log.info("refused", extra={"job": display_name(new.manifest), "user": user, "rules": rules})
    for rule in rules:
        REFUSALS.labels(rule).inc()
    return Reply("refused", {**response, "status": refusal(new.manifest, errors)})


def _convert(request: Object, configuration: Configuration) -> Reply:
    objects, target = request.get("objects"), request.get("desiredAPIVersion")
    if target not in _API_VERSIONS or not isinstance(objects, list):
        raise BadReviewError(f"expected objects, and a desiredAPIVersion of {KIND}")
    version = target.removeprefix(f"{GROUP}/")
    jobs = list(map(_job, objects))
    if version == STORED.version and any(map(is_incomplete, jobs)):  # Even a status write.
        return Reply("refused", _not_converted(f"{INCOMPLETE}; {WAY_OUT}"))
    results = [served(job, version, configuration) for job in jobs]
    return Reply("converted", {"result": {"status": "Success"}, "convertedObjects": results})


def _not_converted(cause: str) -> Object:
    return {"result": {"status": "Failure", "message": cause}}


def _writes_a_job(request: Object) -> bool:
    is_harmless = request.get("operation") == "DELETE" or request.get("subResource") == "status"
    return not is_harmless


def _submissions(
    request: Object, configuration: Configuration
) -> tuple[Submission, Submission | None]:
    def read(key: str) -> Object:
        manifest = without_server_metadata(_job(request.get(key)))
        if namespace := request.get("namespace"):  # It is the one that RBAC has checked.
            manifest = with_value(manifest, ("metadata", "namespace"), namespace)
        return manifest

    old = read("oldObject") if request.get("operation") == "UPDATE" else None
    # The API server lets only the status subresource change the status.
    new = Submission(with_status_of(old or {}, read("object")), configuration)
    return new, new.other(old) if old else None


def _job(obj: Json) -> Object:
    mappings = (value_at(obj, at) for at in (("metadata",), ("metadata", "annotations")))
    if shape_of(obj) is None or not all(isinstance(each, dict | None) for each in mappings):
        raise BadReviewError(f"expected an {KIND} of {', '.join(_API_VERSIONS)}")
    job: Object = obj
    return job


def _applied_fields(request: Object) -> Object | None:
    """Return the fields that the writer states, if it does so by server-side apply."""
    writer = (
        value_at(request, ("options", "fieldManager")),
        "Apply",
        request["object"]["apiVersion"],
    )
    entries = value_at(request, ("object", "metadata", "managedFields"))
    for entry in entries if isinstance(entries, list) else ():
        if (
            tuple(value_at(entry, (key,)) for key in ("manager", "operation", "apiVersion"))
            == writer
        ):
            fields: Object = entry.get("fieldsV1") or {}
            return fields
    return None


def _admission(answer: Callable[[Object, Configuration], Reply]) -> Webhook:
    def failure(cause: str) -> Object:
        status = {"code": HTTPStatus.INTERNAL_SERVER_ERROR, "message": cause}
        return {"allowed": False, "status": status}

    return Webhook("admission.k8s.io/v1", "AdmissionReview", answer, failure)


WEBHOOKS = {
    "mutate": _admission(_mutate),
    "validate": _admission(_validate),
    "convert": Webhook("apiextensions.k8s.io/v1", "ConversionReview", _convert, _not_converted),
}
"""By the path that each is served at."""
