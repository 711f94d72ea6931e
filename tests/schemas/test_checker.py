import copy

import pytest

from mpikit.model.edit import apply_edits
from mpikit.model.fields import format_path, value_at, with_value, without
from mpikit.model.settings import V1Operator
from mpikit.model.shape import Shape
from mpikit.schemas import check, without_placeholder_blocks
from tests.support.templates import WORKER, features, job_with, template_with

ROLES = WORKER[:2]
POD = (*WORKER, "spec")
MAIN = (*POD, "containers", 0)
LIMITS = (*MAIN, "resources", "limits")
JOB = job_with(template_with())


def changed(path, value, job=JOB):
    return with_value(job, path, value)


def moved(source, target, job=JOB):
    return with_value(without(job, source), target, value_at(job, source))


MISTAKES = {
    "case": changed((*MAIN, "Command"), ["sshd"]),
    "snake case": changed(("spec", "slots_per_worker"), 8),
    "spelling": changed((*MAIN, "volumeMount"), []),
    "spelling of a required field": moved((*POD, "containers"), (*POD, "container")),
    "compose's word": changed((*MAIN, "entrypoint"), ["sshd"]),
    "container's field on the pod": changed((*POD, "imagePullPolicy"), "Always"),
    "pod's field on a container": changed((*MAIN, "nodeSelector"), {"pool": "gpu"}),
    "limits beside resources": changed((*MAIN, "limits"), {"cpu": 1}),
    "cpu beside limits": changed((*MAIN, "resources", "cpu"), 1),
    "container's context on the pod": changed((*POD, "securityContext", "privileged"), True),
    "pod's context on a container": changed((*MAIN, "securityContext", "fsGroup"), 1),
    "containers with no spec": changed(WORKER, template_with()["spec"]),
    "spec with no template": moved(POD, (*ROLES, "Worker", "spec")),
    "labels with no metadata": changed((*WORKER, "labels"), {"a": "b"}),
    "role beside the roles": moved((*ROLES, "Worker"), ("spec", "Worker")),
    "role inside a role": moved((*ROLES, "Worker"), (*ROLES, "Launcher", "Worker")),
    "slots on the role": changed((*ROLES, "Worker", "slotsPerWorker"), 8),
    "two possible places": changed(("spec", "restartPolicy"), "Never"),
    "place is taken": changed((*POD, "image"), "other"),
    "place says the same": changed((*POD, "image"), "example.com/mpi:1"),
    "older level": changed(("spec", "cleanPodPolicy"), "Running"),
    "older name": changed(("spec", "mpiDistribution"), "MPICH"),
    "older sizing": changed(("spec", "gpus"), 16),
    "older replicas": moved((*ROLES, "Worker", "replicas"), ("spec", "replicas")),
    "nothing like it": changed((*MAIN, "colour"), "blue"),
    "nothing like it, in a small mapping": changed((*MAIN, "resources", "colour"), "blue"),
    "server's field in a template": changed((*WORKER, "metadata", "creationTimestamp"), None),
    "directive outside a patch": changed((*POD, "$patch"), "replace"),
    "lower-case role": moved((*ROLES, "Launcher"), (*ROLES, "launcher")),
    "plural role": moved((*ROLES, "Worker"), (*ROLES, "Workers")),
    "another kind's role": moved((*ROLES, "Launcher"), (*ROLES, "Master")),
    "third role": changed((*ROLES, "Evaluator"), {"template": template_with()}),
    "no launcher": without(JOB, (*ROLES, "Launcher")),
    "null containers": changed((*POD, "containers"), None),
    "number as an argument": changed((*MAIN, "args"), ["-np", 16]),
    "boolean as a label": changed((*WORKER, "metadata", "labels"), {"spot": True}),
    "quoted number": changed(("spec", "slotsPerWorker"), "8"),
    "quoted boolean": changed((*POD, "hostNetwork"), "true"),
    "quoted mode": changed((*POD, "volumes"), [{"name": "a", "secret": {"defaultMode": "0600"}}]),
    "fraction of a worker": changed((*ROLES, "Worker", "replicas"), 1.5),
    "too large": changed(("spec", "slotsPerWorker"), 2**31),
    "command line": changed((*MAIN, "command"), "sshd -De"),
    "line of shell": changed((*MAIN, "command"), "cd /app && ./run"),
    "command line with a placeholder": changed((*MAIN, "command"), "mpirun -np ${RANKS} app"),
    "one-word command": changed((*MAIN, "command"), "sshd"),
    "colon in an argument": changed((*MAIN, "args"), [{"echo rank": "0"}]),
    "null argument": changed((*MAIN, "args"), [None]),
    "env as a mapping": changed((*MAIN, "env"), {"A": "1"}),
    "missing dash": changed((*POD, "containers"), value_at(JOB, MAIN)),
    "stray dash": changed((*POD, "nodeSelector"), [{"pool": "gpu"}]),
    "no space after a colon": changed(LIMITS, "nvidia.com/gpu:8"),
    "bare secret name": changed((*POD, "imagePullSecrets"), ["registry"]),
    "enum case": changed(("spec", "mpiImplementation"), "openmpi"),
    "older enum word": changed(("spec", "mpiImplementation"), "IntelMPI"),
    "enum word of another version": changed((*ROLES, "Worker", "restartPolicy"), "ExitCode"),
    "word that nothing refuses": changed(("spec", "launcherCreationPolicy"), "WaitForWorkerReady"),
    "gigabytes": changed((*LIMITS, "memory"), "8GB"),
    "space before a unit": changed((*LIMITS, "memory"), "8 Gi"),
    "no number": changed((*LIMITS, "memory"), "lots"),
    "unquoted fraction": changed((*LIMITS, "cpu"), 0.5),
    "time": changed(("status", "startTime"), "noon"),
}


