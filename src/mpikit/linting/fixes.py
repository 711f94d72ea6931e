"""Choosing the fixes that can be made to a manifest together."""

from collections.abc import Iterable, Iterator

from mpikit.model.edit import Edit, Fix, Move, Set
from mpikit.model.fields import FieldPath, Paths
from mpikit.model.finding import Finding


def independent_fixes(findings: Iterable[Finding], unsafe: bool) -> Iterator[Fix]:
    """Leave for the next round each fix that an earlier one could invalidate."""
    changed = Paths()
    for finding in findings:
        if not (finding.fix and finding.fix.edits) or not (unsafe or finding.fix.safe):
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
