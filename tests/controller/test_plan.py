"""From a job and what exists of it, to writes and a status."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpikit.controller.actions import Delete, Rehearse
from mpikit.controller.intake import is_claimed
from mpikit.controller.observed import Refusal
from mpikit.controller.plan import WRITES_PER_TURN
from mpikit.controller.status import is_finished, timestamp
from mpikit.model.fields import with_value
from tests.support.stored_job import mpijob
from tests.support.world import MAIN, QUEUED, SUSPEND, WAIT, WORKER, World, limits

SELECTOR = (*WORKER, "template", "spec", "nodeSelector")
LAUNCHER_SELECTOR = ("spec", "mpiReplicaSpecs", "Launcher", *SELECTOR[3:])


@pytest.mark.parametrize(
    ("manager", "alone", "beside_upstream"),
    [
        ("mpikit/controller", True, True),
        (None, True, False),
        ("kubeflow.org/mpi-operator", False, False),
        ("kueue.x-k8s.io/multikueue", False, False),
    ],
)
def test_which_jobs_are_claimed(manager, alone, beside_upstream):
    manifest = mpijob(runPolicy={"managedBy": manager})

    assert (is_claimed(manifest, True), is_claimed(manifest, False)) == (alone, beside_upstream)


def test_the_resolution_is_stored_before_anything_else_and_the_launcher_comes_last():
    names = ["-resolved", "", "-config", "-ssh", "-worker-0", "-worker-1", "-launcher"]

    assert World().settle().created == [f"demo{name}" for name in names]


def test_a_large_job_takes_turns():
    world = World(workers=120)

    assert len(world.plan().actions) == WRITES_PER_TURN
    assert len(world.settle().workers) == 120


def test_pending_counts_the_pods_by_reason_and_leads_with_trouble():
    world = World(workers=4, **WAIT).settle()
    pull = {"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}

    world.set_worker(0, "Running").set_worker(3, "Pending", containerStatuses=[{"state": pull}])

    assert world.state == ("Pending", "ImagePullBackOff")
    assert world.message == (
        "4 of 5 pods are waiting: 1 ImagePullBackOff (no such image); 2 NotScheduled; "
        "1 WaitingForWorkers"
    )
    assert world.events == [("Normal", "MPIJobCreated"), ("Warning", "ImagePullBackOff")]


def test_the_deadline_covers_waiting_for_workers():
    world = World(runPolicy={"activeDeadlineSeconds": 60}, **WAIT).settle()
    assert world.plan().wake_at == world.now + timedelta(seconds=60)
    assert world.settle(59).state[0] == "Pending"

    assert world.settle(1).state == ("Failed", "DeadlineExceeded")
    assert not world.workers


@pytest.mark.parametrize(("at", "reason"), [(59, "BackoffLimitExceeded"), (60, "DeadlineExceeded")])
def test_the_deadline_takes_precedence_once_it_has_passed(at, reason):
    world = World(runPolicy={"activeDeadlineSeconds": 60}).run()
    world.now += timedelta(seconds=at)

    world.end_launcher("Failed", "BackoffLimitExceeded").settle(seconds=1000)

    assert world.state == ("Failed", reason)


def test_the_deadline_rests_during_a_suspension_and_starts_anew():
    world = World(runPolicy={"activeDeadlineSeconds": 60}).run().settle(50)

    world.edit(SUSPEND, True).settle(1000).edit(SUSPEND, False)

    assert world.settle(59).state[0] == "Pending"
    assert world.settle(1).state[0] == "Failed"
    assert world.launcher["spec"]["suspend"]


def test_a_deadline_beyond_the_calendar_is_none():
    assert World(runPolicy={"activeDeadlineSeconds": 2**63 - 1}).run().state[0] == "Running"


def test_the_launcher_outlives_a_ttl_until_its_outcome_is_stored():
    world = World(runPolicy={"ttlSecondsAfterFinished": 0}).run()
    assert "ttlSecondsAfterFinished" not in world.launcher["spec"]

    assert not world.end_launcher("Complete").plan().actions

    assert (world.settle().launcher, world.workers) == (None, {})
    assert world.manifest["status"]["replicaStatuses"]["Launcher"] == {"succeeded": 1}
    assert world.created.count("demo-launcher") == 1


def test_a_worker_that_stops_before_a_waiting_launcher_fails_the_job():
    killed = [{"state": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}}]

    world = World(**WAIT).settle().set_worker(1, "Failed", containerStatuses=killed)

    assert world.state == ("Failed", "WorkerStopped")
    assert world.message.endswith("pod demo-worker-1 exited with code 137 (OOMKilled)")
    assert list(world.workers) == ["demo-worker-1"]  # Its log is kept; the other is let go.


def test_a_worker_that_ends_because_it_is_deleted_is_waited_for():
    world = World().run()
    world.workers["demo-worker-0"]["metadata"]["deletionTimestamp"] = "now"

    assert world.set_worker(0, "Failed", reason="Evicted").state == ("Pending", "Terminating")


def test_a_launcher_between_attempts_is_restarting():
    world = World().run()
    world.launcher_pods[0]["status"]["phase"] = "Failed"
    world.launcher["status"] = {"failed": 1}

    assert world.settle().state == ("Restarting", "MPIJobRestarting")


def restarted_launcher(state):
    crash = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}
    status = {"phase": "Running", "containerStatuses": [{"state": state, "lastState": crash}]}
    return {"metadata": {"name": "attempt"}, "status": status}


def test_a_launcher_that_the_kubelet_retries_is_restarting_until_it_runs_again():
    world = World().run()

    world.launcher_pods = [restarted_launcher({"waiting": {"reason": "CrashLoopBackOff"}})]
    assert world.settle().state == ("Restarting", "MPIJobRestarting")
    assert world.message.endswith("pod attempt exited with code 137 (OOMKilled)")

    world.launcher_pods = [restarted_launcher({"running": {}})]
    assert world.settle().state == ("Running", "MPIJobRunning")


def test_a_launcher_that_the_kubelet_retried_too_often_leaves_its_exit_code():
    world = World().run().end_launcher("FailureTarget", "BackoffLimitExceeded")
    world.launcher_pods = [restarted_launcher({"running": {}})]

    assert world.settle().state == ("Failed", "BackoffLimitExceeded")
    assert world.message.endswith("pod attempt exited with code 137 (OOMKilled)")


def test_a_launcher_without_a_pod_is_rehearsed():
    world = World().settle()
    world.launcher["status"] = {"startTime": timestamp(world.now)}
    assert not world.plan().actions

    (rehearsal,) = world.settle(5).plan().actions

    assert (type(rehearsal), rehearsal.target["kind"]) == (Rehearse, "Pod")


@pytest.mark.parametrize("phase", ["Succeeded", "Failed"])
def test_a_launcher_that_has_just_ended_is_not_rehearsed(phase):
    world = World().run()
    world.launcher["status"] = {"startTime": timestamp(world.now)}
    world.launcher_pods[0]["status"]["phase"] = phase

    assert not world.settle(60).plan().actions


def test_an_invalid_replacement_pod_does_not_fail_a_running_job():
    world = World().run()
    del world.objects["demo-worker-0"]

    world.report(world.plan(Refusal("PodRefused", "denied", is_final=True)))

    assert world.state == ("Pending", "PodRefused")


def test_scaling_down_with_the_launcher_as_a_worker_spares_the_wanted_pods():
    world = World(workers=3, runLauncherAsWorker=True).run()
    world.manifest = with_value(world.manifest, (*WORKER, "replicas"), 2)

    deleted = [action for action in world.plan().actions if isinstance(action, Delete)]

    assert [action.target["metadata"]["name"] for action in deleted] == ["demo-worker-2"]


def test_a_suspension_stops_the_launcher_before_its_workers():
    world = World().run()
    world.manifest = with_value(world.manifest, SUSPEND, True)

    assert not [action for action in world.plan().actions if isinstance(action, Delete)]
    assert world.settle().launcher["spec"]["suspend"]
    assert not world.workers


def test_a_suspension_does_not_wait_for_the_rest_of_its_edit():
    world = World().run()
    world.manifest = with_value(world.manifest, SUSPEND, True)
    world.manifest = with_value(world.manifest, SELECTOR, {"flavor": "t4"})

    names = [action.target["metadata"]["name"] for action in world.plan().actions]

    assert names[:2] == ["demo-launcher", "demo-resolved"]


def test_a_new_launcher_job_inherits_the_failures_of_the_old_ones():
    world = World(runPolicy={"backoffLimit": 3}).run()
    for flavor, failures, retries in (("t4", 1, 2), ("a100", 3, 0)):
        world.launcher["status"] = {"failed": world.launcher["spec"]["backoffLimit"] - retries}
        world.edit(SUSPEND, True).edit(LAUNCHER_SELECTOR, {"flavor": flavor}).edit(SUSPEND, False)

        assert "status" not in world.launcher
        assert world.launcher["spec"]["backoffLimit"] == retries
        assert world.manifest["status"]["replicaStatuses"]["Launcher"] == {"failed": failures}

    world.edit(("spec", "runPolicy", "backoffLimit"), 5)
    assert world.launcher["spec"]["backoffLimit"] == 2


def test_a_launcher_that_is_gone_is_not_counted_as_active():
    world = World(**WAIT).run()
    assert world.manifest["status"]["replicaStatuses"]["Launcher"] == {"active": 1}
    del world.objects["demo-launcher"], world.objects["demo-worker-0"]
    world.launcher_pods = []

    assert world.settle().manifest["status"]["replicaStatuses"]["Launcher"] == {}


def test_a_job_created_suspended_is_resolved_when_it_starts():
    world = World("defaults: {requests: {cpu: 1}}", runPolicy={"suspend": True}).settle()
    world.set_policy("defaults: {requests: {cpu: 2}}")

    world.edit(SUSPEND, False)

    pods = [*world.workers.values(), world.launcher["spec"]["template"]]
    assert [limits(pod) for pod in pods] == [{"cpu": "2"}] * 3


def test_a_suspended_job_that_breaks_the_policy_fails_only_when_resumed():
    world = World("jobMax: {workers: 1}", runPolicy={"suspend": True}).settle()
    assert (world.state[0], world.refused_edit) == ("Suspended", "PolicyViolation")

    assert world.edit(SUSPEND, False).state == ("Failed", "PolicyViolation")
    assert not world.objects


def rejected_while_it_runs(**run_policy):
    world = World(runPolicy=run_policy).run()
    world.set_policy("jobMax: {workers: 1}")
    del world.objects["demo-resolved"]
    return world


@pytest.mark.parametrize(
    ("run_policy", "left"),
    [({}, 2), ({"cleanPodPolicy": "All"}, 0), ({"ttlSecondsAfterFinished": 10}, 0)],
)
def test_a_job_that_is_rejected_while_it_runs_is_cleaned_up_as_it_asks(run_policy, left):
    world = rejected_while_it_runs(**run_policy).settle().settle(10)

    assert (world.state, len(world.workers)) == (("Failed", "PolicyViolation"), left)


def test_a_job_that_is_rejected_as_it_is_suspended_still_stops():
    world = rejected_while_it_runs().edit(SUSPEND, True)

    assert (world.state[0], world.workers) == ("Suspended", {})
    assert not world.launcher_pods


def test_resources_survive_a_suspension_and_a_new_placement():
    world = World("defaults: {requests: {cpu: 1}}").run().edit(SUSPEND, True)
    world.set_policy("defaults: {requests: {cpu: 2}}")

    world.edit((*WORKER, "template", "metadata", "labels"), {"queue": "a"}).edit(SUSPEND, False)

    pod = world.workers["demo-worker-0"]
    assert (limits(pod), pod["metadata"]["labels"]["queue"]) == ({"cpu": "1"}, "a")


def test_a_template_edit_waits_for_a_suspension_and_then_meets_the_policy():
    world = World("max: {cpu: 4}").run()

    world.edit((*MAIN, "resources"), {"limits": {"cpu": "8"}})
    assert (world.state[0], world.refused_edit) == ("Running", "JobIsRunning")
    assert world.edit(SUSPEND, True).refused_edit == "PolicyViolation"

    world.edit((*MAIN, "resources"), {"limits": {"cpu": "3"}}).edit(SUSPEND, False)
    assert (limits(world.workers["demo-worker-0"]), world.refused_edit) == ({"cpu": "3"}, None)


def test_an_override_added_later_does_not_reach_replacement_pods():
    world = World("defaults: {requests: {cpu: 1}}").run()
    del world.objects["demo-worker-0"]

    world.edit(("metadata", "annotations"), {"mpikit/overrides": "Worker.limits.cpu=64"})

    assert limits(world.workers["demo-worker-0"]) == {"cpu": "1"}


@pytest.mark.parametrize("mode", ["reject", "clamp"])
def test_under_a_tighter_policy_a_job_may_shrink_but_not_grow(mode):
    world = World("defaults: {requests: {cpu: 8}}", workers=3).run()
    world.set_policy(f"onExceed: {mode}\nmax: {{cpu: 4}}")

    assert world.edit((*WORKER, "replicas"), 4).refused_edit == "PolicyViolation"
    assert len(world.workers) == 3
    assert world.edit((*WORKER, "replicas"), 2).refused_edit is None
    assert len(world.workers) == 2


def test_an_invalid_edit_leaves_the_job_running_and_able_to_suspend():
    world = World().run().edit((*WORKER, "replicas"), 0)

    assert (world.state[0], world.refused_edit) == ("Running", "ValidationError")
    assert not world.edit(SUSPEND, True).workers


HAPPENINGS = st.one_of(
    st.tuples(st.just("edit"), st.just(SUSPEND), st.booleans()),
    st.tuples(st.just("edit"), st.just((*WORKER, "replicas")), st.integers(0, 6)),
    st.tuples(st.just("edit"), st.just((*MAIN, "image")), st.sampled_from("ab")),
    st.tuples(st.just("edit"), st.just(WORKER), st.none()),
    st.tuples(st.just("edit"), st.just(("spec", "runPolicy", "backoffLimit")), st.integers(-1, 7)),
    st.tuples(st.just("edit"), st.just(("metadata", "labels")), st.just(QUEUED)),
    st.tuples(st.just("settle"), st.integers(0, 60)),
    st.tuples(st.just("lose"), st.integers(0, 9)),
    st.tuples(st.sampled_from(["run", "Complete", "Failed"])),
)


@given(st.lists(HAPPENINGS, max_size=12), st.booleans(), st.sampled_from(["None", "All"]))
def test_whatever_happens_a_job_comes_to_rest_in_one_state_within_bounds(story, waits, cleaning):
    run_policy = {"activeDeadlineSeconds": 100, "cleanPodPolicy": cleaning}
    world = World("jobMax: {workers: 4}", runPolicy=run_policy, **(WAIT if waits else {})).settle()
    outcome = None
    for what, *arguments in story:
        if what == "lose" and world.objects:
            del world.objects[sorted(world.objects)[arguments[0] % len(world.objects)]]
        elif what in ("Complete", "Failed") and world.launcher:
            world.end_launcher(what)
        elif what in ("edit", "settle") or (what == "run" and not outcome):
            getattr(world, what)(*arguments)
        status = world.settle().manifest["status"]

        holding = {each["type"] for each in status["conditions"] if each["status"] == "True"}
        assert holding - {"Created", "EditRefused", "Held"} == {world.state[0]}
        assert len(world.workers) <= 4
        assert outcome in (None, (world.state, world.created))
        if world.state[0] == "Suspended":
            assert not world.workers
        if world.state[0] in ("Suspended", "Failed") and world.launcher:
            assert world.launcher["spec"].get("suspend") or world.launcher.get("status")
        if is_finished(status):
            outcome = world.state, list(world.created)
