import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from mpikit.linting.served import MOVE_TO_SERVED
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape
from mpikit.operations.configuration import Configuration
from mpikit.operations.fix import fix_file
from mpikit.operations.inputs import Input
from mpikit.operations.lint import lint_file
from tests.cli.migration.samples import V1
from tests.support.command import mpikit
from tests.support.strategies import random_manifest
from tests.support.texts import CLEAN, MISPLACED_FIELD, OLD_VERSION, UNQUOTED_NUMBER, changed, write


def fix(folder, text, *flags):
    outcome = mpikit("lint", "--fix", *flags, cwd=write(folder, {"job.yaml": text}))
    return outcome, (folder / "job.yaml").read_text()


def test_a_safe_fix_is_made_and_the_file_then_passes(tmp_path):
    outcome, text = fix(tmp_path, UNQUOTED_NUMBER)
    assert (outcome.status, text) == (0, CLEAN)
    assert "Fixed 1 finding." in outcome.stdout


def test_an_unsafe_fix_must_be_asked_for(tmp_path):
    outcome, text = fix(tmp_path, MISPLACED_FIELD)
    assert (outcome.status, text) == (1, MISPLACED_FIELD)
    outcome, text = fix(tmp_path, MISPLACED_FIELD, "--unsafe-fixes")
    assert (outcome.status, text) == (0, CLEAN)


def test_one_fix_may_make_way_for_the_next(tmp_path):
    _, text = fix(tmp_path, changed(("kind: MPIJob", "kind: MpiJob"), text=UNQUOTED_NUMBER))
    assert text == CLEAN


def test_a_silenced_finding_is_not_fixed(tmp_path):
    silenced = changed(("pi]", "pi]  # mpikit: ignore[unquoted-value]"), text=UNQUOTED_NUMBER)
    assert fix(tmp_path, silenced)[1] == silenced
    assert fix(tmp_path, UNQUOTED_NUMBER, "--ignore", "unquoted-value")[1] == UNQUOTED_NUMBER


def test_diff_previews_and_writes_nothing(tmp_path, snapshot):
    outcome, text = fix(tmp_path, UNQUOTED_NUMBER, "--diff")
    assert (outcome.status, text) == (1, UNQUOTED_NUMBER)
    assert outcome.stdout == snapshot
    assert fix(tmp_path, CLEAN, "--diff")[0][:2] == (0, "")


def test_diff_does_not_pass_a_file_whose_errors_it_cannot_fix(tmp_path):
    outcome, _ = fix(tmp_path, MISPLACED_FIELD, "--diff")
    assert (outcome.status, outcome.stdout) == (1, "")
    assert "1 finding would remain" in outcome.stderr


def test_every_job_of_a_list_is_fixed(tmp_path):
    def listing(job):
        return json.dumps({"apiVersion": "v1", "kind": "List", "items": [yaml.safe_load(job)] * 2})

    assert fix(tmp_path, listing(UNQUOTED_NUMBER))[1] == listing(CLEAN)


def test_an_old_job_is_repaired_and_then_moved_to_the_served_version(tmp_path, snapshot):
    stray = ("      containers:", "      imagePullPolicy: Always\n      containers:")
    outcome, text = fix(tmp_path, changed(stray, text=OLD_VERSION), "--unsafe-fixes")
    assert text == snapshot
    assert "sshd" in outcome.stderr
    assert fix(tmp_path, text, "--unsafe-fixes")[1] == text


def test_the_report_says_that_an_unserved_version_can_be_fixed(tmp_path):
    outcome = mpikit(
        "lint", "--select", "unserved-version", cwd=write(tmp_path, {"a.yaml": OLD_VERSION})
    )
    assert "--unsafe-fixes repairs 1." in outcome.stdout


def test_a_job_that_cannot_be_moved_says_why(tmp_path):
    job = changed(("  gpusPerNode: 8\n", ""), text=OLD_VERSION)
    outcome, text = fix(tmp_path, job, "--unsafe-fixes")
    assert text == job
    assert "not moved to v2beta1" in outcome.stderr
    assert "--units-per-node" in outcome.stderr


