"""Which job runs: whole edits, the queue's charge, and records that are old or damaged."""

import json

import pytest

from mpikit.model.fields import with_value, without
from tests.support.world import MAIN, QUEUED, SUSPEND, WORKER, World, limits

GPUS = "defaults: {limits: {nvidia.com/gpu: 8}}"
LAUNCHER_MAIN = ("spec", "mpiReplicaSpecs", "Launcher", *MAIN[3:])
SELECTOR = (*WORKER, "template", "spec", "nodeSelector")


def changed(world, *changes):
    """Make several changes in one write."""
    for path, value in changes:
        world.manifest = with_value(world.manifest, path, value)
    return world.settle()


def asking(world, **amounts):
    return changed(
        world, *(((*main, "resources"), {"limits": amounts}) for main in (MAIN, LAUNCHER_MAIN))
    )


def queued(policy="", **options):
    world = World(policy, **options)
    world.manifest["metadata"]["labels"] = QUEUED
    return world


@pytest.mark.parametrize(
    "editable",
    [
        ((*WORKER, "replicas"), 1),
        ((*WORKER, "replicas"), 3),
        (("spec", "runPolicy", "backoffLimit"), 0),
        (SELECTOR, {"pool": "large"}),
    ],
)
def test_no_part_of_a_refused_edit_is_applied(editable):
    world = World(slotsPerWorker=2).run()
    before = json.dumps(world.objects)

    changed(world, editable, (("spec", "slotsPerWorker"), 4))

    assert (world.refused_edit, json.dumps(world.objects)) == ("JobIsRunning", before)
    assert world.edit(("spec", "slotsPerWorker"), 2).refused_edit is None
    assert json.dumps(world.objects) != before


def test_an_edit_that_the_policy_refuses_during_a_suspension_is_refused_whole():
    world = World("max: {cpu: 4}").run().edit(SUSPEND, True)

    changed(world, ((*WORKER, "replicas"), 1), ((*MAIN, "resources"), {"limits": {"cpu": 8}}))

    assert world.refused_edit == "PolicyViolation"
    assert len(world.edit(SUSPEND, False).workers) == 2


def test_an_edit_is_taken_up_on_a_resume_that_comes_while_the_old_workers_stop():
    world = World().run().edit((*MAIN, "image"), "new")
    world.launcher["spec"]["suspend"], world.launcher_pods = True, []
    for pod in world.workers.values():
        pod["metadata"]["deletionTimestamp"] = "now"
    del world.objects["demo-worker-0"]

    (main,) = world.settle().workers["demo-worker-0"]["spec"]["containers"]

    assert (main["image"], world.refused_edit) == ("new", None)


def test_defaults_that_a_newer_crd_fills_in_are_no_edit():
    world, written = World(), [{"containerPort": 22}, {"containerPort": 80, "protocol": "TCP"}]
    world.manifest = with_value(world.manifest, (*MAIN, "ports"), written)

    world.run().edit((*MAIN, "ports", 0, "protocol"), "TCP")

    assert (len(world.edit((*WORKER, "replicas"), 3).workers), world.refused_edit) == (3, None)
    assert world.edit((*MAIN, "ports", 0, "protocol"), "UDP").refused_edit == "JobIsRunning"


def test_a_queued_job_waits_until_its_spec_says_what_the_policy_gives_it():
    world = queued(GPUS, runPolicy={"suspend": True}).settle()
    assert (world.state[0], world.hold) == ("Suspended", "QueueUndercharged")

    world.edit(SUSPEND, False)
    assert (world.state, world.objects) == (("Pending", "QueueUndercharged"), {})
    assert "for each Worker pod nvidia.com/gpu 8 instead of 0" in world.message
    assert "mpikit resolve --write" in world.message

    asking(world, **{"nvidia.com/gpu": "8"})
    assert (limits(world.workers["demo-worker-0"]), world.hold) == ({"nvidia.com/gpu": "8"}, None)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("metadata", "labels"), QUEUED),
        (("metadata", "labels"), {"kueue.x-k8s.io/prebuilt-workload-name": "mine"}),
        ((*WORKER, "template", "metadata", "annotations"), {"kueue.x-k8s.io/workload": "owner"}),
    ],
)
def test_an_override_does_not_get_past_a_queue(path, value):
    overrides = (("metadata", "annotations"), {"mpikit/overrides": "Worker.limits.cpu=64"})

    world = changed(World(), overrides, (path, value))

    assert (world.hold, world.objects) == ("QueueUndercharged", {})


