"""The report of `mpikit fit`: for someone whose job is stuck, for scripts, and for CI."""

import json
from collections import Counter
from collections.abc import Iterator

from mpikit.fitting.verdicts import Verdict
from mpikit.model.fields import Object
from mpikit.model.finding import errors_in
from mpikit.model.wording import counted, file_and_line
from mpikit.operations.fit import FittedJob, Fitting
from mpikit.reporting import format_report
from mpikit.reporting.colors import Ink, paint
from mpikit.reporting.escaping import printable
from mpikit.reporting.json_report import finding_as_json
from mpikit.reporting.text import format_finding, inert

VERSION = 1

_INKS = {Verdict.FITS: Ink.GREEN, Verdict.NEVER: Ink.RED}


def format_fitting(format: str, fitting: Fitting, color: bool = False) -> str:
    """`format` is one of lint's. Text and JSON are fit's own."""
    if format == "text":
        return inert("\n\n".join(_paragraphs(fitting, color))) + "\n"
    if format != "json":
        return format_report(format, fitting.report())
    document = {
        "version": VERSION,
        "jobs": list(map(_as_json, fitting.jobs)),
        "findings": list(map(finding_as_json, fitting.report().findings)),
        "skipped": [each._asdict() for each in fitting.skipped],
    }
    return json.dumps(document, indent=2) + "\n"


def _as_json(fitted: FittedJob) -> Object:
    job, fit = fitted.job.as_json(), fitted.fit
    return {
        **{key: job[key] for key in ("file", "name", "namespace")},
        "verdict": fit.verdict.value,
        "workers": fit.workers,
        "placedWorkers": fit.placed,
        "reasons": list(map(str, fit.reasons)),
        "suggestions": list(fit.suggestions),
        "notChecked": list(fit.not_checked),
    }


def _paragraphs(fitting: Fitting, color: bool) -> Iterator[str]:
    yield from (format_finding(finding, color) for finding in fitting.findings)
    yield from ("\n".join(_story(job, color)) for job in fitting.jobs)
    gaps = dict.fromkeys(gap for job in fitting.jobs for gap in job.fit.not_checked)
    skipped = [f"{file_and_line(file, line)}: {why}" for file, why, line in fitting.skipped]
    for title, lines in (("Not checked:", gaps), ("Skipped:", skipped)):
        if lines:
            yield "\n".join(
                [paint(title, Ink.YELLOW, color), *(f"  - {printable(x)}" for x in lines)]
            )
    if len(fitting.jobs) != 1:
        yield _tally(fitting)


def _story(fitted: FittedJob, color: bool) -> Iterator[str]:
    fit, job = fitted.fit, fitted.job
    headline = paint(fit.headline, _INKS.get(fit.verdict, Ink.YELLOW), color)
    yield f"Job {printable(job.source.name)} at {printable(job.place(()))}: {headline}"
    for finding, reason in zip(fitted.findings(), fit.reasons, strict=True):
        yield format_finding(finding, color, name_job=False)
        yield from (f"  - {printable(detail)}" for detail in reason.details)
    yield from (f"  Note: {printable(note)}" for note in fit.notes)
    if fit.idle_gpus:
        yield f"  The placed workers would hold {counted(fit.idle_gpus, 'GPU')} idle."
    for index, suggestion in enumerate(fit.suggestions):
        yield f"  {'Or' if index else 'It would fit'} with {printable(suggestion)}."


def _tally(fitting: Fitting) -> str:
    verdicts = Counter(job.fit.verdict for job in fitting.jobs)
    counts = ", ".join(f"{verdicts[each]:,} {each}" for each in Verdict if verdicts[each])
    errors = len(errors_in(fitting.findings))
    tail = f" {counted(errors, 'error')} kept jobs from being judged." if errors else ""
    if not fitting.jobs:
        return f"No job was judged in {counted(fitting.files, 'file')}."
    return f"{counted(len(fitting.jobs), 'job')}: {counts}.{tail}"
