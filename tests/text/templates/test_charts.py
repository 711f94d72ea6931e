"""Public charts, against real Helm and a real API server."""

import difflib
import os
import shutil

import pytest

import mpikit as api
from tests.support.command import mpikit
from tests.support.shared import SHARED, corpus_index, needs_shared
from tests.text.templates.engines import helm_template, needs_helm, objects
from tests.text.templates.judging import MIGRATE, migrated, pruned

pytestmark = [needs_shared, needs_helm]

ARENA = {
    "workers": 2,
    "image": "example.com/train:1",
    "command": "./train",
    "shell": "sh",
    "imagePullPolicy": "Always",
    "configFiles": {},
    "imagePullSecrets": [],
    "nodeSelectors": {},
    "tolerations": [],
}
ARENA_IN_FULL = ARENA | {
    "gpuCount": 4,
    "cpu": 2,
    "memory": "1Gi",
    "labels": {"team": "a"},
    "annotations": {"note": "b"},
    "envs": {"DATA": "/data"},
    "nodeSelectors": {"pool": "gpu"},
    "tolerations": [{"key": "gpu", "operator": "Exists"}],
    "imagePullSecrets": ["pull"],
    "launcherResources": {"limits": {"cpu": 1}},
    "cleanPodPolicy": "All",
    "syncMode": "git",
    "syncSource": "example.com/code",
    "syncGitProjectName": "code",
    "workingDir": "/work",
    "enableRDMA": True,
    "useHostNetwork": True,
}
VALUES = {
    "arena-mpijob": [
        ARENA,
        ARENA | {"launcherOnMaster": True, "gpuCount": 1, "nvidiaPath": "/nvidia"},
        ARENA_IN_FULL,
        ARENA_IN_FULL | {"launcherOnMaster": True, "gputopology": True, "privileged": True},
    ],
    "aws-maskrcnn": [{}, {"maskrcnn": {"gpus": 4}}],
    "intel-training": [{}],
    "intel-transfer-learning": [{}],
    "nebius-nccl-test": [{"numberOfHosts": 3}],
    "aws-horovod": [{"image": "example.com/train:1", "ebs": {"storage": "1Gi"}}],
}
UNSOUND = "intel-training"
"""It prints a number as an argument, so no job of it was ever valid."""
OLD_CHARTS = [name for name in VALUES if name != "aws-horovod"]


def printed(chart, values, folder):
    (job,) = (o for o in objects(helm_template(chart, values, folder)) if o["kind"] == "MPIJob")
    return job


def job_template(chart):
    return next(
        each for each in chart.glob("templates/*.yaml") if "kind: MPIJob" in each.read_text()
    )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Each old chart, migrated, with the jobs that Helm prints from it before and after."""
    folder, found = tmp_path_factory.mktemp("charts"), {}
    for name in OLD_CHARTS:
        old, new = folder / "old" / name, folder / "new" / name
        for copy in (old, new):
            shutil.copytree(SHARED / "charts" / name, copy, copy_function=shutil.copyfile)
        clock = job_template(old)  # Its log folder is named after the second.
        for file in (clock, job_template(new)):
            file.write_text(clock.read_text().replace('"2006-01-02-15-04-05"', '"log"'))
        outcome = mpikit(*MIGRATE, new)
        assert outcome.status == 0, outcome.stderr
        jobs = [[printed(each, values, folder) for each in (old, new)] for values in VALUES[name]]
        found[name] = old, new, jobs
    return found


@pytest.mark.parametrize("name", VALUES)
def test_an_error_on_a_template_is_one_on_what_helm_prints(tmp_path, name):
    def errors(source):
        return {(each.rule, each.message) for each in api.lint(source) if each.severity == "error"}

    chart = SHARED / "charts" / name
    on_jobs = [errors(printed(chart, values, tmp_path)) for values in VALUES[name]]
    assert errors(job_template(chart)) <= set().union(*on_jobs)


@pytest.mark.parametrize("name", OLD_CHARTS)
def test_the_migrated_chart_prints_the_migrated_job(results, name):
    _, chart, jobs = results[name]
    for before, after in jobs if name != UNSOUND else ():
        assert pruned(after) == pruned(migrated(before))
    assert mpikit(*MIGRATE, "--check", chart).status == 0


@pytest.mark.parametrize("name", ["intel-training", "intel-transfer-learning", "nebius-nccl-test"])
def test_a_chart_with_two_roles_loses_only_its_version(results, name):
    old, new = (job_template(each).read_text().splitlines() for each in results[name][:2])
    removed = [line for line in difflib.ndiff(old, new) if line.startswith("- ")]
    assert removed == ["- apiVersion: kubeflow.org/v1"]


def test_an_api_server_accepts_what_the_migrated_charts_print(results, upstream):
    upstream.create_namespace("kubeflow")
    for name in set(OLD_CHARTS) - {UNSOUND}:
        for _, job in results[name][2]:
            status, answer = upstream.dry_run(job)
            assert status == 201, (name, answer["message"])


def test_every_old_public_template_is_migrated(tmp_path):
    old = [e for e in corpus_index() if e["form"] == "helm" and "v2beta1" not in e["apiVersion"]]
    if os.environ.get("HYPOTHESIS_PROFILE") != "long":  # Older forms of a chart above, and slow.
        old = [each for each in old if each["repo"] != "kubeflow/arena"]
    for number, entry in enumerate(old):
        shutil.copyfile(entry["location"], tmp_path / f"{number}.yaml")
    outcome = mpikit(*MIGRATE, tmp_path)
    assert outcome.status == 0, outcome.stderr
    assert f"{len(old)} jobs" in outcome.stderr
