"""Kueue's rules, beyond the recorded cases."""

import re

import pytest

import mpikit
from tests.fitting.objects import GPU, GPU_TAINT, KUEUE, ZONE, job, node, pod_spec, stored
from tests.support.command import mpikit as run
from tests.support.shared import ROOT

LOCAL = stored("LocalQueue", "default", "team", KUEUE, spec={"clusterQueue": "ours"})
JOB = job(2, pod_spec(1, 4, tolerations=[GPU_TAINT]), pod_spec(1))


def flavor(name="a100", **spec):
    return stored("ResourceFlavor", name, api=KUEUE, spec=spec)


def queue(name="ours", gpus=8, limits=None, flavors=("a100",), **spec):
    resources = [{"name": "cpu", "nominalQuota": 99}, {"name": GPU, "nominalQuota": gpus}]
    resources[1] |= limits or {}
    listed = [{"name": each, "resources": resources} for each in flavors]
    groups = [{"coveredResources": ["cpu", GPU], "flavors": listed}]
    spec = {"namespaceSelector": {}, "resourceGroups": groups, **spec}
    return stored("ClusterQueue", name, api=KUEUE, spec=spec)


def workload(gpus=0, of="ours", priority=0):
    assigned = [{"flavors": {GPU: "a100"}, "resourceUsage": {GPU: gpus}}]
    status = {"admission": {"clusterQueue": of, "podSetAssignments": assigned}} if gpus else {}
    spec = {"queueName": "default", "priority": priority}
    return stored("Workload", "other", "team", KUEUE, spec=spec, status=status)


def shared(*arguments, **options):
    return queue(*arguments, cohortName="all", **options)


EVICTING = {"withinClusterQueue": "LowerPriority"}
CASES = {
    "enough": ("fits", queue()),
    "one short": ("never", queue(gpus=7)),
    "in use": ("later", queue(), workload(1)),
    "borrows": ("fits", shared(gpus=4), shared("theirs", 4)),
    "borrows in v1beta1": ("fits", queue(gpus=4, cohort="all"), queue("theirs", 4, cohort="all")),
    "lender is busy": ("later", shared(gpus=4), shared("theirs", 4), workload(1, "theirs")),
    "borrowing limit": ("fits", shared(gpus=4, limits={"borrowingLimit": 4}), shared("theirs")),
    "lending limit": ("fits", shared(gpus=4), shared("theirs", limits={"lendingLimit": 4})),
    "lending limit too low": (
        "never",
        shared(gpus=4),
        shared("theirs", limits={"lendingLimit": 3}),
    ),
    "lender uses what it keeps": (
        "fits",
        shared(gpus=4),
        shared("theirs", limits={"lendingLimit": 4}),
        workload(4, "theirs"),
    ),
    "circle of cohorts": (
        "never",
        shared(),
        stored("Cohort", "all", api=KUEUE, spec={"parentName": "all"}),
    ),
    "strict, one ahead": ("later", queue(queueingStrategy="StrictFIFO"), workload()),
    "strict, one behind": ("fits", queue(queueingStrategy="StrictFIFO"), workload(priority=-1)),
    "evicts a lower one": ("fits", queue(preemption=EVICTING), workload(1, priority=-1)),
    "spares an equal one": ("later", queue(preemption=EVICTING), workload(1)),
    "may reclaim": (
        "unknown",
        shared(preemption={"reclaimWithinCohort": "Any"}),
        shared("theirs", 0),
        workload(8, "theirs"),
    ),
    "too large to reclaim for": (
        "never",
        shared(gpus=7, preemption={"reclaimWithinCohort": "Any"}),
        shared("theirs", 0),
        workload(7, "theirs"),
    ),
    "namespace labels unseen": ("unknown", queue(namespaceSelector={"matchLabels": {"a": "b"}})),
    "namespace selected": (
        "fits",
        queue(namespaceSelector={"matchLabels": {"a": "b"}}),
        stored("Namespace", "team", labels={"a": "b"}),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_verdict(case):
    verdict, *objects = CASES[case]
    fit = mpikit.fit(JOB, [LOCAL, flavor(), *objects])
    assert fit.verdict == verdict, fit.reasons


def test_it_says_who_holds_the_quota_and_what_would_be_admitted_now():
    fit = mpikit.fit(JOB, [LOCAL, flavor(), queue(), workload(3)])
    assert fit.reasons == (
        "Kueue holds the job: ClusterQueue ours has no flavor for the 2 workers. "
        f"flavor a100 has 5 of 8 {GPU} free; 8 is needed. {GPU} is held by team/other (3)",
    )
    assert fit.suggestions == ("at most 1 worker", f"{GPU} 2 or less for the worker")


def test_a_flavor_can_pin_the_launcher_to_nodes_that_it_does_not_tolerate():
    nodes = [node("gpu", 8, 8, labels={"pool": "gpu"}, taints=[GPU_TAINT]), node("cpu")]
    fit = mpikit.fit(JOB, [LOCAL, flavor(nodeLabels={"pool": "gpu"}), queue(), *nodes])
    assert (fit.verdict, fit.placed_workers) == ("never", 2)
    assert fit.suggestions == (f"a toleration of {GPU}=true:NoSchedule on the launcher",)


def test_kueue_picks_the_zone_that_has_room_where_the_scheduler_might_not():
    levels = {"levels": [{"nodeLabel": ZONE}]}
    cluster = [
        LOCAL,
        flavor(topologyName="dc"),
        queue(),
        stored("Topology", "dc", api=KUEUE, spec=levels),
    ]
    manifest = job(2, pod_spec(1, 4), pod_spec(1))
    required = {"kueue.x-k8s.io/podset-required-topology": ZONE}
    manifest["spec"]["mpiReplicaSpecs"]["Worker"]["template"]["metadata"] = {
        "annotations": required
    }
    small, large = node("small", 8, 4, "a"), node("large", 8, 8, "b")
    assert mpikit.fit(manifest, [*cluster, small, large]).verdict == "fits"
    split = mpikit.fit(manifest, [*cluster, small, node("other", 8, 4, "b")])
    assert (split.verdict, split.placed_workers) == ("never", 0)


def test_a_job_is_not_counted_against_its_own_reservation():
    own = workload(8)
    own["metadata"]["ownerReferences"] = [{"kind": "MPIJob", "name": "train"}]
    assert mpikit.fit(JOB, [LOCAL, flavor(), queue(), own]).verdict == "fits"


@pytest.mark.parametrize(("is_suspended", "verdict"), [(False, "fits"), (True, "later")])
def test_a_submitted_job_that_runs_was_admitted_though_no_workload_is_given(is_suspended, verdict):
    full = [{"name": "a100", "resources": [{"name": GPU, "total": 8}]}]
    cluster = [LOCAL, flavor(), queue() | {"status": {"flavorsReservation": full}}]
    manifest = job(2, pod_spec(1, 4), runPolicy={"suspend": is_suspended})
    manifest["metadata"]["uid"] = "1"
    assert mpikit.fit(manifest, cluster).verdict == verdict


def volcano_queue(name="ours", capability=None, **status):
    spec = {"capability": capability or {}}
    return stored("Queue", name, api="scheduling.volcano.sh/v1beta1", spec=spec, status=status)


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        (volcano_queue(), "fits"),
        (volcano_queue(capability={GPU: 8, "cpu": 0}), "fits"),
        (volcano_queue(capability={GPU: 7}), "never"),
        (volcano_queue(capability={GPU: 0}), "never"),
        (volcano_queue(capability={GPU: 8}, allocated={GPU: 1}), "later"),
        (volcano_queue(state="Closed"), "never"),
        (volcano_queue("theirs"), "never"),
    ],
)
def test_a_volcano_queue_bounds_the_job_that_names_it(given, verdict):
    manifest = job(2, pod_spec(1, 4), runPolicy={"schedulingPolicy": {"queue": "ours"}})
    assert mpikit.fit(manifest, [node("one", 8, 8), given]).verdict == verdict


