"""Each format yields its text file by file, so that memory does not grow with the run."""

import json
from collections.abc import Iterable, Iterator, Sequence
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from mpikit.model.finding import Finding, Severity, Skipped
from mpikit.model.footprint import Footprint
from mpikit.model.placeholder import as_written, data_as_written
from mpikit.operations.resolve import ResolvedFile
from mpikit.reporting.json_report import finding_as_json
from mpikit.reporting.resolution import table
from mpikit.reporting.resolution.story import story

_SPOOL_BYTES = 2**20


class Printout(NamedTuple):
    """One file's share of the output."""

    jobs: list[str]
    findings: list[Finding]
    skipped: list[Skipped]
    refused: int
    totals: Sequence[table.Row] = ()
    marks: frozenset[str] = frozenset()


def printout_of(file: ResolvedFile, format: str, explain: bool) -> Printout:
    findings = [each for each in file.findings if explain or each.severity is not Severity.HINT]
    printout = Printout([], findings, file.skipped, file.refused)
    if format == "json":
        return printout._replace(
            jobs=[json.dumps(data_as_written(job.as_json())) for job in file.jobs]
        )
    if format == "yaml":
        return printout._replace(jobs=file.documents())
    shown = [*file.jobs, *file.rejected] if explain else file.jobs
    tables = [(job, table.rows_of(job)) for job in shown]
    return printout._replace(
        jobs=[
            as_written(table.job_table(job, rows) + (f"\n{story(job)}" if explain else ""))
            for job, rows in tables
        ],
        totals=[rows[-1] for job, rows in tables if not job.resolution.rejected],
        marks=table.marks_in(row for _, rows in tables for row in rows),
    )


def _tables(printouts: Iterable[Printout]) -> Iterator[str]:
    jobs, shown, total = 0, 0, table.Row("total", 0, Footprint({}, {}), frozenset())
    marks: set[str] = set()
    for printout in printouts:
        yield "".join(f"{job}\n" for job in printout.jobs)
        for row in printout.totals:
            total = table.sum_of([total, row]) if jobs else row
            jobs += 1
        shown += len(printout.jobs)
        marks |= printout.marks
    if jobs > 1:
        yield as_written(table.grand_total(jobs, total)) + "\n"
    if shown:
        yield table.legend(marks | table.marks_in([total]))


def _manifests(printouts: Iterable[Printout]) -> Iterator[str]:
    for number, job in enumerate(job for printout in printouts for job in printout.jobs):
        yield f"---\n{job}" if number else job


def _report(printouts: Iterable[Printout]) -> Iterator[str]:
    """The findings and the skipped files wait, on disk if need be, until the last job is out."""
    with _spool() as findings, _spool() as skipped:

        def jobs() -> Iterator[str]:
            for printout in printouts:
                yield from printout.jobs
                findings.writelines(
                    f"{json.dumps(finding_as_json(f))}\n" for f in printout.findings
                )
                for file, reason, _ in printout.skipped:
                    skipped.write(f"{json.dumps({'file': file, 'reason': reason})}\n")

        yield '{\n  "version": 1'
        yield from _array("jobs", jobs())
        for key, spool in (("findings", findings), ("skipped", skipped)):
            spool.seek(0)
            yield from _array(key, (line.rstrip("\n") for line in spool))
        yield "\n}\n"


FORMATS = {"text": _tables, "json": _report, "yaml": _manifests}


def _spool() -> IO[str]:
    return SpooledTemporaryFile(_SPOOL_BYTES, "w+", encoding="ascii")


def _array(key: str, items: Iterable[str]) -> Iterator[str]:
    yield f',\n  "{key}": ['
    separator = ""
    for item in items:
        yield f"{separator}\n    {item}"
        separator = ","
    yield "\n  ]" if separator else "]"
