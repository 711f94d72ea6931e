import json

import pytest

from tests.support import jobs
from tests.support.command import mpikit
from tests.support.texts import MISPLACED_FIELD, TOO_MANY_RANKS, changed, write

BASELINE = ["--baseline", "baseline.json"]
RELEASED = """\
{"version": 1, "findings": [
  {"file": "jobs/a.yaml", "job": "research/pi", "rule": "ranks-exceed-slots", \
"field": "spec.mpiReplicaSpecs.Launcher.template.spec.containers.command", \
"severity": "error", "count": 1}
]}
"""


@pytest.fixture
def repository(tmp_path):
    return write(tmp_path, {"jobs/a.yaml": TOO_MANY_RANKS, "baseline.json": RELEASED})


def new_findings(folder, *flags):
    report = mpikit("lint", "--format", "json", *(flags or BASELINE), cwd=folder).json
    return [(finding["file"], finding["rule"]) for finding in report["findings"]]


def test_writing_a_baseline_records_todays_findings(repository):
    (repository / "baseline.json").unlink()
    flags = (*BASELINE, "--write-baseline", "--open-mpi-version", "4")
    assert mpikit("lint", *flags, cwd=repository).status == 0
    assert (repository / "baseline.json").read_text() == RELEASED


def test_it_survives_moved_lines_and_list_items(repository):
    moved = "# Two more\n# lines.\n" + changed(("-np", "--tag-output, -np"), text=TOO_MANY_RANKS)
    write(repository, {"jobs/a.yaml": moved})
    outcome = mpikit("lint", *BASELINE, cwd=repository)
    assert outcome.status == 0
    assert "1 known finding" in outcome.stdout


def test_it_holds_from_another_folder(repository):
    assert new_findings(repository / "jobs", "--baseline", "../baseline.json") == []


def test_new_findings_fail(repository):
    write(repository, {"jobs/a.yaml": f"{TOO_MANY_RANKS}---\n{MISPLACED_FIELD}"})
    write(repository, {"jobs/b.yaml": TOO_MANY_RANKS})
    assert new_findings(repository) == [
        ("jobs/a.yaml", "unknown-field"),
        ("jobs/b.yaml", "ranks-exceed-slots"),
    ]


def test_hidden_hints_are_recorded_and_hide_no_later_error(tmp_path):
    unpermitted = changed(("--allow-run-as-root, ", ""))
    write(tmp_path, {"a.yaml": unpermitted})
    mpikit("lint", *BASELINE, "--write-baseline", cwd=tmp_path)
    assert new_findings(tmp_path, *BASELINE, "--hints") == []
    as_root = ("containers:", "securityContext: {runAsUser: 0}\n          containers:")
    write(tmp_path, {"a.yaml": changed(as_root, text=unpermitted)})
    assert new_findings(tmp_path) == [("a.yaml", "root-without-permission")]


def test_a_finding_that_became_milder_is_not_new(repository):
    write(repository, {".mpikit.yaml": "severities: {ranks-exceed-slots: warning}"})
    assert new_findings(repository) == []
    write(repository, {"jobs/a.yaml": f"{TOO_MANY_RANKS}---\n{TOO_MANY_RANKS}"})
    assert new_findings(repository) == [("jobs/a.yaml", "ranks-exceed-slots")] * 2


def test_a_hint_of_the_first_release_stays_known_as_a_warning(tmp_path):
    gpus = {"resources": {"limits": {"nvidia.com/gpu": 4}}}
    write(tmp_path, {"a.json": json.dumps(jobs.job(worker=gpus, slotsPerWorker=2))})
    warning = ("a.json", "gpus-without-ranks")
    assert warning in new_findings(tmp_path, ".")
    mpikit("lint", *BASELINE, "--write-baseline", cwd=tmp_path)
    baseline = json.loads((tmp_path / "baseline.json").read_text())
    baseline["findings"] = [{**entry, "severity": "hint"} for entry in baseline["findings"]]
    write(tmp_path, {"baseline.json": json.dumps(baseline)})
    assert new_findings(tmp_path) == [("a.json", "shm-not-mounted")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_that_windows_saved_is_read_and_replaced(repository, encoding):
    (repository / "baseline.json").write_text(RELEASED, encoding, newline="\r\n")
    assert new_findings(repository) == []
    assert mpikit("lint", *BASELINE, "--write-baseline", cwd=repository).status == 0


def test_one_more_of_a_known_finding_fails(repository):
    write(repository, {"jobs/a.yaml": f"{TOO_MANY_RANKS}---\n{TOO_MANY_RANKS}"})
    assert new_findings(repository) == [("jobs/a.yaml", "ranks-exceed-slots")] * 2


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("<<<<<<< HEAD", "baseline.json:1:1: the baseline is not JSON"),
        ('{"version": 2, "findings": []}', "upgrade mpikit"),
        ("[]", "this is no baseline"),
        ('{"version": 1, "findings": [7]}', "entry 1 does not have"),
    ],
)
def test_a_damaged_baseline_stops_the_run(repository, content, complaint):
    outcome = mpikit("lint", *BASELINE, cwd=write(repository, {"baseline.json": content}))
    assert outcome.status == 2
    assert complaint in outcome.stderr


def test_a_manifest_is_never_replaced_by_a_baseline(repository):
    outcome = mpikit("lint", "--write-baseline", "--baseline", "jobs/a.yaml", cwd=repository)
    assert outcome.status == 2
    assert (repository / "jobs" / "a.yaml").read_text() == TOO_MANY_RANKS


def test_a_missing_baseline_says_how_to_make_one(repository):
    outcome = mpikit("lint", "--baseline", "other.json", cwd=repository)
    assert outcome.status == 2
    assert "--write-baseline" in outcome.stderr
