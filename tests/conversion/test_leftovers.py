import base64
import json
from random import Random

import pytest

from mpikit.conversion import Storing, convert, served_shape, shapes_without_room
from mpikit.conversion.leftovers.annotation import ANNOTATION
from mpikit.model.fields import value_at, with_value, without
from mpikit.model.settings import Settings
from tests.conversion.samples import (
    A1,
    EIGHT,
    LAUNCHER,
    MAIN,
    PROPOSAL,
    RELEASED,
    V1,
    V2,
    WORKER,
    env,
    limits,
    proposal,
    template,
    v1alpha1,
    with_roles,
)

SIXTEEN_GPUS = v1alpha1(gpus=16)


def to(shape, manifest, settings=EIGHT, **options):
    return convert(manifest, shape, settings, **options).manifest


def stored(shape, manifest, settings=EIGHT):
    return to(shape, manifest, settings, strict=False)


def forged(manifest, shape, *differences):
    text = json.dumps({"version": 1, "shapes": {shape: {"differences": differences}}})
    return with_value(manifest, ANNOTATION, text)


def test_there_is_no_annotation_when_nothing_is_left_over():
    assert to(V2, v1alpha1(replicas=2))["metadata"] == {"name": "solver"}
    assert to(PROPOSAL, SIXTEEN_GPUS, Settings())["metadata"] == {"name": "solver"}
    assert to(PROPOSAL, v1alpha1(gpus=16, gpusPerNode=4))["metadata"] == {"name": "solver"}


def test_the_annotation_is_versioned_compact_json():
    assert value_at(to(PROPOSAL, SIXTEEN_GPUS), ANNOTATION) == (
        '{"version":2,"shapes":{"v1alpha1":{"view":"v1alpha2","unitsPerNode":8,'
        '"differences":[{"place":["spec","gpusPerNode"]}],'
        '"stated":{"processingUnits":"483e80d4","processingUnitsPerNode":"fa005713"},'
        '"digest":"0a3722b4"}}}'
    )


def test_the_way_back_needs_no_flag_and_has_nothing_to_review():
    back = convert(to(V2, SIXTEEN_GPUS), A1)
    assert json.dumps(back.manifest) == json.dumps(SIXTEEN_GPUS)
    assert [note.grade for note in back.notes] == ["exact"]


def test_without_leftovers_an_annotation_is_used_and_none_is_written():
    there = to(V2, SIXTEEN_GPUS)
    assert to(A1, there, leftovers=False) == SIXTEEN_GPUS
    assert to(V1, there, leftovers=False)["metadata"] == {"name": "solver"}


def test_an_edit_to_the_size_drops_all_of_the_old_size():
    back = convert(with_value(to(V2, SIXTEEN_GPUS), (*WORKER, "replicas"), 3), A1, EIGHT)
    assert (back.manifest["spec"]["replicas"], back.manifest["spec"].get("gpus")) == (3, None)
    assert back.notes[0].message == "edits replace these values from v1alpha1: spec.gpus"


def test_an_edit_beside_the_size_keeps_it():
    edited = with_value(to(V2, SIXTEEN_GPUS), (*WORKER, *MAIN, "resources", "limits", "cpu"), 4)
    expected = v1alpha1(template(command=["mpirun", "solve"], resources=limits(cpu=4)), gpus=16)
    assert to(A1, edited) == expected


def test_leftovers_stay_with_the_main_container_when_it_is_renamed():
    there = to(A1, proposal(template(command=["mpirun"], resources=limits(cpu=1)), replicas=2))
    edited = with_value(there, ("spec", *MAIN, "name"), "renamed")
    launcher = template(name="renamed", command=["mpirun"], resources=limits(cpu=1))
    assert to(PROPOSAL, edited) == proposal(launcher, template(name="renamed"), replicas=2)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[" * 100_000,
        "[]",
        '{"version": 3, "shapes": {}}',
        '{"version": 2, "deflated": "not base64"}',
        '{"version": 2, "deflated": "eJwDAAAAAAE="}',
        '{"version": 2, "shapes": {"v1": {"differences": [{"path": ["a"], "value": NaN}]}}}',
        '{"version": 1, "shapes": {"v9": {"differences": []}}}',
        '{"version": 1, "shapes": {"v1alpha1": 3}}',
        '{"version": 1, "shapes": {"v1alpha1": {"differences": [{"path": ["spec", 0]}]}}}',
        '{"version": 1, "shapes": {"v1alpha1": {"differences": [], "unitsPerNode": 0}}}',
        '{"version": 1, "shapes": {"v1alpha1": {"differences": [], "v1Operator": []}}}',
    ],
    ids=range(12),
)
def test_a_malformed_annotation_is_ignored_with_a_note(text):
    job = with_roles(V2)
    conversion = convert(with_value(job, ANNOTATION, text), A1)
    assert conversion.manifest == to(A1, job)
    assert (conversion.notes[0].grade, conversion.notes[0].path) == ("review", ANNOTATION)


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    "difference",
    [
        {"path": ["spec", "mpiReplicaSpecs", "Worker", "replicas"], "value": 500},
        {"path": ["spec", "runPolicy", "ttlSecondsAfterFinished"], "value": "soon"},
        {"path": ["spec", "surprise"], "value": 1},
        {"path": ["spec"], "value": 1},
        {"path": ["kind"]},
        {"path": ["spec", "mpiReplicaSpecs"]},
        {"path": ["metadata", "name"], "value": "another"},
    ],
)
def test_an_annotation_cannot_bring_in_what_is_invalid_or_another_job(difference, strict):
    job = v1alpha1(replicas=2)
    assert to(V2, forged(job, V2, difference), strict=strict) == to(V2, job, strict=strict)


