"""JUnit XML: a suite for each file and a case for each job, passing ones included."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mpikit.model.finding import Finding, Skipped
from mpikit.model.report import CheckedJob, Report
from mpikit.model.wording import file_and_line
from mpikit.reporting.escaping import printable
from mpikit.reporting.text import format_finding

_COUNTERS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class _Case(NamedTuple):
    job: CheckedJob
    findings: list[Finding]


def format_report(report: Report) -> str:
    cases: dict[str, list[Element]] = defaultdict(list)
    for case in _cases(report):
        cases[case.job.file].append(_checked(case, report))
    for skipped in report.skipped:
        cases[skipped.file].append(_skipped(skipped, report.fails_on(skipped)))

    root = Element("testsuites", name="mpikit")
    for file in sorted(cases):
        suite = SubElement(root, "testsuite", name=printable(file))
        suite.extend(cases[file])
        _count(suite)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _cases(report: Report) -> Iterator[_Case]:
    """Give each finding to its job. One outside any job, such as broken YAML, gets its own case."""
    namesakes: dict[tuple[str, str], list[_Case]] = defaultdict(list)
    for job in report.jobs:
        namesakes[job.file, job.name].append(_Case(job, []))
    for finding in report.findings:
        assert finding.location, "a report holds located findings"
        file, line = finding.location.file, finding.location.span.line
        cases = namesakes[file, finding.job]
        if not cases:
            cases.append(_Case(CheckedJob(file, finding.job), []))
        owner = next((case for case in reversed(cases) if case.job.line <= line), cases[0])
        owner.findings.append(finding)

    for cases in namesakes.values():
        yield cases[0]
        # CI servers keep one result for each name.
        for number, (job, findings) in enumerate(cases[1:], start=2):
            yield _Case(job._replace(name=f"{job.name or job.file} ({number})"), findings)


def _checked(case: _Case, report: Report) -> Element:
    element = _testcase(case.job.file, case.job.name or case.job.file)
    failing = [each for each in case.findings if each.severity.at_least(report.fail_on)]
    if failing:
        more = f" (and {len(failing) - 1} more)" if len(failing) > 1 else ""
        message, rule = printable(failing[0].message) + more, printable(failing[0].rule)
        SubElement(element, "failure", message=message, type=rule).text = _listed(failing)

    notes = [f"Checked in part: {printable(case.job.partly)}"] if case.job.partly else []
    if passing := [each for each in case.findings if not each.severity.at_least(report.fail_on)]:
        notes.append(_listed(passing))
    if notes:
        SubElement(element, "system-out").text = "\n\n".join(notes)
    return element


def _skipped(skipped: Skipped, fails: bool) -> Element:
    file, reason, line = skipped
    element = _testcase(file, file_and_line(file, line))
    if fails:
        SubElement(element, "failure", message=printable(reason), type="skipped")
    else:
        SubElement(element, "skipped", message=printable(reason))
    return element


def _testcase(file: str, name: str) -> Element:
    file = printable(file)
    return Element("testcase", name=printable(name), classname=file, file=file, time="0")


def _listed(findings: Sequence[Finding]) -> str:
    return "\n\n".join(format_finding(finding, name_job=False) for finding in findings)


def _count(element: Element) -> None:
    for attribute, tag in {"tests": "testcase", **_COUNTERS}.items():
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    element.set("time", "0")