@pytest.mark.parametrize(
    "policy", ["", "defaults: {requests: {cpu: 1}}", "onExceed: clamp\nmax: {cpu: 2}"]
)
def test_a_queued_job_that_takes_no_more_than_its_charge_runs(policy):
    world = asking(queued(policy), cpu=4).run()

    assert (world.state[0], world.hold) == ("Running", None)


def test_an_empty_label_names_no_queue():
    world = changed(World(GPUS), (("metadata", "labels"), dict.fromkeys(QUEUED, "")))

    assert (len(world.workers), world.hold) == (2, None)


def test_a_replacement_pod_does_not_keep_what_the_queue_no_longer_charges():
    world = asking(asking(queued(), cpu=4).run(), cpu=1)
    del world.objects["demo-worker-0"]

    assert (list(world.settle().workers), world.hold) == (["demo-worker-1"], "QueueUndercharged")
    assert "cpu 4 instead of 1" in world.remark("Held")["message"]

    world.edit(SUSPEND, True).edit(SUSPEND, False)
    assert [limits(pod) for pod in world.workers.values()] == [{"cpu": 1}] * 2


@pytest.mark.parametrize(
    ("edit", "excess"),
    [
        ((SELECTOR, {"flavor": "t4"}), "nodes other than flavor=t4"),
        (((*WORKER, "replicas"), 1), "2 workers instead of 1"),
        ((("spec", "mpiReplicaSpecs"), {}), "no longer describes"),
    ],
)
def test_a_job_does_not_resume_as_it_was_when_the_queue_admitted_a_refused_edit(edit, excess):
    world = queued("max: {cpu: 4}").run().edit(SUSPEND, True)

    changed(world, ((*MAIN, "resources"), {"limits": {"cpu": 8}}), edit, (SUSPEND, False))

    assert (world.state, world.workers) == (("Pending", "QueueUndercharged"), {})
    assert excess in world.remark("Held")["message"]


def test_a_job_that_already_runs_above_its_charge_is_left_to_finish():
    world = World(GPUS, runPolicy={"cleanPodPolicy": "All"}).run()

    world.edit(("metadata", "labels"), QUEUED)

    assert (world.state[0], world.hold, len(world.workers)) == ("Running", "QueueUndercharged", 2)
    assert (world.end_launcher("Complete").settle().state[0], world.workers) == ("Succeeded", {})


DAMAGE = {
    "cut short": lambda record: json.dumps(record)[:40],
    "too deep": lambda _: "[" * 100_000,
    "no mapping": lambda _: "[]",
    "newer": lambda record: json.dumps({**record, "version": 2}),
    "no source": lambda record: json.dumps(without(record, ("source",))),
    "no spec": lambda record: json.dumps({**record, "spec": None}),
    "empty spec": lambda record: json.dumps({**record, "spec": {}}),
    "wrong type": lambda record: json.dumps(with_value(record, (*WORKER, "template"), 7)),
}


def damaged(damage):
    world = World().run()
    data = world.objects["demo-resolved"]["data"]
    data["resolved.json"] = damage(json.loads(data["resolved.json"]))
    return world


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_job_with_a_damaged_record_says_so_and_can_still_be_suspended(damage):
    world = damaged(damage)
    before = json.dumps(world.objects)

    world.edit((*WORKER, "replicas"), 1)
    assert (world.state[0], world.hold) == ("Running", "RecordDamaged")
    assert json.dumps(world.objects) == before

    world.edit(SUSPEND, True)
    assert (world.state[0], world.workers, world.launcher_pods) == ("Suspended", {}, [])
    assert (world.edit(SUSPEND, False).state, world.workers) == (("Pending", "RecordDamaged"), {})


def test_a_job_with_a_damaged_record_still_ends():
    assert damaged(DAMAGE["newer"]).end_launcher("Complete").settle().state[0] == "Succeeded"