def test_nothing_is_written_outside_the_paths_given(tmp_path):
    write(tmp_path, {"outside.yaml": UNQUOTED_NUMBER, "jobs/other.yaml": CLEAN})
    (tmp_path / "jobs" / "link.yaml").symlink_to("../outside.yaml")
    outcome = mpikit("lint", "--fix", "jobs", cwd=tmp_path)
    assert (tmp_path / "outside.yaml").read_text() == UNQUOTED_NUMBER
    assert outcome.status == 1
    assert "outside the paths given" in outcome.stderr


def test_a_safe_fix_keeps_an_entry_that_a_later_one_overrides(tmp_path):
    twice = ("            command:", "            command: [first]\n            command:")
    _, text = fix(tmp_path, UNQUOTED_NUMBER.replace(*twice, 1))
    assert text == CLEAN.replace(*twice, 1) != CLEAN


def test_a_fix_that_would_bring_a_fault_is_neither_offered_nor_made(tmp_path):
    context = "[mpirun, ./tune]\n            securityContext:\n              fsGroup: 0"
    job = V1.replace("/v1", "/v1alpha2").replace("[mpirun, tune]", context)
    said = mpikit("lint", cwd=write(tmp_path, {"job.yaml": job})).stdout
    assert "but then fsGroup lets the group read" in said
    assert "--unsafe-fixes repairs 1." in said
    outcome, text = fix(tmp_path, job, "--unsafe-fixes")
    assert "# fsGroup: 0" in text
    assert "ssh-key-too-open" not in outcome.stdout
    assert "warning[stray-field]" in outcome.stderr
    assert "warning[ssh-image]" in outcome.stderr


@pytest.mark.parametrize(
    "fault",
    [
        ("name: tune", "name: 1tune"),
        ("      replicas: 4\n", ""),
        ("      replicas: 1\n", "      replicas: 1\n      restartPolicy: ${POLICY}\n"),
        ("image: tune:1", "image: a:1\n            volumeMounts: [{name: a, mountPath: /a}]"),
    ],
)
def test_a_move_that_would_be_refused_is_not_promised(tmp_path, fault):
    job = V1.replace("/v1", "/v1alpha2").replace(*fault)
    said = mpikit("lint", "--select=unserved-version", cwd=write(tmp_path, {"job.yaml": job}))
    assert "repairs" not in said.stdout
    assert "/v1alpha2" in fix(tmp_path, job, "--unsafe-fixes")[1]


@given(st.sampled_from(Shape), st.sampled_from([None, 3, 4]), st.randoms(use_true_random=True))
def test_any_move_that_is_promised_is_not_refused(shape, units, random):
    file = Input("job.yaml", json.dumps(random_manifest(random, shape)).encode()).read()
    configuration = Configuration(Settings(units_per_node=units), served=("v2beta1",))
    if any(each.fix == MOVE_TO_SERVED for each in lint_file(file, configuration).findings):
        remarks = fix_file(file, configuration, unsafe=True).after.remarks
        assert [each.message for each in remarks if "not moved" in each.message] == []


def test_one_finding_can_be_fixed_alone():
    text = f"{UNQUOTED_NUMBER}---\n{UNQUOTED_NUMBER}"
    file = Input("job.yaml", text.encode()).read()
    *_, last = (
        each for each in lint_file(file, Configuration()).findings if each.rule == "unquoted-value"
    )
    edit = fix_file(file, Configuration(), unsafe=True, only=last).edit
    assert edit.text == f"{UNQUOTED_NUMBER}---\n{CLEAN}"


def test_a_safe_fix_does_not_rename_one_of_two_entries_and_drop_the_other(tmp_path):
    job = changed(("  slotsPerWorker:", "  SlotsPerWorker: 1\n  SlotsPerWorker:"))
    outcome, text = fix(tmp_path, job)
    assert (text, "merge the two first" in outcome.stderr) == (job, True)
