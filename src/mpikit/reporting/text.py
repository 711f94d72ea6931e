"""The report for people: each finding with its source line, then what was left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from mpikit.model.finding import Finding, Location, Severity
from mpikit.model.report import Report
from mpikit.operations.inputs import STDIN
from mpikit.reporting.colors import SEVERITY_INKS, Ink, paint
from mpikit.reporting.escaping import printable
from mpikit.reporting.snippet import snippet
from mpikit.reporting.summary import remarks, verdict


def format_report(report: Report, color: bool = False) -> str:
    jobs_by_file = Counter(job.file for job in report.jobs)

    def needs_job_name(finding: Finding) -> bool:
        file = finding.location.file if finding.location else STDIN
        return file == STDIN or jobs_by_file[file] != 1

    paragraphs = [
        *(format_finding(each, color, name_job=needs_job_name(each)) for each in report.findings),
        *_grouped("Checked in part", _partly_checked(report), color),
        *_grouped("Skipped", _skipped(report), color),
        _summary(report, color),
    ]
    return inert("\n\n".join(paragraphs)) + "\n"


def format_finding(finding: Finding, color: bool = False, *, name_job: bool = True) -> str:
    """Return a finding's lines, without a final line break."""
    location, ink = finding.location, SEVERITY_INKS[finding.severity]
    label = paint(f"{finding.severity}[{printable(finding.rule)}]", ink, color)
    place = paint(f"{_at_line_start(str(location))}:", Ink.BOLD, color) + " " if location else ""
    lines = [f"{place}{label} {printable(finding.message)}"]

    margin = " " * max(len(str(location.span.line)) + 1 if location else 0, 4)
    if location and location.source_line.strip():
        lines += _source_lines(location, margin, ink, color)
    bullet = paint(f"{margin} =", Ink.FAINT, color)
    lines += (f"{bullet} {name}: {printable(note)}" for name, note in _notes(finding, name_job))
    return inert("\n".join(lines))


def _source_lines(location: Location, margin: str, ink: Ink, color: bool) -> list[str]:
    line, indent, carets = snippet(location)
    number = str(location.span.line).rjust(len(margin))
    numbered, blank = (paint(f"{left} |", Ink.FAINT, color) for left in (number, margin))
    return [f"{numbered} {line}", f"{blank} {' ' * indent}{paint('^' * carets, ink, color)}"]


def _notes(finding: Finding, name_job: bool) -> Iterator[tuple[str, str]]:
    if name_job and finding.job:
        yield "job", finding.job
    if finding.hint:
        yield "help", finding.hint
    if finding.fix and finding.fix.safe:
        yield "fix", "mpikit lint --fix"
    elif finding.fix:
        yield "fix", "mpikit lint --fix --unsafe-fixes, then review the change"


def _partly_checked(report: Report) -> Iterator[tuple[str, str]]:
    for job in report.jobs:
        if job.partly:
            yield job.partly, f"{job.file} (job {job.name})" if job.name else job.file


def _skipped(report: Report) -> Iterator[tuple[str, str]]:
    lines: dict[tuple[str, str], list[str]] = defaultdict(list)
    for file, reason, line in report.skipped:
        lines[reason, file] += [str(line)] if line else []
    for (reason, file), numbers in lines.items():
        yield reason, f"{file}:{', '.join(numbers)}" if numbers else file


def _grouped(title: str, entries: Iterable[tuple[str, str]], color: bool) -> Iterator[str]:
    """Yield a paragraph for each reason, so that fifty templates do not repeat it fifty times."""
    places = defaultdict(list)
    for reason, place in entries:
        places[reason].append(f"  {_at_line_start(place)}")
    heading = paint(f"{title}:", Ink.YELLOW, color)
    for reason, lines in places.items():
        yield "\n".join([f"{heading} {printable(reason)}", *lines])


def _summary(report: Report, color: bool) -> str:
    if report.total(Severity.ERROR):
        ink = Ink.RED
    elif report.total(Severity.WARNING) or report.skipped:
        ink = Ink.YELLOW
    else:
        ink = Ink.GREEN if report.jobs else Ink.BOLD
    lines = [paint(verdict(report), ink, color), *remarks(report)]
    known = next((each.rule for each in report.findings if each.rule in report.rules), None)
    if known:
        lines.append(f"For more on a rule: mpikit rules {printable(known)}")
    return "\n".join(lines)


def _at_line_start(place: str) -> str:
    """A line of a GitHub Actions log that starts with `::` is run as a command."""
    return printable(f"./{place}" if place.lstrip().startswith("::") else place)


def inert(text: str) -> str:
    """GitHub and Azure Pipelines obey these marks anywhere in a line of their logs."""
    return text.replace("##[", "##\\[").replace("##vso[", "##vso\\[")
