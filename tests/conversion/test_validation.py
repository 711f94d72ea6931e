import pytest

from mpikit.conversion import convert, read_job, validate
from mpikit.model.edit import apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import format_path, with_value, without
from mpikit.model.settings import Settings
from tests.conversion.samples import (
    A1,
    EIGHT,
    LAUNCHER,
    MPI_OPERATOR,
    PROPOSAL,
    RELEASED,
    V1,
    V2,
    WORKER,
    limits,
    manifest,
    proposal,
    template,
    v1alpha1,
    with_roles,
)
from tests.support.loading import load_job


def found(job, settings=EIGHT, **options):
    return [f"{f.severity} {f.rule}" for f in validate(job, settings, **options).findings]


def named(job, name):
    return with_value(job, ("metadata", "name"), name)


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        (v1alpha1(gpus=8, processingUnits=8), ["error conflicting-sizing"]),
        (proposal(processingUnits=8, replicas=1), ["error conflicting-sizing"]),
        (v1alpha1(gpus=3), ["warning old-crd-limit"]),
        (v1alpha1(gpus=12, gpusPerNode=4), ["warning old-crd-limit"]),
        (v1alpha1(), ["warning old-crd-limit"]),
        (v1alpha1(replicas=0), ["warning old-crd-limit"]),
        (v1alpha1(replicas=-1), ["error negative-number"]),
        (v1alpha1(gpus=8, processingResourceType="amd.com/gpu"), ["warning old-crd-limit"]),
        (v1alpha1(gpus=8, processingResourceType="memory"), ["error uncountable-resource"]),
        (proposal(processingUnits=3, processingResourceType="amd.com/gpu"), []),
        (without(proposal(replicas=1), ("spec", "workerSpec")), ["error missing-role"]),
        (without(with_roles(RELEASED), WORKER), ["error missing-role"]),
        (without(with_roles(V2), WORKER), []),
        (with_roles(RELEASED, workers=None), ["error invalid-replicas"]),
        (with_roles(V1, workers=None), []),
        (with_value(with_roles(V1), (*LAUNCHER, "replicas"), 2), ["error invalid-replicas"]),
        (with_roles(V1, mainContainer="other"), ["error unknown-main-container"]),
        (with_roles(V1, mainContainer="${MAIN}"), []),
        (with_roles(V2, runPolicy={"managedBy": "mpikit/controller"}), []),
        (with_roles(V2, workers="${WORKERS}"), []),
        (with_roles(V2, workers="two"), ["error wrong-type"]),
        (with_roles(RELEASED, launcherSpec=template(), replicas=2), ["error mixed-layouts"]),
        (named(with_roles(V2), "1st"), ["error invalid-job-name"]),
        (named(with_roles(V1), "1st"), []),
        (named(with_roles(V1), "a.b"), ["warning invalid-job-name"]),
        (named(with_roles(V1), "a" * 60), ["warning invalid-job-name"]),
        (named(with_roles(V1), "a" * 64), ["error invalid-job-name"]),
        (named(v1alpha1(replicas=1), "a" * 46), ["warning invalid-job-name"]),
        (named(v1alpha1(replicas=1), "a" * 55), ["error invalid-job-name"]),
        (named(with_roles(V2), "${NAME}"), []),
        (with_roles(V2) | {"metadata": {"generateName": "a" * 49}}, []),
        (with_roles(V2) | {"metadata": {"generateName": "a" * 50}}, ["error invalid-job-name"]),
        (with_roles(V2) | {"apiVersion": "kubeflow.org/v3"}, ["error misspelt-header"]),
    ],
)
def test_one_mistake_gives_one_finding(job, expected):
    assert found(job) == expected


def test_only_mpi_operator_crashes_on_v1_workers_with_no_replicas():
    assert found(with_roles(V1, workers=None), MPI_OPERATOR) == ["error invalid-replicas"]


