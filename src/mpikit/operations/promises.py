"""A finding offers a fix only if `--fix` would make it, and it makes none that does harm."""

from collections.abc import Sequence
from itertools import islice

from mpikit.conversion.names import check_name
from mpikit.linting.fixes import independent_fixes
from mpikit.linting.selection import Selection
from mpikit.linting.served import MOVE_TO_SERVED, newest_served
from mpikit.linting.unknowns import UNCHECKED
from mpikit.model.context import Part
from mpikit.model.edit import Delete, Move, apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.finding import Finding, errors_in
from mpikit.model.shape import Shape
from mpikit.operations.analysis import Analysis
from mpikit.operations.harm import new_faults

_MOST_TRIALS = 20
"""Each takes an analysis of the whole job. The fixed file is checked for new errors anyway."""


def with_honest_fixes(
    analysis: Analysis, file: str, selection: Selection, promise_moves: bool = True
) -> list[Finding]:
    """Return the job's findings. Safe fixes need no trial, and hidden hints promise nothing."""
    findings = analysis.findings
    risky = [
        index
        for index, each in enumerate(findings)
        if each.fix and not each.fix.safe and any(map(selection.shows, selection.apply([each])))
    ]
    if not risky:
        return findings
    findings, analysis = [*findings], analysis.by_every_rule()
    moves = [index for index in risky if findings[index].fix == MOVE_TO_SERVED]
    for index in islice((index for index in risky if index not in moves), _MOST_TRIALS):
        if harm := _harm_of(findings[index], analysis, file):
            hint = f"{findings[index].hint}; but then {harm[0].message}"
            findings[index] = findings[index]._replace(hint=hint, fix=None)
    for index in moves:
        if not (promise_moves and _would_move(analysis, findings, file)):
            findings[index] = findings[index]._replace(fix=None)
    return findings


def _harm_of(finding: Finding, analysis: Analysis, file: str) -> list[Finding]:
    """What a fix only uncovers is no harm, and neither is what the next fix repairs."""
    assert finding.fix
    before, after = (
        analysis,
        analysis.edited(apply_edits(analysis.manifest, finding.fix.edits).data),
    )
    first = finding.fix.edits[0]
    if any(each.path == finding.path for each in analysis.checked.findings):
        if not (analysis.shape and isinstance(first, Move)):
            return []  # No rule could judge the invalid value.
        # A stray field hides the rules on its proper place, so compare with the job without it.
        before = analysis.edited(apply_edits(analysis.manifest, [Delete(first.source)]).data)
        if new_faults(analysis.checked.findings, before.checked.findings):
            return []
        if any(each.fix == MOVE_TO_SERVED for each in analysis.findings):
            before, after = _once_moved(before, file) or before, _once_moved(after, file) or after
    faults = new_faults(before.findings, after.findings)
    return [each for each in faults if not each.fix and each.path != finding.path]


def _would_move(analysis: Analysis, findings: Sequence[Finding], file: str) -> bool:
    if analysis.context.part is Part.BASE:
        return False
    if _is_plain_sailing(analysis):
        return True
    edits = (edit for fix in independent_fixes(findings, unsafe=True) for edit in fix.edits)
    return (
        _once_moved(analysis.edited(apply_edits(analysis.manifest, edits).data), file) is not None
    )


def _is_plain_sailing(analysis: Analysis) -> bool:
    """Tell a job that has nothing for which a move is refused. To try would double lint's time."""
    spec = str(analysis.manifest.get("spec"))
    return newest_served(analysis.configuration.served) is Shape.V2BETA1 and not (
        analysis.unknowns
        or errors_in(analysis.findings)
        or any(each.rule in UNCHECKED for each in analysis.findings)
        or any(check_name(analysis.checked.sound, Shape.V2BETA1))
        or "/root/.ssh" in spec
    )


def _once_moved(analysis: Analysis, file: str) -> Analysis | None:
    from mpikit.operations.migration.jobs import migrate_job

    try:
        moved = migrate_job(analysis, newest_served(analysis.configuration.served), file)
    except InvalidJobError:
        return None
    return analysis.edited(moved.change.data)
