"""Migrating one job: a conversion that loses nothing, and whose pods would start."""

from collections.abc import Sequence
from typing import NamedTuple

from mpikit.conversion import Conversion, Grade, Note
from mpikit.conversion.body import HEADER_BODY_MISMATCH
from mpikit.conversion.moves import source_of
from mpikit.linting.engine import tagged
from mpikit.linting.rule import Tag
from mpikit.linting.selection import Selection
from mpikit.model.context import Part
from mpikit.model.edit import Change, CommentOut, Move, apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.finding import Finding, Severity, errors_in
from mpikit.model.shape import Shape, shape_of
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import FILE_NAME, Configuration
from mpikit.operations.migration import finishing
from mpikit.operations.migration.places import targets_of
from mpikit.operations.migration.strays import (
    as_kept,
    is_about_ignored_field,
    stray_notes,
    strays_in,
)
from mpikit.schemas import Checked

IN_A_TREE = Finding(
    "kustomize-tree",
    Severity.ERROR,
    "a kustomization lists this job, which can move only together with its patches",
    "run `mpikit migrate` on the folder that holds the base and its overlays",
    ("apiVersion",),
)


class MovedJob(NamedTuple):
    change: Change
    notes: Sequence[Note] = ()
    """With paths in the source."""
    checked: Checked | None = None
    """The validation of the new manifest."""


def migrate_job(
    analysis: Analysis,
    to: Shape,
    file: str,
    allow_loss: bool = False,
    flag: str = "--allow-loss",
    finish: bool = True,
) -> MovedJob:
    """Raises `InvalidJobError`, with paths in the source. `flag` is how to allow a loss.

    Without `finish`, commands and selectors stay as they are, and notes say what they need.
    The history in Git is the way back, so no leftovers are written.
    """
    if analysis.shape and analysis.context.part is Part.BASE:
        raise InvalidJobError(IN_A_TREE)
    source, strays = analysis.manifest, strays_in(analysis)
    analysis, notes = _as_its_operator_saw_it(analysis, strays, to)
    draft = finishing.Draft(analysis)
    if finish and to is Shape.V2BETA1 and not errors_in(analysis.checked.findings):
        finishing.finish(draft)
    analysis, renames = draft.analysis, draft.moves
    notes += draft.notes
    conversion = analysis.converted(to, leftovers=False)
    result = _result(analysis, conversion, file)
    _refuse_losses(conversion, allow_loss, flag)

    ignored = [note for note in conversion.notes if is_about_ignored_field(note)]
    carried = (Move(old, at) for old, new in renames for at in targets_of(new, conversion.moves))
    commented = [stray.path for stray in strays] + [note.path for note in ignored]
    change = Change(conversion.manifest, (*conversion.moves, *carried), tuple(commented))
    notes += (as_kept(note, to) if note in ignored else note for note in conversion.notes)
    if strays:
        whole = Analysis(result.manifest, Configuration(result.settings), checked=result.checked)
        notes += stray_notes(strays, source, change, whole)
    return MovedJob(change, notes, conversion.checked)


def mended_by_migration(analysis: Analysis, to: Shape) -> list[Finding]:
    """Return the errors that do not keep a job from moving."""
    return strays_in(analysis) + _wrong_header(analysis, to)


def _wrong_header(analysis: Analysis, to: Shape) -> list[Finding]:
    """An old spec under a header that someone has raised by hand."""
    body = shape_of(analysis.checked.sound)
    found = [each for each in analysis.checked.findings if each.rule == HEADER_BODY_MISMATCH]
    return found if body is Shape.V1ALPHA1 and to not in (body, analysis.shape) else []


def _as_its_operator_saw_it(
    analysis: Analysis, strays: Sequence[Finding], to: Shape
) -> tuple[Analysis, list[Note]]:
    headers = _wrong_header(analysis, to)
    if not (strays or headers):
        return analysis, []
    edits = [edit for header in headers if header.fix for edit in header.fix.edits]
    edits += (CommentOut(stray.path) for stray in strays)
    plain = analysis.edited(apply_edits(analysis.manifest, edits).data)
    if faults := errors_in(plain.checked.findings):
        # A field that is missing only now is the one that a stray was meant to be.
        known = errors_in(analysis.checked.findings)
        raise InvalidJobError(*(faults if all(each in known for each in faults) else known))
    hint = "it is migrated as v1alpha1; no operator ran it as it was, so check that it is wanted"
    return plain, [Note(Grade.REVIEW, each.rule, each.message, hint, each.path) for each in headers]


def _result(source: Analysis, conversion: Conversion, file: str) -> Analysis:
    """Old operators and their CRDs let faults through that today's API server refuses in a pod."""
    wanted = tagged(Tag.POD) - source.configuration.rules_ignored_in(file)
    configuration = Configuration(source.settings, selection=Selection(wanted))
    result = Analysis(conversion.manifest, configuration, checked=conversion.checked)
    faults = [
        finding._replace(
            path=source_of(finding.path, source.manifest, conversion.moves),
            hint=f"{finding.hint}; to migrate it as it is, ignore {finding.rule} in {FILE_NAME}",
            fix=None,
        )
        for finding in result.findings
        if finding.rule in wanted and _is_certain(finding)
    ]
    if faults:
        raise InvalidJobError(*faults)
    return result


def _is_certain(finding: Finding) -> bool:
    """Lint only warns of a missing image in what looks like a base, but no pod starts without."""
    return finding.severity is Severity.ERROR or finding.path[-1:] == ("image",)


def _refuse_losses(conversion: Conversion, allow_loss: bool, flag: str) -> None:
    advice = f"{flag} migrates it all the same"
    losses = [
        Finding(topic, Severity.ERROR, message, f"{hint}; {advice}" if hint else advice, path, True)
        for grade, topic, message, hint, path in conversion.notes
        if grade is Grade.LOSSY
    ]
    if losses and not allow_loss:
        raise InvalidJobError(*losses)