def test_a_patch_may_leave_out_what_a_job_needs():
    patch = manifest(V2, {"mpiReplicaSpecs": {"Worker": {"restartPolicy": "Never"}}})
    assert found(patch, partial=True) == []
    assert found(with_value(patch, (*WORKER, "replicas"), 0), partial=True)


def test_in_a_cluster_a_placeholder_is_just_text():
    assert found(named(with_roles(V2), "${NAME}"), placeholders=False) == ["error invalid-job-name"]


@pytest.mark.parametrize(
    ("job", "claimed"),
    [
        (v1alpha1(gpus=16), PROPOSAL),
        (v1alpha1(replicas=2), V1),
        (proposal(replicas=2), V2),
        (with_roles(V2), A1),
        (with_roles(V1, cleanPodPolicy="All"), A1),
        (with_roles(RELEASED, mpiDistribution="MPICH"), A1),
    ],
)
def test_a_header_on_another_versions_body_is_one_finding_whose_fix_repairs_it(job, claimed):
    wrong = job | {"apiVersion": claimed.api_version}
    with pytest.raises(InvalidJobError) as refusal:
        convert(wrong, V2, EIGHT)
    (finding,) = refusal.value.findings
    assert finding.rule == "header-body-mismatch"
    assert f"write apiVersion: {job['apiVersion']}" in finding.hint
    assert apply_edits(wrong, finding.fix.edits).data == job


def test_a_field_in_its_old_place_is_told_its_new_one():
    (finding,) = validate(with_roles(V2, cleanPodPolicy="Running"), EIGHT).findings
    assert "spec.runPolicy.cleanPodPolicy" in finding.hint


def test_a_total_that_leaves_a_node_half_full_is_never_converted():
    with pytest.raises(InvalidJobError, match="use 8 or 16"):
        convert(v1alpha1(gpus=12), PROPOSAL, EIGHT)


def test_no_job_can_be_read_without_a_launcher():
    with pytest.raises(InvalidJobError, match="no launcher"):
        read_job(without(with_roles(V2), LAUNCHER), Settings())


@pytest.mark.parametrize(
    ("job", "settings", "ignored"),
    [
        (
            v1alpha1(gpus=8, replicas=3, processingUnitsPerNode=2),
            EIGHT,
            "processingUnitsPerNode replicas",
        ),
        (v1alpha1(replicas=3, gpusPerNode=2), EIGHT, "gpusPerNode"),
        (
            v1alpha1(template(resources=limits(cpu=2)), gpus=8, processingResourceType="cpu"),
            EIGHT,
            "cpu",
        ),
        (v1alpha1(template(resources=limits(gpu=8)), gpus=16), EIGHT, ""),
        (
            proposal(
                worker=template(resources=limits(gpu=4)),
                processingUnits=8,
                processingUnitsPerNode=8,
            ),
            EIGHT,
            "processingUnitsPerNode",
        ),
        (
            with_roles(RELEASED, backoffLimit=1, runPolicy={"backoffLimit": 2}),
            EIGHT,
            "backoffLimit",
        ),
        (with_roles(RELEASED, backoffLimit=2, runPolicy={"backoffLimit": 2}), EIGHT, ""),
        (with_roles(RELEASED, restarts=(None, "Never")), EIGHT, "restartPolicy"),
        (
            with_roles(V1, runPolicy={"activeDeadlineSeconds": 60}),
            MPI_OPERATOR,
            "activeDeadlineSeconds",
        ),
        (with_roles(V1, runPolicy={"activeDeadlineSeconds": 60}), EIGHT, ""),
        (with_roles(V1, runPolicy={"backoffLimit": 3}), EIGHT, "backoffLimit"),
        (with_roles(V2, template({"restartPolicy": "Never"})), EIGHT, "restartPolicy"),
        (with_roles(V2, template({"restartPolicy": "OnFailure"})), EIGHT, ""),
    ],
)
def test_what_an_operator_never_acts_on_is_recorded(job, settings, ignored):
    assert [format_path(at[-1:]) for at, _ in load_job(job, settings).ignored] == ignored.split()
