"""Faults from public bug reports are caught, and public manifests get no false alarm."""

import json
import shutil
from collections import Counter

import pytest

from tests.support.command import mpikit
from tests.support.shared import SHARED, corpus_index, needs_shared

pytestmark = needs_shared

CASES = sorted([*SHARED.glob("cases/*/case.json"), *SHARED.glob("faults/launch/*/case.json")])
QUOTA = """
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota}
spec:
  hard: {requests.cpu: "64", requests.memory: 1Ti, limits.cpu: "64", limits.memory: 1Ti}
"""


def lint(*arguments):
    return mpikit("lint", "--hints", "--format", "json", *arguments).json["findings"]


def policy_flags(case, tmp_path):
    note = case / "policy.note"
    if not note.exists() or "ResourceQuota" not in note.read_text(encoding="utf-8"):
        return []
    policy = tmp_path / "policy.yaml"
    policy.write_text(mpikit("policy", "import", "-", stdin=QUOTA).stdout)
    return ["--policy", policy]


@pytest.mark.parametrize("description", CASES, ids=lambda path: path.parent.name)
def test_a_reported_fault_is_found_on_its_line_and_its_repair_is_quiet(description, tmp_path):
    case, folder = json.loads(description.read_text(encoding="utf-8")), description.parent
    flags = policy_flags(folder, tmp_path)
    caught = {
        found["rule"]
        for found in lint(*flags, folder / "bad.yaml")
        if found["line"] in case["lines"] and found["severity"] != "hint"
    }
    assert caught
    left = [found for found in lint(*flags, folder / "good.yaml") if found["severity"] != "hint"]
    assert [
        found for found in left if found["severity"] == "error" or found["rule"] in caught
    ] == []


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Return each file's entry in the index with its errors and warnings."""
    entries = corpus_index()
    folder = shutil.copytree(SHARED / "corpus", tmp_path_factory.mktemp("real") / "corpus")
    patches = [entry["file"] for entry in entries if entry["form"] == "patch"]
    configuration = folder.parent / ".mpikit.yaml"
    configuration.write_text(
        json.dumps({"version": 1, "partial": [f"corpus/{file}" for file in patches]})
    )
    found = [f for f in lint("--config", configuration, folder) if f["severity"] != "hint"]
    return [(entry, [f for f in found if f["file"].endswith(entry["file"])]) for entry in entries]


def test_a_job_that_the_api_server_accepts_has_no_error(corpus):
    accepted = [(entry, found) for entry, found in corpus if entry["server"] == "accepted"]
    assert len(accepted) > 20
    assert [f for _, found in accepted for f in found if f["severity"] == "error"] == []


def test_every_error_and_warning_on_the_corpus_is_a_known_one(corpus, snapshot):
    counts = Counter(f"{f['severity']} {f['rule']}" for _, found in corpus for f in found)
    assert dict(counts) == snapshot


@pytest.mark.parametrize(
    ("file", "line", "rule"),
    [
        ("tensorflow-mnist-elastic-1f9a999.yaml", 21, "unknown-launch-option"),
        ("deployment_gpu-profile_profile.yaml", 14, "restart-policy-overridden"),
        ("imagenet-cpu.yaml-template.yaml", 46, "hard-coded-host"),
    ],
)
def test_a_mistake_that_no_server_reports_is_found(corpus, file, line, rule):
    [found] = [found for entry, found in corpus if entry["file"].endswith(file)]
    assert (line, rule) in [(f["line"], f["rule"]) for f in found]
