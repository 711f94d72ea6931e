import json

import pytest
import yaml

from tests.support.command import mpikit
from tests.support.shared import ROOT
from tests.support.texts import CLEAN, MISPLACED_FIELD, OLD_VERSION, TOO_MANY_RANKS, changed, write

TEMPLATE = changed(("replicas: 2", "replicas: {{ .Values.workers }}"))


def rules(*arguments, **where):
    findings = mpikit("lint", "--format", "json", *arguments, **where).json["findings"]
    return [finding["rule"] for finding in findings]


def test_every_problem_is_reported_in_one_run(snapshot):
    outcome = mpikit("lint", "faulty.yaml", "jobs", cwd=ROOT / "examples")
    assert (outcome.status, outcome.stderr) == (1, "")
    assert outcome.stdout == snapshot


def test_the_json_report_keeps_its_contract():
    report = mpikit("lint", "--format", "json", "-", stdin=MISPLACED_FIELD).json
    (finding,) = report["findings"]
    expected = {"rule": "unknown-field", "severity": "error", "path": ["spec", "cleanPodPolicy"]}
    place = {"file": "<stdin>", "line": 9, "column": 3, "endLine": 9, "endColumn": 17}
    assert finding.items() >= (expected | place).items()
    totals = {"files": 1, "jobs": 1, "errors": 1, "warnings": 0, "hints": 0}
    assert report["summary"].items() >= totals.items()
    assert (report["version"], report["skipped"]) == (1, [])


@pytest.mark.parametrize(
    ("text", "flags", "status"),
    [
        (CLEAN, [], 0),
        (TOO_MANY_RANKS, [], 1),
        (TOO_MANY_RANKS, ["--ignore", "ranks-exceed-slots"], 0),
        (TOO_MANY_RANKS, ["--select", "unknown-field"], 0),
        (OLD_VERSION, [], 0),
        (OLD_VERSION, ["--fail-on", "warning"], 1),
        (TEMPLATE, [], 0),
        (TEMPLATE, ["--fail-on-skipped"], 0),
        (changed(("v2beta1", "${VERSION}")), ["--fail-on-skipped"], 1),
        ("kind: MPIJob\nspec: [", ["--select", "unknown-field"], 1),
        (CLEAN, ["--ignore", "no-such-rule"], 2),
        (CLEAN, ["--policy", "missing.yaml"], 2),
        (CLEAN, ["--policy", ""], 2),
        (CLEAN, ["--served", "v3"], 2),
        (CLEAN, ["--units-per-node", "0"], 2),
        (CLEAN, ["--write-baseline"], 2),
        (CLEAN, ["--fix"], 2),
        (CLEAN, ["missing.yaml"], 2),
    ],
)
def test_exit_status(text, flags, status, tmp_path):
    outcome = mpikit("lint", "-", *flags, stdin=text, cwd=tmp_path)
    assert outcome.status == status
    assert bool(outcome.stderr) == (status == 2)


def test_a_broken_file_does_not_hide_the_others(tmp_path):
    write(tmp_path, {"a.yaml": CLEAN + "  b: [\n", "b.yaml": TOO_MANY_RANKS})
    findings = mpikit("lint", "--format", "json", cwd=tmp_path).json["findings"]
    assert [(each["file"], each["severity"]) for each in findings] == [
        ("a.yaml", "error"),
        ("b.yaml", "error"),
    ]


def test_served_says_which_versions_draw_a_warning():
    assert "unserved-version" not in rules("--served", "v1alpha1,v1", "-", stdin=OLD_VERSION)
    assert rules("--served", "kubeflow.org/v1", "-", stdin=CLEAN) == ["unserved-version"]


def test_a_misspelt_field_gives_one_finding_and_no_cascade():
    assert rules("-", stdin=changed(("slotsPerWorker", "slotsPerWroker"))) == ["unknown-field"]


def test_a_placeholder_silences_only_what_rests_on_it():
    unfinished = changed(("replicas: 2", "replicas: ${WORKERS}"), text=TOO_MANY_RANKS)
    assert rules("-", stdin=unfinished) == []
    assert "only in part" in mpikit("lint", "-", stdin=unfinished).stdout
    no_tag = changed(("pi:1.4", "pi:${TAG}"), text=TOO_MANY_RANKS)
    assert rules("-", stdin=no_tag) == ["ranks-exceed-slots"]


def test_a_variable_for_the_shell_is_no_gap_in_the_check():
    outcome = mpikit("lint", "-", stdin=changed(("/opt/pi]", '"$(HOME)/pi"]')))
    assert "in part" not in outcome.stdout


def test_an_unknown_node_size_names_the_flag():
    job = changed(("  gpusPerNode: 8\n", ""), text=OLD_VERSION)
    assert "--units-per-node" in mpikit("lint", "-", stdin=job).stdout
    assert "in part" not in mpikit("lint", "--units-per-node", 8, "-", stdin=job).stdout
    assert "units-not-divisible" in rules("--units-per-node", 6, "-", stdin=job)


def test_hints_are_shown_on_request():
    job = changed(("pi:1.4", "pi:${TAG}"))
    assert rules("-", stdin=job) == []
    for request in (["--hints"], ["--fail-on", "hint"], ["--select", "unknown-value"]):
        assert "unknown-value" in rules(*request, "-", stdin=job)


def test_several_reports_in_one_run(tmp_path):
    flags = ["--output", "json=reports/lint.json", "--output", "sarif=lint.sarif"]
    outcome = mpikit("lint", *flags, "-", stdin=TOO_MANY_RANKS, cwd=tmp_path)
    assert "error[ranks-exceed-slots]" in outcome.stdout
    assert json.loads((tmp_path / "reports/lint.json").read_text())["summary"]["errors"] == 1
    assert len(json.loads((tmp_path / "lint.sarif").read_text())["runs"][0]["results"]) == 1


def test_an_organisations_own_schema_joins_the_checks(tmp_path):
    write(tmp_path, {"own.yaml": "properties:\n  metadata: {required: [labels]}\n"})
    assert rules("--schema", "own.yaml", "-", stdin=CLEAN, cwd=tmp_path) == ["schema-violation"]


@pytest.mark.parametrize("outputs", [["sarif=job.yaml"], ["json=job.json"], ["json=a", "sarif=a"]])
def test_a_report_replaces_neither_a_manifest_nor_another_report(outputs, tmp_path):
    files = {"job.yaml": CLEAN, "job.json": json.dumps(yaml.safe_load(CLEAN))}
    outcome = mpikit("lint", *(f"--output={each}" for each in outputs), cwd=write(tmp_path, files))
    assert outcome.status == 2
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == files


def test_the_name_of_a_patch_is_not_judged(tmp_path):
    patch = changed(("name: pi", "name: NOT_IMPORTANT"))
    assert rules(cwd=write(tmp_path, {"job.yaml": patch})) == ["invalid-job-name"]
    assert rules(cwd=write(tmp_path, {".mpikit.yaml": "partial: [job.yaml]"})) == []