def test_each_mistake_gives_one_finding(snapshot):
    lines = []
    for name, manifest in MISTAKES.items():
        [finding] = check(manifest, Shape.V2BETA1).findings
        fix = "no fix" if finding.fix is None else "safe" if finding.fix.safe else "unsafe"
        lines.append(f"{name} ({format_path(finding.path[-3:])}, {fix})\n  {finding}")
    assert "\n".join(lines) == snapshot


@pytest.mark.parametrize("name", MISTAKES)
def test_a_fix_leaves_a_valid_job_and_the_input_alone(name):
    manifest = copy.deepcopy(MISTAKES[name])
    [finding] = check(manifest, Shape.V2BETA1).findings
    assert manifest == MISTAKES[name]
    if finding.fix:
        assert check(apply_edits(manifest, finding.fix.edits).data, Shape.V2BETA1).findings == []


def test_a_valid_job_is_its_own_sound_part():
    manifest = job_with(template_with(*features()))
    checked = check(manifest, Shape.V2BETA1)
    assert checked == ([], manifest, ())
    assert checked.sound is manifest


def test_all_mistakes_are_found_in_one_run():
    manifest = changed(("spec", "slotsPerWorker"), "8", MISTAKES["gigabytes"])
    rules = [finding.rule for finding in check(manifest, Shape.V2BETA1).findings]
    assert rules == ["invalid-quantity", "wrong-type"]


def test_a_stray_field_puts_its_likely_place_in_doubt():
    checked = check(MISTAKES["limits beside resources"], Shape.V2BETA1)
    assert checked.sound == JOB
    assert set(checked.doubtful) == {(*MAIN, "limits"), LIMITS}


def test_a_faulty_item_keeps_the_indexes_of_the_others():
    checked = check(changed((*MAIN, "env"), ["A=1", {"name": "B"}]), Shape.V2BETA1)
    assert value_at(checked.sound, (*MAIN, "env")) == [{}, {"name": "B"}]


def test_a_null_is_absent():
    manifest = changed((*MAIN, "command"), None, changed(LIMITS, {"cpu": None}))
    assert check(manifest, Shape.V2BETA1) == ([], changed(LIMITS, {}), ())


def test_a_whole_float_becomes_an_integer():
    sound = check(changed(("spec", "slotsPerWorker"), 8.0), Shape.V2BETA1).sound
    assert repr(sound["spec"]["slotsPerWorker"]) == "8"


def test_a_word_that_nothing_refuses_stays():
    manifest = MISTAKES["word that nothing refuses"]
    assert check(manifest, Shape.V2BETA1).sound is manifest


def test_a_loose_crd_takes_what_a_pod_takes():
    manifest = changed((*LIMITS, "cpu"), 0.5, MISTAKES["server's field in a template"])
    v1 = changed(("apiVersion",), "kubeflow.org/v1", manifest)
    assert len(check(v1, Shape.V1).findings) == 2
    assert check(v1, Shape.V1, v1_operator=V1Operator.MPI_OPERATOR).findings == []


def test_the_proposal_renames_gpus():
    spec = {"gpus": 16, "launcherSpec": template_with(), "workerSpec": template_with()}
    manifest = {**JOB, "apiVersion": "kubeflow.org/v1alpha2", "spec": spec}
    [finding] = check(manifest, Shape.V1ALPHA2).findings
    assert finding.message == "spec.gpus is a field of v1alpha1, not of v1alpha2"
    assert finding.hint == "did you mean processingUnits?"


def test_a_patch_may_omit_delete_and_direct():
    pod = {
        "$setElementOrder/containers": [{"name": "main"}],
        "containers": [{"$patch": "replace"}, {"image": "other", "env": None}],
        "nodeSelector": {"$patch": "delete"},
    }
    patch = {**JOB, "spec": with_value({}, POD[1:], pod)}
    assert check(patch, Shape.V2BETA1, partial=True).findings == []
    misspelt = changed((*POD, "hostNetwrok"), True, patch)
    assert [f.rule for f in check(misspelt, Shape.V2BETA1, True).findings] == ["unknown-field"]


@pytest.mark.parametrize(
    "path",
    [("spec", "slotsPerWorker"), ("spec", "mpiImplementation"), (*LIMITS, "cpu"), LIMITS, MAIN],
)
def test_a_placeholder_stays_unless_it_is_just_text(path):
    manifest = changed(path, "${VALUE}")
    assert check(manifest, Shape.V2BETA1) == ([], manifest, ())
    assert [f.path for f in check(manifest, Shape.V2BETA1, placeholders=False).findings] == [path]


def test_a_placeholder_key_may_be_the_missing_field():
    assert check(moved((*MAIN, "name"), (*MAIN, "${KEY}")), Shape.V2BETA1).findings == []


def test_placeholders_for_whole_blocks_can_be_taken_out():
    scalar = changed(("spec", "slotsPerWorker"), "${SLOTS}")
    manifest = changed((*MAIN, "env"), "${ENV}", changed((*POD, "volumes"), ["${VOLUME}"], scalar))
    expected = changed((*POD, "volumes"), [{}], scalar)
    assert without_placeholder_blocks(manifest, Shape.V2BETA1) == expected


@pytest.mark.parametrize("path", [("spec",), WORKER, POD], ids=format_path)
def test_a_key_that_is_written_twice_over_is_one_mistake(path):
    [finding] = check(changed(path, {path[-1]: value_at(JOB, path)}), Shape.V2BETA1).findings
    assert finding.hint == f"{path[-1]} stands inside itself; move its fields up a level"
