"""Migrating a job in a template: each variant as any job is, and then all of them in one edit."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from mpikit.conversion import Grade, Note
from mpikit.model.edit import Change
from mpikit.model.errors import InvalidJobError
from mpikit.operations.configuration import Configuration
from mpikit.operations.job_migration.jobs import MovedJob
from mpikit.operations.migration.unknown_entries import require_known_layout
from mpikit.sources import Source
from mpikit.sources.rewriting import document_changes
from mpikit.text.errors import EditError

Mover: TypeAlias = Callable[[Source, bool], MovedJob | None]
"""Migrates one job, and finishes it or not. None means that it is current."""

_UNFINISHED = Note(
    Grade.REVIEW,
    "unfinished",
    "the edits to commands and selectors would differ from branch to branch, so none was made",
    "make those that the other notes name",
    ("spec",),
)


class Moved(NamedTuple):
    change: Change | None
    notes: list[tuple[Source, Note]]
    """Each with the variant that its path refers to."""


def migrate_in_place(
    source: Source, configuration: Configuration, move: Mover, *, finish: bool = True
) -> Moved:
    """Migrate a job, in a template or not. Raises `InvalidJobError` or `EditError`."""
    if source.variants:
        return _in_branches(source, configuration, move, finish)
    job = move(source, finish)
    return Moved(job.change, [(source, note) for note in job.notes]) if job else Moved(None, [])


def _in_branches(source: Source, configuration: Configuration, move: Mover, finish: bool) -> Moved:
    from mpikit.operations.branch_changes import as_one_change, in_each_branch

    def attempt(job: Source) -> MovedJob | None:
        require_known_layout(job.manifest)
        return move(job, finish)

    outcomes = in_each_branch(source, configuration, attempt)
    moved = {choice: each and each.result for choice, each in outcomes.items()}
    change = as_one_change(source, {choice: each and each.change for choice, each in moved.items()})
    if change and finish and _has_finishing_edits(source, move) and not _can_write(source, change):
        change, notes = _in_branches(source, configuration, move, finish=False)
        return Moved(change, [*notes, (source, _UNFINISHED)])
    speakers: dict[object, Source] = {}
    notes = []
    for job, result in filter(None, outcomes.values()):
        for note in result.notes if result else ():
            place = note.topic, note.grade, job.locate(note.path, on_key=True)
            if speakers.setdefault(place, job) is job:
                notes.append((job, note))
    return Moved(change, notes)


def _has_finishing_edits(source: Source, move: Mover) -> bool:
    for job in source.each_variant():
        try:
            finished, bare = (move(job, finish) for finish in (True, False))
        except InvalidJobError:
            continue
        if finished and bare and finished.change.data != bare.change.data:
            return True
    return False


def _can_write(source: Source, change: Change) -> bool:
    from mpikit.sources.branch_rewriting import rewrite_branches

    assert source.variants
    file = source.variants.read(source.variants.template.covering[0]).file
    try:
        rewrite_branches(file, [(source, change)], document_changes)
    except EditError:
        return False
    return True
