import pytest

from mpikit.model.settings import Settings
from tests.resolver.jobs import errors, manifest, policy, resolved, v1alpha1, values


def limiting(match):
    return policy(scopes=[{"name": "small", "match": match, "jobMax": {"workers": 1}}])


@pytest.mark.parametrize(
    ("match", "matches"),
    [
        ({"namespaces": ["prod", "research-*"]}, True),
        ({"namespaces": ["research"]}, False),
        ({"names": ["tr?in"]}, True),
        ({"names": ["Train"]}, False),
        ({"labels": {"team": "vision", "tier": "*"}}, True),
        ({"labels": {"team": "vision", "other": "*"}}, False),
        ({"namespaces": ["research-*"], "names": ["other"]}, False),
        ({"roles": ["Worker"]}, True),
    ],
)
def test_all_of_a_match_must_hold(match, matches):
    job = manifest(namespace="research-a", labels={"team": "vision", "tier": ""})
    assert resolved(job, limiting(match)).rejected == matches


def test_later_scopes_win_key_by_key():
    under = policy(
        defaults={"requests": {"cpu": 1, "memory": "1Gi"}},
        missingLimit={"cpu": "request"},
        scopes=[
            {"match": {"names": ["*"]}, "defaults": {"requests": {"cpu": 2, "memory": "2Gi"}}},
            {
                "match": {"roles": ["Worker"]},
                "defaults": {"requests": {"cpu": 3}},
                "missingLimit": "unset",
            },
        ],
    )
    job = resolved(manifest(), under).job
    assert values(job.worker) == {"requests": {"cpu": "3", "memory": "2Gi"}, "limits": {}}
    assert values(job.launcher)["limits"] == {"cpu": "2", "memory": "2Gi"}


def test_the_flag_names_the_namespace_only_of_a_job_without_one():
    under = limiting({"namespaces": ["dev"]})
    assert errors(resolved(manifest(), under, namespace="dev")) == ["policy-job-max"]
    assert errors(resolved(manifest(namespace="prod"), under, namespace="dev")) == []


def test_without_a_namespace_the_scopes_that_might_match_are_named():
    (finding,) = resolved(manifest(), limiting({"namespaces": ["dev"]})).findings
    assert (finding.rule, finding.message.rpartition(": ")[2]) == ("policy-scope-skipped", "small")
    assert resolved(manifest(), limiting({"namespaces": ["dev"], "names": ["x"]})).findings == ()


def test_in_a_cluster_a_placeholder_is_only_text():
    job, under = manifest(name="${NAME}"), limiting({"names": ["*"]})
    assert errors(resolved(job, under, placeholders=True)) == []
    assert errors(resolved(job, under, placeholders=False)) == ["policy-job-max"]


@pytest.mark.parametrize(
    ("namespace", "flag", "workers"), [("new", None, 2), ("old", None, 4), ("old", 16, 1)]
)
def test_units_per_node_come_from_the_flag_the_scope_or_the_top(namespace, flag, workers):
    scope = {"match": {"namespaces": ["old"]}, "processing": {"unitsPerNode": 4}}
    under = policy(processing={"unitsPerNode": 8}, scopes=[scope])
    job = v1alpha1(metadata={"namespace": namespace}, gpus=16)
    assert resolved(job, under, units_per_node=flag).allocation.workers == workers


@pytest.mark.parametrize("metadata", [None, [], {"labels": [], "name": 1, "namespace": {"a": 1}}])
def test_settings_are_found_before_a_manifest_is_validated(metadata):
    match = {"namespaces": ["*"], "names": ["*"], "labels": {"a": "*"}}
    under = policy(processing={"unitsPerNode": 8}, scopes=[{"match": match}])
    assert under.settings(Settings(), {"metadata": metadata}).units_per_node == 8
