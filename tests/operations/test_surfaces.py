"""Every surface goes one way through the product, so all give the same answer."""

import json
from collections import Counter

import pytest

import mpikit as api
from mpikit.model.settings import Settings
from mpikit.operations import analysis
from mpikit.operations.configuring import cluster_configuration
from mpikit.webhooks.reviews import WEBHOOKS
from tests.support import jobs
from tests.support.command import mpikit
from tests.support.shared import ROOT
from tests.support.texts import write

POLICY = ROOT / "examples" / "policy.yaml"
DANGLING_MOUNT = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}
JOBS = {
    "clean": jobs.job(),
    "too many ranks": jobs.job(f"{jobs.MPIRUN} -np 64 ./train"),
    "stray field": jobs.job(slotPerWorker=2),
    "dangling mount": jobs.job(version="v1", worker=DANGLING_MOUNT),
    "no shared memory": jobs.job(worker={"resources": {"limits": {"nvidia.com/gpu": 2}}}),
}
each_job = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


def as_resource_list(job):
    header = {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList"}
    return json.dumps({**header, "items": [job]})


def admission(job):
    request = {"uid": "1", "operation": "CREATE", "object": job}
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    cluster = cluster_configuration(Settings(), None, converts=False)
    answer = WEBHOOKS["validate"].review(json.dumps(review).encode(), cluster)
    return answer.response["response"]


@each_job
def test_every_surface_finds_the_same(job, tmp_path):
    text = json.dumps(job)
    file = write(tmp_path, {"job.json": text}) / "job.json"
    expected = [(each.rule, each.message) for each in api.lint(job) if each.severity != "hint"]
    failed = any(each.severity == "error" for each in api.lint(job))

    assert {(f.rule, f.message) for f in api.lint(file) if f.severity != "hint"} == {*expected}
    for words in (["job.json"], ["-"]):
        linted = mpikit("lint", "--format", "json", *words, stdin=text, cwd=tmp_path)
        assert {(f["rule"], f["message"]) for f in linted.json["findings"]} == {*expected}
        assert linted.status == failed

    function = mpikit("krm", stdin=as_resource_list(job), cwd=tmp_path)
    renderer = mpikit("post-render", stdin=text, cwd=tmp_path)
    response = admission(job)
    assert (function.status, renderer.status, not response["allowed"]) == (failed,) * 3
    admitted = [*response["warnings"], *response.get("status", {}).get("message", "").split(" | ")]
    for said in (function.stderr, renderer.stderr, "\n".join(admitted)):
        assert said.count("error[") + said.count("warning[") == len(expected)
        assert all(f"[{rule}] {message}" in said for rule, message in expected)


UNFINISHED = {"env": [{"name": "SEED", "value": "1"}], "stray": 1}


@pytest.mark.parametrize(
    "worker", [{}, UNFINISHED, DANGLING_MOUNT], ids=["sound", "unfinished", "dangling mount"]
)
def test_every_surface_migrates_alike(worker, tmp_path):
    job = jobs.job(version="v1", worker=worker)
    names = ("command.json", "fix.json", "api.json")
    write(tmp_path, dict.fromkeys(names, json.dumps(job)))
    mpikit("migrate", "--to", "v2beta1", names[0], cwd=tmp_path)
    mpikit("lint", "--unsafe-fixes", "--served", "v2beta1", names[1], cwd=tmp_path)
    api.migrate(tmp_path / names[2], "v2beta1")
    results = [api.load(tmp_path / name)[0] for name in names]
    results += mpikit("krm", "--to", "v2beta1", stdin=as_resource_list(job)).json["items"]
    assert results == results[:1] * 4
    assert (results[0] == job) == (worker is DANGLING_MOUNT)


def test_a_patch_is_a_patch_to_every_surface(tmp_path):
    patch = {**jobs.job(), "spec": {"slotsPerWorker": 4}}
    write(tmp_path, {"more.json": json.dumps(patch), "Kustomization": "patches: [path: more.json]"})
    assert mpikit("lint", "--hints", "--format=json", cwd=tmp_path).json["findings"] == []
    assert api.lint(tmp_path / "more.json") == []
    assert [each.rule for each in api.lint(patch)] == ["missing-field"]


@pytest.mark.parametrize("command", ["lint", "resolve", "render", "convert --to v1", "post-render"])
def test_every_command_says_the_same_of_a_misspelt_header(command):
    text = json.dumps(jobs.job()).replace('"kind"', '"Kind"')
    outcome = mpikit(*command.split(), *["-"] * (command != "post-render"), stdin=text)
    assert "`Kind` must be spelt `kind`" in outcome.stdout + outcome.stderr


@pytest.mark.parametrize(
    "command",
    [
        "lint --policy POLICY job.json",
        "resolve --policy POLICY --write job.json",
        "render --policy POLICY job.json",
        "convert --to v2beta1 job.json",
        "migrate --to v2beta1 job.json",
        "post-render --policy POLICY --resolve",
        "post-render --policy POLICY --resolve --to v2beta1",
    ],
)
def test_no_manifest_is_validated_or_resolved_twice(command, tmp_path, monkeypatch):
    from mpikit.conversion import validation

    calls = Counter()

    def count(module, name):
        function = getattr(module, name)

        def counted(subject, under, *rest):
            calls[name, repr(subject), under] += 1  # A result is proven without the policy.
            return function(subject, under, *rest)

        monkeypatch.setattr(module, name, counted)

    count(validation, "check")
    count(analysis, "enforce")
    text = json.dumps(jobs.job(version="v1"))
    words = command.replace("POLICY", str(POLICY)).split()
    assert mpikit(*words, stdin=text, cwd=write(tmp_path, {"job.json": text})).status == 0
    assert set(calls.values()) == {1}
