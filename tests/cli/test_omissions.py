"""What a job leaves out, where it stands alone and where it is a piece of a kustomization."""

import pytest
import yaml

from tests.support.command import mpikit
from tests.support.jobs import job, verdict
from tests.support.texts import write


def without_images():
    manifest = job(worker={"volumeMounts": [{"name": "data", "mountPath": "/data"}]})
    for role in manifest["spec"]["mpiReplicaSpecs"].values():
        del role["template"]["spec"]["containers"][0]["image"]
    return yaml.safe_dump(manifest)


def lint(folder, files):
    report = mpikit("lint", "--format", "json", cwd=write(folder, files)).json
    return report["findings"]


@pytest.mark.parametrize("file", ["job.yaml", "dispatcher.yaml"])
def test_each_omission_is_an_error_and_one_mentions_patches(tmp_path, file):
    findings = lint(tmp_path, {file: without_images()})
    assert [each["severity"] for each in findings] == ["error"] * 3
    assert sum("`partial:`" in each["hint"] for each in findings) == 1


def test_a_file_that_is_named_like_a_patch_gets_one_error_with_the_way_out(tmp_path):
    [finding] = lint(tmp_path, {"gpu-patch.yaml": without_images()})
    assert finding["severity"] == "error"
    assert "the first of 3 omissions" in finding["message"]
    assert "`partial:`" in finding["hint"]
    assert lint(tmp_path, {".mpikit.yaml": "partial: ['*-patch.yaml']"}) == []


def test_a_base_may_leave_fields_to_an_overlay(tmp_path):
    files = {"base/job.yaml": without_images(), "base/kustomization.yaml": "resources: [job.yaml]"}
    findings = lint(tmp_path, files)
    assert [each["severity"] for each in findings] == ["warning"] * 3
    assert all("--render" in each["hint"] for each in findings)


def test_a_base_with_variables_is_not_reproached_for_being_unfinished(tmp_path):
    text = without_images().replace("name: train", "name: $(NAME)")
    assert lint(tmp_path, {"job.yaml": text}) == []


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({}, "error missing-job-name"),
        ({"name": ""}, "error missing-job-name"),
        ({"nmae": "train"}, "error unknown-field"),
        ({"generateName": "train-"}, ""),
    ],
)
def test_a_job_needs_a_name(metadata, expected):
    assert verdict(job() | {"metadata": metadata}) == expected


def test_the_object_that_embeds_a_job_may_name_it(tmp_path):
    nameless = {key: value for key, value in job().items() if key != "metadata"}
    experiment = {
        "apiVersion": "kubeflow.org/v1beta1",
        "kind": "Experiment",
        "spec": {"trialTemplate": {"trialSpec": nameless}},
    }
    assert lint(tmp_path, {"experiment.yaml": yaml.safe_dump(experiment)}) == []
