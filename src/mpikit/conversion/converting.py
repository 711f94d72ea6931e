"""A whole conversion: the plain one, then the leftovers that come back and those that stay."""

from typing import NamedTuple

from mpikit.conversion.header import require_shape
from mpikit.conversion.leftovers.keeping import Keeper
from mpikit.conversion.moves import moves_between, source_of
from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.reading import read_valid_job
from mpikit.conversion.validation import validate
from mpikit.model.edit import Move
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, unshared
from mpikit.model.finding import Severity
from mpikit.model.job import Job
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape
from mpikit.schemas import Checked

_NO_SETTINGS = Settings()


class Conversion(NamedTuple):
    manifest: Object
    notes: tuple[Note, ...] = ()
    moves: tuple[Move, ...] = ()
    """From entries of the source to what became of them."""
    checked: Checked | None = None
    """The validation of `manifest`, less its leftovers."""
    lost_leftovers: bool = False
    """Whether the way back would not give the source's spec again."""
    job: Job | None = None
    """What was read back from `manifest`. Only under `strict`."""


def convert(
    manifest: Object,
    to: Shape,
    settings: Settings = _NO_SETTINGS,
    leftovers: bool = True,
    strict: bool = True,
    checked: Checked | None = None,
) -> Conversion:
    """Return the job in another shape, or raise `InvalidJobError`.

    With `leftovers`, an annotation keeps whatever the way back needs. Without `strict`, as for
    stored jobs, nothing is refused: a job that cannot be converted gets an empty spec.
    Pass `checked` if the manifest has been validated already.
    """
    shape = require_shape(manifest)
    if shape is to:
        if strict:
            checked = checked or validate(manifest, settings)
            read_valid_job(checked, settings)
        return Conversion(unshared(manifest), checked=checked)

    keeper = Keeper(manifest, to, settings, strict, checked)
    job = keeper.source.valid_job if strict else None
    result = keeper.convert()
    moves: tuple[Move, ...] = ()
    if job:
        moves = moves_between(job, manifest, result.job, result.manifest)
        keeper.notes += _objections(result.checked, manifest, to, moves)
    if leftovers:
        converted, is_returnable = keeper.annotate(result)
    else:
        converted, is_returnable = result.manifest, True
        keeper.let_go(result)
    notes = tuple(dict.fromkeys(keeper.notes))
    return Conversion(
        unshared(converted),
        notes,
        moves,
        result.checked,
        not is_returnable,
        result.job if job else None,
    )


def _objections(checked: Checked, source: Object, to: Shape, moves: tuple[Move, ...]) -> list[Note]:
    """Refuse a job that the target's operator would, and pass on what it only frowns at."""
    findings = [
        finding._replace(path=source_of(finding.path, source, moves), fix=None, because=())
        for finding in checked.findings
    ]
    if errors := [finding for finding in findings if finding.severity is Severity.ERROR]:
        raise InvalidJobError(
            *(error._replace(message=f"in {to}, {error.message}") for error in errors)
        )
    return [Note(Grade.REVIEW, "target-limit", f.message, f.hint, f.path) for f in findings]
