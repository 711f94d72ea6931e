import pytest
from junitparser import JUnitXml

from mpikit.model.finding import Severity, Skipped
from mpikit.model.report import CheckedJob, Report
from mpikit.reporting import format_report
from mpikit.reporting.escaping import printable
from tests.reporting.samples import AWKWARD_TEXT, ORDINARY, finding, report_full_of


def read_back(report):
    return JUnitXml.fromstring(format_report("junit", report).encode())


def outcomes(report):
    return [
        (suite.name, case.name, [type(result).__name__ for result in case.result])
        for suite in read_back(report)
        for case in suite
    ]


def test_a_suite_for_each_file_and_a_case_for_each_job():
    assert outcomes(ORDINARY) == [
        ("broken.yaml", "broken.yaml", ["Failure"]),
        ("chart/templates/a.yaml", "chart/templates/a.yaml", ["Skipped"]),
        ("chart/templates/b.yaml", "chart/templates/b.yaml:12", ["Skipped"]),
        ("job.yaml", "train", ["Failure"]),
        ("sweep.yaml", "research/small", []),
        ("sweep.yaml", "research/large", []),
    ]


def test_the_totals_are_those_that_the_library_counts():
    document = read_back(ORDINARY)
    stated = (document.tests, document.failures, document.errors, document.skipped)
    document.update_statistics()
    assert stated == (document.tests, document.failures, document.errors, document.skipped)


@pytest.mark.parametrize("severity", Severity)
@pytest.mark.parametrize("fail_on", Severity)
@pytest.mark.parametrize("fail_on_skipped", [False, True])
def test_it_fails_when_the_run_does(severity, fail_on, fail_on_skipped):
    report = Report(
        [finding(severity=severity)],
        [Skipped("template.yaml", "a template")],
        [CheckedJob("job.yaml", "train")],
        fail_on=fail_on,
        fail_on_skipped=fail_on_skipped,
    )
    assert bool(read_back(report).failures) == report.failed


def test_jobs_of_one_name_are_told_apart():
    jobs = [CheckedJob("job.yaml", "train", line=line) for line in (1, 5, 20)]
    assert [outcome[1:] for outcome in outcomes(Report([finding()], jobs=jobs))] == [
        ("train", []),
        ("train (2)", ["Failure"]),
        ("train (3)", []),
    ]


def test_awkward_names_stay_text():
    name = printable(AWKWARD_TEXT)
    assert outcomes(report_full_of(AWKWARD_TEXT)) == [
        (name, name, ["Failure"]),
        (name, name, ["Skipped"]),
    ]
