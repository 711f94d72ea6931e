"""Generated clusters and jobs, against kube-scheduler and against trying every order."""

import pytest

import mpikit
from tests.fitting.every_order import every_ending, verdict_of
from tests.fitting.objects import REQUIRED, ROLE, ZONE, job, node, pod_spec, term
from tests.fitting.real_scheduler import SchedulingCluster, compare
from tests.fitting.scenarios import scenario
from tests.support.cluster import skip_without_control_plane


@pytest.fixture(scope="module")
def scheduler():
    skip_without_control_plane(full=True)
    with SchedulingCluster() as cluster:
        yield cluster


@pytest.mark.parametrize("seed", range(15))
def test_the_real_scheduler_agrees(scheduler, seed):
    comparison = compare(scheduler, seed)
    assert comparison.agrees, comparison


def check_against_every_order(seed, **sizes):
    nodes, pods, job = scenario(seed, **sizes)
    fit = mpikit.fit(job, nodes + pods)
    staying = [each for each in pods if "ownerReferences" in each["metadata"]]
    expected = verdict_of(job, nodes + pods)
    expected = expected or ("later" if verdict_of(job, nodes + staying) else "never")
    if fit.verdict == "unknown":
        assert (expected, "joins stay" in fit.reasons[0]) == ("never", True), seed
    else:
        assert fit.verdict == expected, seed
        assert fit.placed_workers in {count for count, _ in every_ending(job, nodes + pods)}, seed
    return fit.verdict


def test_the_bounds_say_what_trying_every_order_says():
    verdicts = {check_against_every_order(seed, most_nodes=4) for seed in range(200)}
    assert verdicts >= {"fits", "may-fit", "later", "never"}


def test_the_launcher_can_take_the_last_place_in_a_zone_that_a_worker_needs():
    nodes = [node("full", zone="a", pods=1), node("roomy", zone="b")]
    apart = {"podAntiAffinity": {REQUIRED: [term(ZONE, {ROLE: "worker"})]}}
    assert mpikit.fit(job(2, pod_spec(affinity=apart)), nodes).verdict == "may-fit"
