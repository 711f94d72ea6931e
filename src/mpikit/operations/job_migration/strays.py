"""Fields that an old operator never acted on. They leave the job, and stay as comments."""

from collections.abc import Iterator, Sequence

from mpikit.conversion import Grade, Note
from mpikit.conversion.shapes.replica_specs import LAUNCHER, RUN_POLICY, WORKER, WORKERS
from mpikit.model.edit import Change, Move, apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import (
    FieldPath,
    Object,
    exists,
    format_path,
    is_within,
    leaves,
    value_at,
    with_value,
)
from mpikit.model.finding import Finding, Severity, errors_in
from mpikit.model.shape import Shape
from mpikit.operations.analysis import Analysis
from mpikit.operations.harm import new_faults
from mpikit.operations.job_migration.places import targets_of
from mpikit.schemas import check
from mpikit.schemas.unknown import UNKNOWN_FIELD, UNKNOWN_ROLE

KEPT = "stays as a comment"
_NO_EFFECT = "no-effect"
_STRAY = "stray-field"
_MOST_TRIALS = 10


def strays_in(analysis: Analysis) -> list[Finding]:
    """Return the unknown fields, unless one was meant to size a job that else has no workers."""
    checked = analysis.checked
    found = [
        finding
        for finding in checked.findings
        if (finding.rule == UNKNOWN_FIELD and not str(finding.path[-1]).startswith("$"))
        or (finding.rule == UNKNOWN_ROLE and exists(analysis.manifest, WORKER))
    ]
    is_meant = WORKERS in checked.doubtful and all(f.path != WORKERS for f in checked.findings)
    if is_meant and not exists(analysis.manifest, WORKERS):
        return []
    return found + list(_misplaced_devices(checked.sound))


def _misplaced_devices(manifest: Object) -> Iterator[Finding]:
    """A container's `resources`, indented as its pod's. No old operator knew that field."""
    if manifest.get("apiVersion") == Shape.V2BETA1.api_version:
        return
    for owner in (("spec",), LAUNCHER, WORKER):
        at = (*owner, "template", "spec", "resources")
        if any("/" in str(path[-1]) for path, _ in leaves(value_at(manifest, at, {}), at)):
            message, hint = "the old operator read no resources of a pod", "move it to a container"
            yield Finding(_STRAY, Severity.ERROR, message, hint, at, on_key=True)


def without_strays(analysis: Analysis, strays: Sequence[Finding]) -> Analysis:
    """Return the job as its operator saw it. Raises `InvalidJobError` if it has other errors."""
    if not strays:
        return analysis
    plain = analysis.edited(_without_keys(analysis.manifest, {stray.path for stray in strays}))
    if faults := errors_in(plain.checked.findings):
        # A field that is missing only now is the one that a stray was meant to be.
        known = errors_in(analysis.checked.findings)
        raise InvalidJobError(*(known if new_faults(known, faults) else faults))
    return plain


def _without_keys(manifest: Object, paths: set[FieldPath]) -> Object:
    """Copy each mapping once, however many of its keys go; the innermost first."""
    for parent in sorted({path[:-1] for path in paths}, key=len, reverse=True):
        entries = value_at(manifest, parent).items()
        kept = {key: value for key, value in entries if (*parent, key) not in paths}
        manifest = with_value(manifest, parent, kept)
    return manifest


def stray_notes(
    strays: Sequence[Finding], source: Object, change: Change, result: Analysis
) -> Iterator[Note]:
    """Say where each would take effect: in the migrated job, which may differ from the old."""
    for number, stray in enumerate(strays):
        value = value_at(source, stray.path)
        name = format_path(stray.path[-1:])
        message = f"{name} {KEPT}, as it had no effect: {stray.message}"
        hint = stray.hint
        places = [at for at in targets_of(stray.path, change.moves) if exists(change.data, at[:-1])]
        if value is None:
            yield Note(Grade.EXACT, _STRAY, message, "", stray.path)
            continue
        if places and number < _MOST_TRIALS and stray.rule == UNKNOWN_FIELD:
            hint = _where_it_counts(places[0], value, result)
        yield Note(Grade.REVIEW, _STRAY, message, hint, stray.path)


def _where_it_counts(at: FieldPath, value: object, result: Analysis) -> str:
    assert result.shape
    restored = with_value(result.manifest, at, value)
    finding = next((f for f in check(restored, result.shape).findings if f.path == at), None)
    if finding is None:
        return f"{result.shape} has this field: uncomment it if it should take effect"
    move = finding.fix.edits[0] if finding.fix else None
    if not isinstance(move, Move):
        return finding.hint
    hint = f"it would take effect as {format_path(move.target)}"
    moved = Analysis(apply_edits(restored, [move]).data, result.configuration)
    faults = new_faults(result.findings, moved.findings)
    return f"{hint}, but there {faults[0].message}" if faults else hint


def as_kept(note: Note, to: Shape) -> Note:
    """Reword what a conversion says of a known field that it leaves out as having had no effect."""
    hint = note.hint
    if to is Shape.V2BETA1 and is_within(note.path, RUN_POLICY):
        hint = f"{to} reads it as {format_path(note.path)}: uncomment it if it should take effect"
    return note._replace(message=note.message.replace("is left out", KEPT, 1), hint=hint)


def is_about_ignored_field(note: Note) -> bool:
    return note.topic == _NO_EFFECT
