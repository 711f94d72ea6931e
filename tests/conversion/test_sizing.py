"""Workers, units and slots on the way from one shape to another."""

import pytest

from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import without
from mpikit.model.settings import Settings
from mpikit.model.sizing import allocate
from tests.conversion.samples import (
    A1,
    GPU,
    MAIN,
    PROPOSAL,
    RELEASED,
    V1,
    V2,
    WORKER,
    Converted,
    limits,
    proposal,
    template,
    v1alpha1,
    with_roles,
)
from tests.support.loading import load_job

FOUR_GPUS = template(resources=limits(gpu=4))


def sizing(converted):
    return {key: value for key, value in converted.spec.items() if not isinstance(value, dict)}


def test_gpus_keep_their_nodes_and_lose_the_fields_that_never_counted():
    converted = Converted(v1alpha1(gpus=16, processingUnitsPerNode=1, replicas=5), PROPOSAL)
    assert sizing(converted) == {"processingUnits": 16, "processingUnitsPerNode": 8}
    assert converted.grades("no-effect") == ["exact", "exact"]


def test_units_per_node_is_never_guessed():
    converted = Converted(v1alpha1(gpus=16), PROPOSAL, Settings())
    assert sizing(converted) == {"processingUnits": 16}
    assert converted.grades("units-per-node") == ["review"]
    with pytest.raises(InvalidJobError, match="--units-per-node"):
        Converted(v1alpha1(gpus=16), V2, Settings())


@pytest.mark.parametrize("target", [RELEASED, V1, V2])
@pytest.mark.parametrize("job", [v1alpha1(gpus=16), proposal(processingUnits=16)])
def test_units_become_replicas_slots_and_a_limit(job, target):
    converted = Converted(job, target)
    assert (converted.worker("replicas"), converted.spec["slotsPerWorker"]) == (2, 8)
    assert converted.worker(*MAIN, "resources") == limits(gpu=8)


def test_a_job_without_gpus_gets_neither_a_limit_of_0_nor_the_default_slots():
    converted = Converted(v1alpha1(replicas=2), V2)
    assert converted.worker(*MAIN, "resources") is None
    assert "slotsPerWorker" not in converted.spec


@pytest.mark.parametrize("cpu", ["2000m", 1.5, "500m"])
def test_a_limit_that_v1alpha1_forced_to_0_is_kept_and_pointed_out(cpu):
    job = v1alpha1(template(resources=limits(cpu=cpu)), replicas=2, processingResourceType="cpu")
    converted = Converted(job, RELEASED)
    assert converted.worker(*MAIN, "resources") == limits(cpu=cpu)
    assert converted.grades("old-allocation") == ["review"]


def test_a_limit_beats_units_per_node_in_the_proposal_and_loses_in_v1alpha1():
    old = v1alpha1(FOUR_GPUS, processingUnits=16, processingUnitsPerNode=8)
    new = proposal(worker=FOUR_GPUS, processingUnits=16, processingUnitsPerNode=8)
    assert allocate(load_job(old, Settings()))[:3] == (2, 8, 8)
    assert allocate(load_job(new, Settings()))[:3] == (4, 4, 4)
    assert GPU not in str(Converted(old, PROPOSAL).spec)
    assert sizing(Converted(new, A1)) == {"gpus": 16, "gpusPerNode": 4}


def test_a_resource_that_v1alpha1_cannot_count_is_spelled_out():
    converted = Converted(proposal(processingUnits=16, processingResourceType="amd.com/gpu"), A1)
    assert sizing(converted) == {"replicas": 2, "slotsPerWorker": 8}
    assert "amd.com/gpu" in str(converted.spec["template"])


def test_one_slot_is_stated_where_a_limit_would_otherwise_decide():
    assert Converted(with_roles(V2, worker=FOUR_GPUS), PROPOSAL).spec["slotsPerWorker"] == 1
    assert "slotsPerWorker" not in Converted(with_roles(V2), PROPOSAL).spec


@pytest.mark.parametrize("workers", [0, None])
def test_a_worker_with_no_replicas_is_dropped_for_v2beta1(workers):
    converted = Converted(with_roles(V1, workers=workers), V2)
    assert converted.worker() is None
    assert converted.grades("no-workers") == ["review"]


def test_the_operator_that_crashes_without_a_worker_gets_an_idle_one():
    converted = Converted(without(with_roles(V2), WORKER), RELEASED)
    assert converted.worker("replicas") == 0
    assert converted.grades("target-limit") == ["review"]


def test_v1alpha1_counts_in_processing_units_only_where_a_resource_is_named():
    fields = {"processingUnits": 16, "processingUnitsPerNode": 8, "processingResourceType": "cpu"}
    assert sizing(Converted(proposal(**fields), A1)) == fields


def test_a_new_launcher_states_its_one_replica_and_an_old_one_stays_as_it_was():
    assert Converted(v1alpha1(gpus=8), V2).launcher("replicas") == 1
    assert Converted(with_roles(V1), V2).launcher("replicas") is None
