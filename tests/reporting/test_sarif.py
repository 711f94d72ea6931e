import json
from urllib.parse import unquote

from sarif_pydantic import Sarif

from mpikit.model.finding import Severity
from mpikit.model.manual import Manual
from mpikit.model.report import Report
from mpikit.reporting import format_report
from tests.reporting.samples import AWKWARD_TEXT, ORDINARY, finding, report_full_of


def read_back(report):
    [run] = Sarif.model_validate_json(format_report("sarif", report)).runs
    return run


def test_an_independent_library_reads_every_finding():
    run = read_back(ORDINARY)
    read = []
    for result in run.results:
        place = result.locations[0].physical_location
        region = place.region
        span = (region.start_line, region.start_column, region.end_line, region.end_column)
        read.append(
            (run.tool.driver.rules[result.rule_index].id, place.artifact_location.uri, span)
        )
    assert read == [(each.rule, *each.location[:2]) for each in ORDINARY.findings]
    assert [result.level for result in run.results] == ["error", "warning", "error", "note"]


def test_descriptions_are_never_empty_nor_too_long():
    wordy = Manual("unknown-field", Severity.ERROR, "s" * 2000 + "\n\n" + "e" * 2000)
    report = Report([finding(), finding(rule="from-a-policy")], rules={wordy.name: wordy})
    for rule in read_back(report).tool.driver.rules:
        assert 0 < len(rule.short_description.text) <= 1024
        assert 0 < len(rule.full_description.text) <= 1024


def test_an_awkward_file_name_is_a_valid_uri():
    [result] = read_back(report_full_of(AWKWARD_TEXT)).results
    uri = result.locations[0].physical_location.artifact_location.uri
    assert not set(uri) & set(' ":<>[]{}\n')
    assert unquote(uri) == AWKWARD_TEXT


def test_a_message_holds_no_link_and_no_placeholder():
    report = Report([finding(message="[a](b) {0}", hint="", job=""), finding(message="args[0]")])
    linked, indexed = (result.message.text for result in read_back(report).results)
    assert linked == r"\[a\](b) {{0}}"
    assert indexed.startswith("args[0]")


def test_of_more_findings_than_github_takes_the_worst_stay_and_a_notice_says_so():
    hints = [finding(severity=Severity.HINT)] * 25_000
    report = Report([*hints, finding("z.yaml", severity=Severity.WARNING), finding("zz.yaml")])

    [run] = json.loads(format_report("sarif", report))["runs"]

    assert [result["level"] for result in run["results"]] == ["note"] * 24_998 + [
        "warning",
        "error",
    ]
    [notice] = run["invocations"][0]["toolExecutionNotifications"]
    assert "the worst 25,000 of 25,002 findings" in notice["message"]["text"]
