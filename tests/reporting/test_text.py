import re

import pytest

from mpikit.model.finding import Finding, Severity, Skipped
from mpikit.model.report import CheckedJob, Report
from mpikit.reporting import format_report
from mpikit.reporting.text import format_finding
from tests.reporting.samples import ORDINARY, finding, report_full_of

TRAIN = CheckedJob("job.yaml", "train")


def marked(line, word):
    """Return the source line and the carets that are shown for a finding at `word`."""
    column = line.index(word) + 1
    shown = format_finding(finding(span=(7, column, 7, column + len(word)), line=line))
    return [row.partition(" | ")[2] for row in shown.split("\n")[1:3]]


@pytest.mark.parametrize(
    ("line", "shown", "cells"),
    [
        ("a: bad", "a: bad", 3),
        ("a:\tbad", "a:    bad", 6),
        ("訓練: bad", "訓練: bad", 6),
        ("e\u0301: bad", "e\u0301: bad", 3),
        ("\x1b[2J: bad", r"\x1b[2J: bad", 9),
        ("a: bad\r", "a: bad", 3),
    ],
)
def test_carets_stand_under_the_fault(line, shown, cells):
    assert marked(line, "bad") == [shown, " " * cells + "^^^"]


@pytest.mark.parametrize("before", [0, 2, 60, 107, 108, 111, 5000])
@pytest.mark.parametrize("after", [0, 1, 60, 5000])
def test_a_long_line_is_cut_around_the_fault(before, after):
    line, carets = marked("x" * before + "bad" + "y" * after, "bad")
    assert len(line) <= 120
    assert carets == " " * line.index("bad") + "^^^"
    assert line.startswith("...") == (line.count("x") < before)
    assert line.endswith("...") == (line.count("y") < after)


def test_carets_end_with_a_line_that_is_cut():
    line, carets = marked("a: " + "b" * 500, "b" * 500)
    assert len(carets) == len(line.removesuffix("..."))


def test_a_fault_past_the_end_of_the_line_has_one_caret():
    shown = format_finding(finding(span=(7, 9, 7, 9), line="a: ["))
    assert shown.split("\n")[1:3] == ["   7 | a: [", "     |     ^"]


def test_a_finding_without_a_location():
    assert format_finding(Finding("a-rule", Severity.WARNING, "odd")) == "warning[a-rule] odd"


@pytest.mark.parametrize(
    ("file", "jobs", "named"),
    [("job.yaml", 1, False), ("job.yaml", 2, True), ("<stdin>", 1, True)],
)
def test_the_job_is_named_where_the_file_does_not_tell(file, jobs, named):
    report = Report([finding(file)], jobs=[CheckedJob(file, "train")] * jobs, files=1)
    assert ("= job: train" in format_report("text", report)) == named


@pytest.mark.parametrize(
    ("report", "summary"),
    [
        (Report(jobs=[TRAIN]), "Checked 1 job in 1 file: no problems."),
        (Report(skipped=[Skipped("a", "why")]), "Checked no job in 1 file, skipped 1."),
        (
            Report(jobs=[TRAIN], skipped=[Skipped("a", "why")]),
            "Checked 1 job in 1 file, skipped 1: no problems in what was checked.",
        ),
        (
            Report(jobs=[TRAIN._replace(partly="a patch")]),
            "Checked 1 job (1 only in part) in 1 file: no problems in what was checked.",
        ),
        (
            Report(jobs=[TRAIN], baselined=1, hidden_hints=2),
            "Checked 1 job in 1 file: no new problems.\n"
            "The baseline holds 1 known finding.\n"
            "--hints shows 2 hints.",
        ),
    ],
)
def test_the_summary_claims_no_more_than_was_checked(report, summary):
    assert format_report("text", report._replace(files=1)).split("\n\n")[-1] == summary + "\n"


def test_a_file_with_several_skipped_jobs_is_listed_once():
    report = Report(skipped=[Skipped("a.yaml", "why", line) for line in (3, 40)], files=1)
    assert format_report("text", report).startswith("Skipped: why\n  a.yaml:3, 40\n\n")


def test_colour_adds_nothing_else():
    colored = format_report("text", ORDINARY, color=True)
    assert "\x1b[1;31merror[unknown-field]\x1b[0m" in colored
    assert re.sub(r"\x1b\[[\d;]+m", "", colored) == format_report("text", ORDINARY)


def test_no_line_reads_as_a_workflow_command():
    lines = format_report("text", report_full_of("::error::a\n::error::b")).split("\n")
    assert [line for line in lines if line.lstrip().startswith("::")] == []


@pytest.mark.parametrize("mark", ["##[", "##vso["])
def test_no_name_reads_as_a_log_command(mark):
    text = format_report("text", report_full_of(f"a {mark}error]b"))
    assert "error]b" in text
    assert mark not in text
