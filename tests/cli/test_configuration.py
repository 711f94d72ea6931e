import shutil

import pytest

from tests.support.command import mpikit
from tests.support.texts import CLEAN, OLD_VERSION, TOO_MANY_RANKS, changed, write

PATCH = "apiVersion: kubeflow.org/v2beta1\nkind: MPIJob\nmetadata: {name: pi}\nspec: {}\n"
NO_NODE_SIZE = changed(("  gpusPerNode: 8\n", ""), text=OLD_VERSION)


def lint(root, configuration, job, *flags):
    """Lint from below the configuration, where its paths and the command's start apart."""
    write(root, {".mpikit.yaml": configuration, "teams/a/job.yaml": job})
    return mpikit("lint", *flags, "a/job.yaml", cwd=root / "teams")


@pytest.mark.parametrize(
    ("configuration", "job", "status"),
    [
        ("exclude: [teams/a/]", TOO_MANY_RANKS, 0),
        ("ignore: [ranks-exceed-slots]", TOO_MANY_RANKS, 0),
        ("select: [unknown-field]", TOO_MANY_RANKS, 0),
        ("severities: {ranks-exceed-slots: warning}", TOO_MANY_RANKS, 0),
        ("ignoreByPath: [{paths: [/teams/a], rules: [ranks-exceed-slots]}]", TOO_MANY_RANKS, 0),
        ("partial: ['**/a/*.yaml']", PATCH, 0),
        ("failOn: warning", OLD_VERSION, 1),
        ("{served: [v1], failOn: warning}", CLEAN, 1),
        ("unitsPerNode: 6", NO_NODE_SIZE, 1),
        ("policy: policy.yaml", CLEAN, 1),
        ("schemas: [own.json]", CLEAN, 1),
        ("failOnSkipped: true", changed(("v2beta1", "${VERSION}")), 1),
    ],
)
def test_each_key_turns_the_verdict(tmp_path, configuration, job, status):
    write(tmp_path, {"policy.yaml": "{version: 1, max: {cpu: 1}}", "own.json": '{"not": {}}'})
    assert lint(tmp_path, "", job).status == 1 - status
    assert lint(tmp_path, configuration, job).status == status


def test_patterns_leave_other_files_alone(tmp_path):
    configuration = "ignoreByPath: [{paths: [/a], rules: [ranks-exceed-slots]}]\nexclude: [b]"
    assert lint(tmp_path, configuration, TOO_MANY_RANKS).status == 1


def test_flags_beat_the_configuration(tmp_path):
    assert lint(tmp_path, "unitsPerNode: 6", NO_NODE_SIZE, "--units-per-node", 8).status == 0
    assert lint(tmp_path, "failOn: warning", OLD_VERSION, "--fail-on", "error").status == 0
    select = ["--select", "ranks-exceed-slots"]
    assert lint(tmp_path, "ignore: [ranks-exceed-slots]", TOO_MANY_RANKS, *select).status == 1


def test_each_mistake_is_reported_with_its_line(tmp_path, snapshot):
    configuration = "exlude: [a]\nignore: [unknown-feild]\nseverities: {nope: hint}\nfailOn: all\n"
    outcome = lint(tmp_path, configuration, CLEAN)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert outcome.stderr == snapshot


def test_a_severity_of_off_is_pointed_to_ignore(tmp_path):
    write(tmp_path, {".mpikit.yaml": "severities: {shm-not-mounted: off}"})
    assert "list it under `ignore`" in mpikit("lint", cwd=tmp_path).stderr


@pytest.mark.skipif(not shutil.which("helm"), reason="helm is not on PATH")
@pytest.mark.parametrize(
    ("configuration", "status"),
    [
        ("", 1),
        ("exclude: [chart/templates/]", 0),
        ("ignoreByPath: [{paths: [job.yaml], rules: [ranks-exceed-slots]}]", 0),
    ],
)
def test_patterns_apply_to_the_template_behind_a_rendered_job(tmp_path, configuration, status):
    files = {
        ".mpikit.yaml": configuration,
        "chart/Chart.yaml": "{apiVersion: v2, name: pi, version: 1.0.0}",
        "chart/templates/job.yaml": TOO_MANY_RANKS,
    }
    assert mpikit("lint", "--render", cwd=write(tmp_path, files)).status == status
