"""Findings and notes as the `results` of a ResourceList."""

from collections.abc import Iterator

from mpikit.model.fields import Object, format_path, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.wording import with_hint
from mpikit.operations.migration.results import RemarkKind
from mpikit.operations.transform import TransformedFile, TransformedJob

_SEVERITIES = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.HINT: "info"}
_FILE_ANNOTATIONS = ("internal.config.kubernetes.io", "config.kubernetes.io")


def results_of(transformed: TransformedFile, resources: Object) -> Iterator[Object]:
    yield from map(_result, transformed.about_text)
    for job in transformed.jobs:
        # The item itself: a job may be embedded in it.
        subject = _subject(value_at(resources, job.source.prefix[:2]))
        yield from (result | subject for result in _job_results(job))
    for skipped in transformed.file.skipped:
        yield {"message": f"skipped: {skipped.reason}", "severity": "warning"}


def _job_results(job: TransformedJob) -> Iterator[Object]:
    for finding in job.findings:
        has_field = finding.path and not job.source.context.host
        yield _result(finding) | (
            {"field": {"path": format_path(finding.path)}} if has_field else {}
        )
    for note in job.notes:
        severity = Severity.HINT if note.kind is RemarkKind.EXACT else Severity.WARNING
        yield _result(Finding(note.topic, severity, note.message, note.hint))


def _result(finding: Finding) -> Object:
    return {
        "message": with_hint(finding.message, finding.hint),
        "severity": _SEVERITIES[finding.severity],
        "tags": {"rule": finding.rule},
    }


def _subject(item: Object) -> Object:
    """Name an item, and the file that the calling tool says it came from."""
    names = {key: value_at(item, ("metadata", key)) for key in ("name", "namespace")}
    reference = {"apiVersion": item.get("apiVersion"), "kind": item.get("kind"), **names}
    subject: Object = {"resourceRef": {k: v for k, v in reference.items() if isinstance(v, str)}}
    for prefix in _FILE_ANNOTATIONS:
        path, index = (
            value_at(item, ("metadata", "annotations", f"{prefix}/{key}"), "")
            for key in ("path", "index")
        )
        if path:
            position = int(index) if str(index).isdecimal() else 0
            return {**subject, "file": {"path": str(path), "index": position}}
    return subject
