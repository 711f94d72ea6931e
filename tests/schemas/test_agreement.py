"""The fast checker against jsonschema, and both against whatever a field may be given."""

import random

import pytest

from mpikit.conversion import validate
from mpikit.model.fields import leaves, overlap, with_value
from mpikit.model.finding import Severity
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape, shape_of
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from mpikit.schemas import check
from mpikit.schemas.catalog import has_strict_crd
from mpikit.schemas.nodes import tree_of
from tests.support.published import jsonschema_errors
from tests.support.templates import features, job_with, mutated, template_with

NOON = "2030-01-31T12:00:00Z"
METADATA = {
    "name": "trial",
    "creationTimestamp": NOON,
    "managedFields": [{"manager": "kubectl", "fieldsV1": {"f:spec": {".": {}}}}],
}
COMMON_STATUS = {
    "conditions": [{"type": "Created", "status": "True", "lastUpdateTime": NOON}],
    "replicaStatuses": {"Worker": {"active": 2}},
}
ODD_VALUES = [
    *(None, True, -1, 10**30, 0.5, float("inf"), float("nan"), "", "\ud800", "9" * 5000, "${X}"),
    *([], [None], [[]], ["${X}"], {}, {"": None}, {1: 2}, {"${X}": "${Y}"}),
]


def live_job(shape, template):
    roles = job_with(template)["spec"]
    policy = {"backoffLimit": 1, "schedulingPolicy": {"minResources": {"cpu": 1}}}
    spec, status = {
        Shape.V1ALPHA1: ({"gpus": 16, "template": template}, {"workerReplicas": 2}),
        Shape.V1ALPHA2: (
            {"processingUnits": 16, "launcherSpec": template_with(), "workerSpec": template},
            {"launcherStatus": "Active", "replicaStatuses": ["Active"], "startTime": NOON},
        ),
    }.get(shape, ({**roles, "runPolicy": policy}, COMMON_STATUS))
    header = {"apiVersion": shape.api_version, "kind": "MPIJob", "metadata": METADATA}
    return {**header, "spec": {**spec, "slotsPerWorker": 8}, "status": status}


def errors(findings):
    return [finding for finding in findings if finding.severity is Severity.ERROR]


@pytest.mark.parametrize("shape", Shape)
def test_a_live_job_with_every_feature_is_valid(shape):
    manifest = live_job(shape, template_with(*features()))
    assert check(manifest, shape).findings == jsonschema_errors(manifest, shape) == []


@pytest.mark.parametrize("shape", Shape)
def test_the_checker_agrees_with_jsonschema(shape):
    dice, root, refused = random.Random(shape.value), tree_of(shape, has_strict_crd(shape)), 0
    for _ in range(300):
        job = live_job(shape, template_with(dice.choice(sorted(features()))))
        manifest = mutated(job, root, dice, junk=0.3)
        ours = errors(check(manifest, shape, placeholders=False).findings)
        theirs = jsonschema_errors(manifest, shape)
        refused += bool(ours)
        for finding in ours:
            assert any(overlap(finding.path, other.path) for other in theirs), manifest
        if theirs and not ours:  # A bound or an exclusion, which the operator's rules apply.
            assert shape_of(manifest) is shape
            assert errors(validate(manifest, Settings(), placeholders=False).findings), theirs
    assert 50 < refused < 250


@pytest.mark.parametrize("feature", features())
def test_any_value_at_any_field_is_judged(feature):
    """Whatever stands in a field, the rules get types that they can trust."""
    dice = random.Random(feature)
    for shape in (Shape.V2BETA1, dice.choice(list(Shape))):
        job = live_job(shape, template_with(feature))
        paths = {path[:end]: None for path, _ in leaves(job) for end in range(1, len(path) + 1)}
        for path in paths:
            for value in dice.sample(ODD_VALUES, 3):
                manifest = with_value(job, path, value)
                findings = Analysis(manifest, Configuration()).findings
                assert errors(findings) or not errors(check(manifest, shape).findings)
