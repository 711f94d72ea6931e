"""The verdict on a job: lint's on what was written, and the policy's on what would be stored."""

from collections.abc import Iterator, Sequence

from mpikit.conversion import shapes_without_room
from mpikit.conversion.explaining import NOT_CONVERTED
from mpikit.conversion.stored import STORED
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import same, value_at
from mpikit.model.finding import Finding, Severity, errors_in
from mpikit.model.shape import Shape
from mpikit.webhooks.serving import INCOMPLETE, WAY_OUT, is_incomplete
from mpikit.webhooks.submission import Submission

NOT_RESOLVED = "not-resolved"
NO_ROOM = "no-room-for-leftovers"

_IGNORED = "ignored-field"
"""What a view ignores may well count in the stored job, and an edit with no effect is refused."""


def judge(new: Submission, old: Submission | None) -> list[Finding]:
    """Return the errors that refuse a write, and the warnings to pass on."""
    if old and old.is_converted and is_incomplete(old.manifest):
        return [Finding(NOT_CONVERTED, Severity.ERROR, INCOMPLETE, WAY_OUT)]
    if old and new.asks_nothing_beyond(old):
        return [*_breaches_by_metadata(new, old), *_outgrown_versions(new, old), *_notes(new, old)]
    findings = _in_full(new, old)
    if old and new.stops(old) and new.stored.is_suspended:
        return list(map(_until_resumed, errors_in(findings)))
    return findings if errors_in(findings) else [*_outgrown_versions(new, old), *findings]


def _in_full(new: Submission, old: Submission | None) -> list[Finding]:
    findings = _lint(new)
    if old and old.is_converted:
        # kubectl prefers v1, and a job is not at fault for how it looks in another version.
        known = errors_in(old.findings) if errors_in(findings) else []
        findings = [each for each in findings if each not in known and each.rule != _IGNORED]
    if new.is_converted and not errors_in(findings):
        findings += new.obstacles(old) or [*_once_stored(new), *_notes(new, old, findings)]
    if new.configuration.policy and not errors_in(findings):
        findings += _evasions(new.stored)
    return findings


def _until_resumed(error: Finding) -> Finding:
    """A job that cannot be stopped keeps its GPUs. Resuming is judged in full."""
    message = f"the job is suspended, but before it resumes: {error.message}"
    return error._replace(severity=Severity.WARNING, message=message)


def _lint(job: Submission) -> list[Finding]:
    """The status is not the writer's."""
    shown = (finding for finding in job.findings if finding.severity is not Severity.HINT)
    return [finding for finding in shown if finding.path[:1] != ("status",)]


def _breaches_by_metadata(new: Submission, old: Submission) -> list[Finding]:
    """Both are held to today's policy, so what counts is the edit, never a change of policy."""
    if new.configuration.policy is None or new.manifest["metadata"] == old.manifest["metadata"]:
        return []
    for check in (_breaches, _evasions):  # Labels choose scopes, and with them defaults and clamps.
        found = list(check(new.stored))
        known = list(check(old.stored)) if found else []
        if caused := [finding for finding in found if finding not in known]:
            return caused
    return []


def _breaches(stored: Submission) -> Iterator[Finding]:
    return (error for error in errors_in(_lint(stored)) if error.binding)


def _once_stored(job: Submission) -> Iterator[Finding]:
    for error in errors_in(_lint(job.stored)):
        severity = Severity.ERROR if error.binding else Severity.WARNING  # As lint would have it.
        yield error._replace(severity=severity, message=f"stored as {STORED}, {error.message}")


def _notes(new: Submission, old: Submission | None, said: Sequence[Finding] = ()) -> list[Finding]:
    if not new.is_converted or (old and same(old.manifest.get("spec"), new.manifest.get("spec"))):
        return []
    notes = new.storing.notes_since(old.storing) if old else new.storing.first_notes()
    paths = {finding.path for finding in said}
    return [
        Finding(topic, Severity.WARNING, f"stored as {STORED}: {message}", hint, path)
        for _, topic, message, hint, path in notes
        if old or path not in paths
    ]


def _outgrown_versions(new: Submission, old: Submission | None) -> Iterator[Finding]:
    if not new.configuration.converts or new is old:
        return
    shapes = shapes_without_room(new.stored.manifest, new.settings)
    known = shapes_without_room(old.stored.manifest, old.settings) if old and shapes else []
    if versions := [shape.version for shape in shapes if shape not in known]:
        message = (
            f"the job is so large that no annotation can keep what {' and '.join(versions)} "
            "cannot say of it, so it could be read but not written there"
        )
        hint = "apply it with --server-side, or move large values to a ConfigMap"
        is_kubectls = Shape.V1.version in versions  # Through which a job must be able to stop.
        yield Finding(
            NO_ROOM,
            Severity.ERROR if is_kubectls else Severity.WARNING,
            message,
            hint,
            ("metadata", "annotations"),
        )


def _evasions(stored: Submission) -> Iterator[Finding]:
    """Lint judges a job as it would be once resolved. An operator runs the spec as it is."""
    try:
        missing = stored.missing_values
    except InvalidJobError as error:
        yield from map(_unjudged, error.findings)
        return
    if stored.resolution.allocation is None:
        yield from map(_unjudged, stored.resolution.findings)
    for path, value in missing:
        found = value_at(stored.manifest, path, "absent")
        message = f"the policy makes this {value}, and it is {found}"
        hint = "write that value, or try again if the policy has just changed"
        yield Finding(NOT_RESOLVED, Severity.ERROR, message, hint, path)
    yield from stored.resolution.unwritable


def _unjudged(finding: Finding) -> Finding:
    message = f"{finding.message}, so the policy cannot judge the job"
    return finding._replace(severity=Severity.ERROR, message=message)