def noise(length):
    """Text that does not deflate."""
    return base64.b64encode(Random(0).randbytes(length * 3 // 4)).decode()


def test_leftovers_bring_back_no_container_that_server_side_apply_could_not_merge():
    """It has a job converted less one manager's fields, to see what is left."""
    stored = with_roles(V2, template(command=["mpirun"], resources=limits(cpu=1)))
    view = convert(stored, A1, EIGHT, strict=False).manifest
    pruned = view | {"spec": {}}
    back = convert(pruned, V2, EIGHT, strict=False).manifest
    assert value_at(back, (*LAUNCHER, *MAIN)) is None


def test_large_leftovers_are_deflated():
    variables = env(**{f"VARIABLE_{number}": "value" * 10 for number in range(4000)})
    job = proposal(template(env=variables), replicas=1)
    assert to(PROPOSAL, to(A1, job)) == job


def test_leftovers_too_large_for_kubernetes_are_left_out_with_a_note():
    conversion = convert(proposal(template(workingDir=noise(300_000)), replicas=1), A1)
    assert value_at(conversion.manifest, ANNOTATION) is None
    assert conversion.lost_leftovers
    assert conversion.notes[-1].grade == "lossy"
    assert "too large" in conversion.notes[-1].message


def test_it_is_known_beforehand_in_which_shapes_a_job_could_not_be_written():
    job = with_roles(V2, template(workingDir=noise(145_000)))
    assert shapes_without_room(job, EIGHT) == []
    applied = with_value(job, (*ANNOTATION[:2], "last-applied"), json.dumps(job))
    assert shapes_without_room(applied, EIGHT) == [A1]


def test_no_other_entry_crowds_out_the_way_back():
    job = with_roles(V2, template(workingDir=noise(100_000)))
    crowded = forged(job, V1, {"path": ["spec", "a"], "value": noise(300_000)[100_000:]})
    assert stored(V2, stored(A1, crowded)) == job


def test_a_view_can_be_made_to_stand_for_a_stored_job():
    job = with_value(stored(V2, SIXTEEN_GPUS), (*LAUNCHER, *MAIN, "resources"), limits(cpu=1))
    view = Storing(SIXTEEN_GPUS, EIGHT).leading_to(job)
    assert view["spec"] == SIXTEEN_GPUS["spec"]
    assert stored(V2, view)["spec"] == job["spec"]


def test_a_stored_job_keeps_its_size_when_units_per_node_changes():
    in_storage, four = stored(V2, SIXTEEN_GPUS), Settings(units_per_node=4)
    served = stored(A1, in_storage, four)
    assert served["spec"] == SIXTEEN_GPUS["spec"]
    assert stored(V2, served, four) == in_storage


def test_what_the_crd_fills_in_does_not_show_in_an_old_version():
    job = v1alpha1(replicas=2)
    defaulted = stored(V2, job)
    defaulted["spec"] |= {"slotsPerWorker": 1, "mpiImplementation": "OpenMPI"}
    served = stored(A1, defaulted)
    assert served["spec"] == job["spec"]
    assert stored(V2, served) == defaulted


def test_v1alpha2_is_served_in_the_layout_that_the_job_was_written_in():
    released = stored(V2, with_roles(RELEASED))
    assert served_shape(released, "v1alpha2") is RELEASED
    assert served_shape(stored(V2, stored(V1, released)), "v1alpha2") is RELEASED
    assert served_shape(stored(V2, stored(PROPOSAL, released)), "v1alpha2") is PROPOSAL
    assert served_shape(with_roles(V2), "v1alpha2") is PROPOSAL
    assert served_shape(with_value(released, ANNOTATION, "?"), "v1alpha2") is PROPOSAL
    assert served_shape(released, "v1") is V1


@pytest.mark.parametrize(
    ("job", "shape", "target"),
    [
        (v1alpha1(gpus=12), A1, V2),
        (v1alpha1(gpus=8, processingUnits=8), A1, V2),
        (without(with_roles(V2), LAUNCHER), V2, A1),
        (without(with_roles(V2), ("spec",)), V2, RELEASED),
    ],
)
def test_a_stored_job_that_cannot_be_converted_gets_an_empty_spec_and_comes_back(
    job, shape, target
):
    conversion = convert(job, target, EIGHT, strict=False)
    assert conversion.manifest["spec"] in ({}, {"mpiReplicaSpecs": {}})
    assert [note.topic for note in conversion.notes] == ["not-converted"]
    assert stored(shape, conversion.manifest).get("spec") == job.get("spec")
