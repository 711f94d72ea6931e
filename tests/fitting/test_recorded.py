"""Verdicts recorded from the real API server, kube-scheduler and Kueue."""

import pytest

import mpikit
from tests.support.shared import SHARED, needs_shared, vectors

pytestmark = needs_shared

UNKNOWN = {
    "priority-class-missing",  # These two cannot be told from dumps that left the classes out.
    "runtime-class-missing",
    "newer-pool-generation",  # The recorded slices lack their generations.
    "scheduling-gate",
    "admission-check",
}
# Kueue admits it, and the operator then never starts it.
INVALID = "worker-replicas-omitted"


def each_case(*files):
    is_there = (SHARED / "vectors").is_dir()
    cases = [case for file in files if is_there for case in vectors(file)["cases"]]
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["name"])


def verdicts_of_pods(case):
    workers = case["job"]["spec"]["mpiReplicaSpecs"]["Worker"]["replicas"]
    endings = case.get("possibleOutcomes", [[case["placedWorkers"], case["launcherPlaced"]]])
    if [workers, True] in endings:
        return "fits" if len(endings) == 1 else "may-fit"
    return "later" if case.get("fitsWhenEmpty", True) else "never"


@each_case("scheduling", "dra")
def test_the_api_server_and_the_scheduler_agree(case):
    fit = mpikit.fit(case["job"], case["cluster"])
    if case["name"] in UNKNOWN:
        assert fit.verdict == "unknown"
        return
    assert fit.verdict == verdicts_of_pods(case), fit.reasons
    endings = case.get("possibleOutcomes", [[case["placedWorkers"]]])
    assert fit.placed_workers in [ending[0] for ending in endings]
    assert bool(fit.reasons) == (fit.verdict != "fits")


@each_case("kueue")
def test_kueue_agrees(case):
    if case["name"] == INVALID:
        with pytest.raises(mpikit.InvalidJobError, match="never starts"):
            mpikit.fit(case["job"], case["cluster"])
        return
    fit = mpikit.fit(case["job"], case["cluster"])
    expected = "later" if case.get("admittedWhenEmpty") else "never"
    expected = "fits" if case.get("admitted", True) else expected
    assert fit.verdict == ("unknown" if case["name"] in UNKNOWN else expected), fit.reasons
    if expected != "fits" and case["name"] not in UNKNOWN:
        assert fit.placed_workers == 0
