"""Choosing the fixes that can be made to a manifest together."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mpikit.linting.engine import LintOptions
from mpikit.linting.rules.versions import MOVE_TO_SERVED, UNSERVED_VERSION, newest_served
from mpikit.model.edit import Change, Edit, Fix, Move, Set, apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, Paths, same
from mpikit.model.finding import Finding, Severity


class Repair(NamedTuple):
    change: Change | None = None
    fixed: int = 0
    remarks: Sequence[Finding] = ()
    """What a person must check after a move to another version, or why none was made."""


def next_repair(
    manifest: Object, findings: Sequence[Finding], options: LintOptions, *, unsafe: bool
) -> Repair:
    """Return one round of fixes. Lint the result and ask again, until there is no change.

    The move to a served version comes last, as only a valid job can be converted.
    """
    fixes = list(_independent(findings, unsafe))
    change = apply_edits(manifest, (edit for fix in fixes for edit in fix.edits))
    if not same(change.data, manifest):
        return Repair(change, len(fixes))
    if unsafe and any(finding.fix == MOVE_TO_SERVED for finding in findings):
        return _move_to_served(manifest, options)
    return Repair()


def _independent(findings: Iterable[Finding], unsafe: bool) -> Iterator[Fix]:
    """Leave for the next round each fix that an earlier one could invalidate."""
    changed = Paths()
    for finding in findings:
        if not finding.fix or finding.fix == MOVE_TO_SERVED or not (unsafe or finding.fix.safe):
            continue
        touched = [path for edit in finding.fix.edits for path in _touched(edit)]
        needed = (*touched, *finding.because)
        if not any(map(changed.any_overlaps, needed)):
            changed.update(touched)
            yield finding.fix


def _touched(edit: Edit) -> tuple[FieldPath, ...]:
    if isinstance(edit, Set):
        return (edit.path,)
    paths = (edit.source, edit.target) if isinstance(edit, Move) else (edit.path,)
    # Taking an item out of a list renumbers the rest.
    return tuple(path[:-1] if path and isinstance(path[-1], int) else path for path in paths)


def _move_to_served(manifest: Object, options: LintOptions) -> Repair:
    from mpikit.conversion import Grade, convert

    target = newest_served(options.served)
    try:
        conversion = convert(manifest, target, options.settings_for(manifest), leftovers=False)
    except InvalidJobError as error:
        return Repair(remarks=[_refusal(finding, target) for finding in error.findings[:1]])
    notes = [
        (
            note.grade,
            Finding(UNSERVED_VERSION, Severity.WARNING, note.message, note.hint, note.path),
        )
        for note in conversion.notes
    ]
    if losses := [_refusal(note, target) for grade, note in notes if grade is Grade.LOSSY]:
        return Repair(remarks=losses)
    to_review = [note for grade, note in notes if grade is Grade.REVIEW]
    return Repair(Change(conversion.manifest, tuple(conversion.moves)), 1, to_review)


def _refusal(obstacle: Finding, target: str) -> Finding:
    message = f"not moved to {target}: {obstacle.message}"
    return Finding(UNSERVED_VERSION, Severity.WARNING, message, obstacle.hint, obstacle.path)
