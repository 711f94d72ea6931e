"""Pod validation against Kubernetes' recorded and live answers."""

import pytest

from tests.support.pod_trial import pod_errors, trials, verdict
from tests.support.shared import SHARED, needs_shared, vectors
from tests.support.templates import corners, features, job_with, template_with

pytestmark = needs_shared

OVERWRITTEN = {"spec.hostname", "spec.subdomain", "spec.restartPolicy"}
FORBIDDEN_BY_ADMISSION = 403


@pytest.fixture(scope="module")
def server(cluster):
    cluster.install_crd(SHARED / "crds" / "v2beta1.yaml")
    return cluster


def test_every_recorded_verdict_is_matched():
    wrong = []
    for case in vectors("pod-validation")["cases"]:
        template = {"metadata": case.get("metadata"), "spec": case["podSpec"]}
        is_excused = case["status"] == FORBIDDEN_BY_ADMISSION or OVERWRITTEN & set(case["fields"])
        is_refused = not case["crd_accepts"] or not (case["accepted"] or is_excused)
        if bool(pod_errors(job_with(template))) != is_refused:
            wrong.append(case["name"])
    assert wrong == []


def test_a_recorded_fault_gives_one_error():
    counts = {
        case["name"]: len(pod_errors(job_with({"spec": case["podSpec"]})))
        for case in vectors("pod-validation")["cases"]
    }
    assert [name for name, count in counts.items() if count > 1] == [
        "resources/pod-level-under-container"  # The API server gives two causes as well.
    ]


@pytest.mark.parametrize("feature", features())
def test_each_feature_is_valid_before_it_is_mutated(server, feature):
    assert verdict(server, template_with(feature)) == (201, "")
    assert pod_errors(job_with(template_with(feature))) == []


def test_rare_templates_get_the_servers_verdict(server):
    answers = [(verdict(server, t)[1], pod_errors(job_with(t))) for t in corners()]
    assert [answer for answer in answers if bool(answer[0]) != bool(answer[1])] == []


def test_mutated_templates_get_the_servers_verdict(server):
    results = list(trials(server, seed=0, count=600))
    assert [trial for trial in results if bool(trial.refusal) != bool(trial.errors)] == []
    assert 200 < sum(bool(trial.refusal) for trial in results) < 450
