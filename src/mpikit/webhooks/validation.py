"""The verdict on a job: lint's on what was written, and the policy's on what would be stored."""

from collections.abc import Iterator

from mpikit.conversion import Grade
from mpikit.model.context import Context
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, value_at, without
from mpikit.model.finding import Finding, Severity
from mpikit.model.shape import VERSIONS
from mpikit.operations import configuration as operations
from mpikit.operations.analysis import Analysis
from mpikit.webhooks.configuration import Configuration
from mpikit.webhooks.serving import STORED, is_incomplete
from mpikit.webhooks.submission import Submission, changes_to, resolution_of

NOT_CONVERTED = "not-converted"
NOT_RESOLVED = "not-resolved"


def judge(new: Submission, old: Submission | None) -> list[Finding]:
    """Return the errors that refuse a write, and the warnings to pass on."""
    if old and old.is_converted and is_incomplete(old.written):
        message = "this version cannot show all of the stored job, so a write would lose the rest"
        hint = f"change it as mpijobs.{STORED.version}.kubeflow.org"
        return [Finding(NOT_CONVERTED, Severity.ERROR, message, hint)]
    if old and new.asks_nothing_beyond(old):
        return _breaches_by_metadata(new, old)

    findings = _lint(new.written, new.configuration)
    if old and old.is_converted and _errors(findings):
        # kubectl prefers v1, and a job is not at fault for how it looks in another version.
        known = _errors(_lint(old.written, old.configuration))
        findings = [finding for finding in findings if finding not in known]
    if new.is_converted and not _errors(findings):
        findings += _once_stored(new, findings, is_new=old is None)
    if new.configuration.policy and not _errors(findings):
        findings += _evasions(new.stored, new.configuration)
    return findings


def _lint(manifest: Object, configuration: Configuration) -> list[Finding]:
    """The request has arrived, so its version is served."""
    linting = operations.Configuration(
        configuration.settings, configuration.policy, served=VERSIONS
    )
    findings = Analysis(without(manifest, ("status",)), linting, Context(live=True)).findings
    return [finding for finding in findings if finding.severity is not Severity.HINT]


def _errors(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity is Severity.ERROR]


def _breaches_by_metadata(new: Submission, old: Submission) -> list[Finding]:
    """Both are held to today's policy, so what counts is the edit, never a change of policy."""
    if new.configuration.policy is None or new.written["metadata"] == old.written["metadata"]:
        return []
    for check in (_breaches, _evasions):  # Labels choose scopes, and with them defaults and clamps.
        found = list(check(new.stored, new.configuration))
        known = list(check(old.stored, old.configuration)) if found else []
        if caused := [finding for finding in found if finding not in known]:
            return caused
    return []


def _breaches(stored: Object, configuration: Configuration) -> list[Finding]:
    return [error for error in _errors(_lint(stored, configuration)) if error.binding]


def _once_stored(job: Submission, said: list[Finding], is_new: bool) -> Iterator[Finding]:
    notes = job.conversion.notes
    if failure := next((note for note in notes if note.topic == NOT_CONVERTED), None):
        message = f"the job cannot be stored as {STORED}, where {failure.message}"
        hint = f"run `mpikit convert --to {STORED}` on it to see the place"
        yield Finding(NOT_CONVERTED, Severity.ERROR, message, hint)
        return
    for error in _errors(_lint(job.stored, job.configuration)):
        severity = Severity.ERROR if error.binding else Severity.WARNING  # As lint would have it.
        yield error._replace(severity=severity, message=f"stored as {STORED}, {error.message}")
    for note in notes if is_new else ():
        if note.grade is not Grade.EXACT and not any(each.path == note.path for each in said):
            message = f"stored as {STORED}: {note.message}"
            yield Finding(note.topic, Severity.WARNING, message, note.hint, note.path)


def _evasions(stored: Object, configuration: Configuration) -> Iterator[Finding]:
    """Lint judges a job as it would be once resolved. An operator runs the spec as it is."""
    try:
        resolution = resolution_of(without(stored, ("status",)), configuration)
    except InvalidJobError as error:
        yield from map(_unjudged, error.findings)
        return
    if resolution.allocation is None:
        yield from map(_unjudged, resolution.findings)
    yield from resolution.unwritable
    for path, value in changes_to(stored, resolution):
        message = f"the policy makes this {value}, and it is {value_at(stored, path, 'absent')}"
        hint = "write that value, or try again if the policy has just changed"
        yield Finding(NOT_RESOLVED, Severity.ERROR, message, hint, path)


def _unjudged(finding: Finding) -> Finding:
    message = f"{finding.message}, so the policy cannot judge the job"
    return finding._replace(severity=Severity.ERROR, message=message)
