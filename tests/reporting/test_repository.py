import json

import pytest

from mpikit.model.report import Report
from mpikit.reporting import format_report
from tests.reporting.samples import finding


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "checkout"
    (root / "jobs").mkdir(parents=True)
    (root / ".git").mkdir()
    (root / "jobs" / "job.yaml").touch()
    (root / "link.yaml").symlink_to("jobs/job.yaml")
    return root


def issues(*findings):
    return json.loads(format_report("gitlab", Report(findings)))


def test_a_file_has_one_name_and_one_fingerprint_however_it_is_reached(checkout, monkeypatch):
    monkeypatch.chdir(checkout / "jobs")
    names = ["job.yaml", "./job.yaml", "../link.yaml", str(checkout / "jobs" / "job.yaml")]
    seen = [issue for name in names for issue in issues(finding(name))]
    monkeypatch.chdir(checkout)
    assert seen == issues(finding("jobs/job.yaml")) * len(names)
    assert seen[0]["location"]["path"] == "jobs/job.yaml"


def test_without_git_the_root_is_the_one_that_ci_names(checkout, monkeypatch):
    (checkout / ".git").rmdir()
    monkeypatch.setenv("GITHUB_WORKSPACE", str(checkout))
    monkeypatch.chdir(checkout / "jobs")
    assert issues(finding("job.yaml"))[0]["location"]["path"] == "jobs/job.yaml"


def test_a_file_outside_the_repository_has_an_absolute_uri(checkout, monkeypatch):
    outside = checkout.parent / "other.yaml"
    outside.touch()
    monkeypatch.chdir(checkout)
    assert f'"uri": "{outside.as_uri()}"' in format_report(
        "sarif", Report([finding("../other.yaml")])
    )


def test_fingerprints_survive_moved_lines_and_tell_twins_apart():
    before = issues(finding(), finding())
    after = issues(finding(span=(70, 3, 70, 17)), finding(span=(90, 3, 90, 17), message="reworded"))
    assert [each["fingerprint"] for each in before] == [each["fingerprint"] for each in after]
    assert before[0]["fingerprint"] != before[1]["fingerprint"]
