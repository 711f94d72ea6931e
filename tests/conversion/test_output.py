"""What a conversion writes: layout, status, placeholders, and where entries went."""

import copy

import pytest
import yaml

from mpikit.conversion import convert
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import format_path
from mpikit.model.shape import Shape
from tests.conversion.samples import (
    A1,
    EIGHT,
    MAIN,
    PROPOSAL,
    RELEASED,
    V1,
    V2,
    Converted,
    limits,
    proposal,
    template,
    v1alpha1,
    with_roles,
)

TRAINING = template({"restartPolicy": "Never"}, command=["mpirun"], resources=limits(cpu=4))
START, END = "2024-05-06T07:00:00Z", "2024-05-06T08:00:00Z"


def described(conversion):
    notes = (f"{n.grade} [{n.topic}] {format_path(n.path)}: {n.message}" for n in conversion.notes)
    moves = (f"{format_path(old)} -> {format_path(new)}" for old, new in conversion.moves)
    return "\n".join([yaml.safe_dump(conversion.manifest, sort_keys=False), *notes, "", *moves])


@pytest.mark.parametrize("target", list(Shape)[1:])
def test_a_v1alpha1_job_in_each_later_shape(target, snapshot):
    job = v1alpha1(TRAINING, gpus=16, gpusPerNode=4, backoffLimit=2)
    assert described(Converted(job, target)) == snapshot


def test_a_v2beta1_job_in_v1alpha1(snapshot):
    job = with_roles(V2, worker=template(resources=limits(gpu=4)), slotsPerWorker=4)
    assert described(Converted(job, A1)) == snapshot


def test_a_job_in_its_own_shape_is_left_as_it_is():
    job = with_roles(V2, slotsPerWorker=1, runPolicy={})
    assert convert(job, V2)[:3] == (job, (), ())


def test_the_result_shares_nothing_with_the_source_nor_one_role_with_the_other():
    job = v1alpha1(template({"nodeSelector": {"pool": "a"}}), replicas=1)
    before, converted = copy.deepcopy(job), Converted(job, V2)
    converted.manifest["metadata"]["name"] = "changed"
    converted.launcher("template", "spec", "nodeSelector").clear()
    assert job == before
    assert converted.worker("template", "spec", "nodeSelector") == {"pool": "a"}


def test_a_default_that_the_author_spelled_out_stays_and_so_does_a_key_with_no_value():
    converted = Converted(with_roles(V1, worker=template(resources=None), slotsPerWorker=1), V2)
    assert converted.spec["slotsPerWorker"] == 1
    assert converted.worker("template") == template(resources=None)


def test_worker_replicas_become_replica_statuses():
    status = {"launcherStatus": "Active", "workerReplicas": 2, "startTime": START}
    job = v1alpha1(replicas=2) | {"status": status}
    assert Converted(job, PROPOSAL).manifest["status"] == {
        "launcherStatus": "Active",
        "replicaStatuses": ["Active", "Active"],
        "startTime": START,
    }


@pytest.mark.parametrize("target", [RELEASED, V1, V2])
def test_the_released_shapes_get_conditions_and_counts(target):
    phases = {"launcherStatus": "Succeeded", "replicaStatuses": ["Failed", "Active", "Active"]}
    job = proposal(replicas=3) | {"status": phases | {"completionTime": END}}
    assert Converted(job, target).manifest["status"] == {
        "conditions": [{"type": "Succeeded", "status": "True", "lastTransitionTime": END}],
        "replicaStatuses": {"Launcher": {"succeeded": 1}, "Worker": {"active": 2, "failed": 1}},
        "completionTime": END,
    }


def test_a_launcher_that_is_being_retried_is_active():
    status = {
        "conditions": [{"type": "Running", "status": "True"}],
        "replicaStatuses": {"Launcher": {"failed": 1}, "Worker": {"active": 2**31 - 1}},
    }
    converted = Converted(with_roles(V2) | {"status": status}, PROPOSAL).manifest["status"]
    assert converted["launcherStatus"] == "Active"
    assert len(converted["replicaStatuses"]) == 10_000


def test_placeholders_pass_where_their_values_do_not_matter():
    worker = template(image="${IMAGE}", resources="${RESOURCES}")
    job = with_roles(
        RELEASED, worker=worker, workers="${N}", slotsPerWorker="$SLOTS", cleanPodPolicy="$(CLEAN)"
    )
    converted = Converted(job | {"metadata": {"name": "${NAME}"}}, V2)
    assert (converted.worker("replicas"), converted.spec["slotsPerWorker"]) == ("${N}", "$SLOTS")
    assert converted.spec["runPolicy"] == {"cleanPodPolicy": "$(CLEAN)"}
    assert converted.worker("template") == worker
    assert Converted(v1alpha1(gpus="${GPUS}"), PROPOSAL).spec["processingUnits"] == "${GPUS}"


def test_replicas_may_stay_a_placeholder_while_slots_are_worked_out():
    converted = Converted(v1alpha1(template(resources=limits(gpu=4)), replicas="${N}"), V2)
    assert (converted.worker("replicas"), converted.spec["slotsPerWorker"]) == ("${N}", 4)
    assert converted.worker(*MAIN, "resources") == limits(gpu=4)


@pytest.mark.parametrize(
    "job",
    [
        v1alpha1(gpus="${X}"),
        v1alpha1(template(resources=limits(gpu="${X}")), replicas=2),
        v1alpha1(template(resources="${X}"), gpus=8),
        v1alpha1(replicas=2, launcherOnMaster="${X}"),
        v1alpha1("${X}", replicas=2),
        with_roles(RELEASED, mpiDistribution="${X}"),
        with_roles(V1, restarts=("${X}", None)),
    ],
)
def test_a_placeholder_whose_value_matters_stops_the_conversion(job):
    with pytest.raises(InvalidJobError, match=r"unknown-value.*\$\{X\}"):
        convert(job, V2, EIGHT)
