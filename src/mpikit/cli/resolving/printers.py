"""Printing each file's outcome as it arrives, so that memory does not grow with the run."""

import json
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO

from mpikit.cli.output import emit, tell_findings, tell_skipped
from mpikit.cli.resolving import table
from mpikit.cli.resolving.work import Outcome
from mpikit.model.footprint import Footprint
from mpikit.reporting.json_report import finding_as_json

_SPOOL_BYTES = 2**20


def print_tables(outcomes: Iterable[Outcome]) -> None:
    jobs, total = 0, table.Row("total", 0, Footprint({}, {}), frozenset())
    marks: set[str] = set()
    for outcome in _with_remarks(outcomes):
        emit("".join(f"{shown}\n" for shown in outcome.shown))
        for row in outcome.totals:
            total = table.sum_of([total, row]) if jobs else row
            jobs += 1
        marks |= outcome.marks
    if jobs > 1:
        emit(table.grand_total(jobs, total) + "\n")
    if jobs:
        emit(table.legend(marks | table.marks_in([total])))


def print_manifests(outcomes: Iterable[Outcome]) -> None:
    separator = ""
    for outcome in _with_remarks(outcomes):
        for shown in outcome.shown:
            emit(separator + shown)
            separator = "---\n"


def print_report(outcomes: Iterable[Outcome]) -> None:
    """The findings and the skipped files wait, on disk if need be, until the last job is out."""
    with _spool() as findings, _spool() as skipped:

        def jobs() -> Iterator[str]:
            for outcome in outcomes:
                yield from outcome.shown
                for finding in outcome.findings:
                    print(json.dumps(finding_as_json(finding)), file=findings)
                for file, reason, _ in outcome.skipped:
                    print(json.dumps({"file": file, "reason": reason}), file=skipped)

        emit('{\n  "version": 1')
        _print_array("jobs", jobs())
        for key, spool in (("findings", findings), ("skipped", skipped)):
            spool.seek(0)
            _print_array(key, (line.rstrip("\n") for line in spool))
        emit("\n}\n")


PRINTERS = {"text": print_tables, "json": print_report, "yaml": print_manifests}


def _with_remarks(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    for outcome in outcomes:
        tell_findings(outcome.findings)
        tell_skipped(outcome.skipped)
        yield outcome


def _spool() -> IO[str]:
    return SpooledTemporaryFile(_SPOOL_BYTES, "w+", encoding="ascii")


def _print_array(key: str, items: Iterable[str]) -> None:
    emit(f',\n  "{key}": [')
    separator = ""
    for item in items:
        emit(f"{separator}\n    {item}")
        separator = ","
    emit("\n  ]" if separator else "]")
