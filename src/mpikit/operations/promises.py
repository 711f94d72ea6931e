"""A finding offers a fix only if `--fix` would make it, and that makes none that does harm.

Every lint comes through here, so it reasons where it can and tries a fix only where it must.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from mpikit.conversion.names import check_name
from mpikit.conversion.shapes.replica_specs import BACKOFF_LIMIT
from mpikit.conversion.shapes.v2beta1 import SSH_FOLDER
from mpikit.linting.engine import run_rules, tagged
from mpikit.linting.fixes import independent_fixes
from mpikit.linting.rule import Tag
from mpikit.linting.selection import Selection
from mpikit.linting.served import MOVE_TO_SERVED, newest_served
from mpikit.model.context import Part
from mpikit.model.edit import Move, apply_fixes
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, exists
from mpikit.model.finding import Finding, errors_in
from mpikit.model.shape import Shape
from mpikit.model.sizing import UNITS_PER_NODE_UNKNOWN
from mpikit.operations.analysis import Analysis
from mpikit.operations.harm import new_faults

_MOST_TRIALS = 20
"""Each takes an analysis of the whole job. The fixed file is checked for new errors anyway."""
_DEPTH_OF_A_CONTAINER = 7


def with_honest_fixes(
    analysis: Analysis,
    file: str,
    selection: Selection,
    promise_moves: bool = True,
    thorough: bool = False,
) -> list[Finding]:
    """Return the job's findings. Safe fixes need no trial, and hidden hints promise nothing.

    Unless `thorough`, as `--fix` is, only fixes that bring a pod's or the job's settings into
    effect are tried. Those bear on much that the finding does not see.
    """
    findings = analysis.findings
    risky = {
        index: each
        for index, each in enumerate(findings)
        if each.fix and not each.fix.safe and any(map(selection.shows, selection.apply([each])))
    }
    if not risky:
        return findings
    findings, analysis = [*findings], analysis.by_every_rule()
    moves = [index for index, each in risky.items() if each.fix == MOVE_TO_SERVED]
    harms = dict(_harm_of_strays(risky, analysis, bool(moves), thorough))
    if thorough:
        harms |= islice(_harm_of_edits(risky, analysis), _MOST_TRIALS)
    for index, harm in harms.items():
        if harm:
            hint = f"{findings[index].hint}; but then {harm[0].message}"
            findings[index] = findings[index]._replace(hint=hint, fix=None)
    for index in moves:
        if not (promise_moves and _would_move(analysis, findings, file)):
            findings[index] = findings[index]._replace(fix=None)
    return findings


def _target_of(finding: Finding) -> FieldPath:
    """Return the place to which a finding's fix moves a field, if it does."""
    edit = finding.fix.edits[0] if finding.fix and finding.fix.edits else None
    return edit.target if isinstance(edit, Move) else ()


def _bears_on_little(field: FieldPath) -> bool:
    """Tell a setting of one container, or of what happens once the job has ended."""
    return "containers" in field or field[-1] in ("cleanPodPolicy", "ttlSecondsAfterFinished")


def _harm_of_strays(
    risky: dict[int, Finding], analysis: Analysis, will_move: bool, thorough: bool
) -> Iterator[tuple[int, list[Finding]]]:
    """Move them all, and see what the rules hold against each one's new place."""
    targets = {index: at for index, each in risky.items() if (at := _target_of(each))}
    if not (thorough and targets) and all(map(_bears_on_little, targets.values())):
        return
    after = _fixed(analysis, [risky[index] for index in targets])
    try:
        job = after.resolution.job
    except InvalidJobError:
        return
    if will_move:  # What does no harm under `kubectl exec` may break ssh.
        job = job._replace(shape=newest_served(analysis.configuration.served))
    found = new_faults(analysis.findings, run_rules(job, frozenset(), after.settings))
    found = [each for each in found if not (each.fix or each.path in after.unknowns)]
    for index, at in islice(targets.items(), _MOST_TRIALS):
        yield index, [each for each in found if at == each.path or at in each.because]


def _harm_of_edits(
    risky: dict[int, Finding], analysis: Analysis
) -> Iterator[tuple[int, list[Finding]]]:
    """What a fix only uncovers is no harm, and neither is what the next fix repairs."""
    invalid = {each.path for each in analysis.checked.findings}  # No rule could judge these.
    for index, finding in risky.items():
        if finding.fix != MOVE_TO_SERVED and finding.path not in invalid:
            faults = new_faults(analysis.findings, _fixed(analysis, [finding]).findings)
            yield index, [each for each in faults if not each.fix and each.path != finding.path]


def _fixed(analysis: Analysis, findings: Sequence[Finding]) -> Analysis:
    fixes = independent_fixes(findings, unsafe=True)
    return analysis.edited(apply_fixes(analysis.manifest, fixes).data)


def _would_move(analysis: Analysis, findings: Sequence[Finding], file: str) -> bool:
    if analysis.context.part is Part.BASE:
        return False
    target = newest_served(analysis.configuration.served)
    if target is Shape.V2BETA1 and _is_plain_sailing(analysis):
        return True
    from mpikit.operations.job_migration.jobs import migrate_job

    try:
        migrate_job(_fixed(analysis, findings), target, file, finish=False)
    except InvalidJobError:
        return False
    return True


def _is_plain_sailing(analysis: Analysis) -> bool:
    """Tell a job that has nothing for which a move to v2beta1 is refused."""
    checked, findings = analysis.checked, analysis.findings
    hindering = tagged(Tag.POD) | {UNITS_PER_NODE_UNKNOWN}
    hindrances = errors_in(findings) + [each for each in findings if each.rule in hindering]
    return not (
        any(not each.fix for each in (*errors_in(checked.findings), *hindrances))
        or any(
            path[0] == "spec" and len(path) <= _DEPTH_OF_A_CONTAINER for path in analysis.unknowns
        )
        or (analysis.unknowns and analysis.shape in (Shape.V1ALPHA1, Shape.V1ALPHA2))
        or (analysis.shape is Shape.V1 and exists(analysis.manifest, BACKOFF_LIMIT))
        or any(check_name(checked.sound, Shape.V2BETA1))
        or SSH_FOLDER in str(analysis.manifest.get("spec"))
    )