@pytest.mark.parametrize(("gpus", "verdict"), [(7, "never"), (8, "unknown")])
def test_where_volcano_places_the_pods_only_its_queue_is_judged(gpus, verdict):
    cluster = [node("one", 8, 8), volcano_queue("default", {GPU: gpus})]
    assert mpikit.fit(job(2, pod_spec(1, 4, schedulerName="volcano")), cluster).verdict == verdict


def test_a_missing_queue_is_found_by_one_who_may_list_only_the_own_namespace():
    rights = {"listed": ["LocalQueue/team"], "forbidden": ["ClusterQueue", "LocalQueue"]}
    saved = {"kind": "MpikitSnapshot", "version": 1, "items": [node("one")], **rights}
    fit = mpikit.fit(job(labels={"kueue.x-k8s.io/queue-name": "ours"}), [saved])
    assert (fit.verdict, fit.reasons) == ("never", ("namespace team has no LocalQueue ours",))


def test_without_queues_kueue_is_named_as_not_checked():
    fit = mpikit.fit(job(labels={"kueue.x-k8s.io/queue-name": "ours"}), [node("one")])
    assert fit.verdict == "fits"
    assert "Kueue: the snapshot has no clusterqueues" in fit.not_checked


def test_the_recipe_prints_what_the_docs_show(tmp_path):
    page = (ROOT / "docs" / "fit.md").read_text(encoding="utf-8")
    queues, shown = (re.search(rf"(?s)```{kind}\n(.*?)```", page)[1] for kind in ("yaml", "text"))
    (tmp_path / "queues.yaml").write_text(queues)
    outcome = run("fit", ROOT / "examples" / "too-big.yaml", "--cluster", tmp_path / "queues.yaml")
    assert shown in outcome.stdout
