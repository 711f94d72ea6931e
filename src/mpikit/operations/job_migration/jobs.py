"""Migrating one job: a conversion that loses nothing, and whose pods would start."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mpikit.conversion import Conversion, Grade, Note
from mpikit.conversion.moves import source_of
from mpikit.linting.engine import run_rules, tagged
from mpikit.linting.launch.open_mpi import release_of, rests_on_old_variable
from mpikit.linting.rule import Tag
from mpikit.linting.selection import Selection
from mpikit.model.context import Part
from mpikit.model.edit import Change, Move
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Severity
from mpikit.model.shape import Shape
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import FILE_NAME, Configuration
from mpikit.operations.job_migration import finishing
from mpikit.operations.job_migration.headers import with_right_header, wrong_headers
from mpikit.operations.job_migration.places import targets_of
from mpikit.operations.job_migration.strays import (
    as_kept,
    is_about_ignored_field,
    stray_notes,
    strays_in,
    without_strays,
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
    source = analysis.manifest
    analysis, notes = with_right_header(analysis, to)
    if analysis.shape and analysis.context.part is Part.BASE:
        raise InvalidJobError(IN_A_TREE)
    strays = strays_in(analysis)
    analysis = without_strays(analysis, strays)
    conversion = analysis.converted(to, leftovers=False)
    draft = finishing.JobDraft(analysis)
    if finish and to is Shape.V2BETA1:
        finishing.finish(draft, conversion.notes)
    if draft.notes:
        analysis, conversion = draft.analysis, draft.analysis.converted(to, leftovers=False)
        notes += draft.notes
    result = _result(analysis, conversion, file)
    _refuse_losses(conversion, allow_loss, flag)

    ignored = [note for note in conversion.notes if is_about_ignored_field(note)]
    carried = (
        Move(old, at) for old, new in draft.moves for at in targets_of(new, conversion.moves)
    )
    commented = [stray.path for stray in strays] + [note.path for note in ignored]
    change = Change(conversion.manifest, (*conversion.moves, *carried), tuple(commented))
    notes += (as_kept(note, to) if note in ignored else note for note in conversion.notes)
    if to is Shape.V2BETA1:
        notes += _hostfile_note(result, source, conversion)
    if strays:
        whole = Analysis(result.manifest, Configuration(result.settings), checked=result.checked)
        notes += stray_notes(strays, source, change, whole)
    return MovedJob(change, notes, conversion.checked)


def mended_by_migration(analysis: Analysis, to: Shape) -> list[Finding]:
    """Return the errors that do not keep a job from moving."""
    return strays_in(analysis) + wrong_headers(analysis, to)


def _result(source: Analysis, conversion: Conversion, file: str) -> Analysis:
    """Old operators and their CRDs let faults through that today's API server refuses in a pod."""
    wanted = tagged(Tag.POD) - source.configuration.rules_ignored_in(file)
    configuration = Configuration(source.settings, selection=Selection(wanted))
    result = Analysis(conversion.manifest, configuration, checked=conversion.checked)
    if conversion.job and not result.unknowns:
        result.job = conversion.job
        if not any(run_rules(result.job, wanted, result.settings)):  # Then there is none to weigh.
            return result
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


def _hostfile_note(result: Analysis, source: Object, conversion: Conversion) -> Iterator[Note]:
    """An image is often rebuilt for sshd, and so may get a newer Open MPI."""
    job = result.job
    if not rests_on_old_variable(job):
        return
    release = release_of(job, result.settings)
    if release is None or release.ignores_old_variables is not False:
        yield Note(
            Grade.REVIEW,
            "hostfile-ignored",
            "Open MPI 5.0.8 and later ignore the hostfile variable of upstream's operator, and "
            "run every rank on the launcher",
            "if the image has it, `mpikit lint --fix --open-mpi-version 5` sets the one it reads",
            source_of((*job.launcher.main_at, "image"), source, conversion.moves),
        )
