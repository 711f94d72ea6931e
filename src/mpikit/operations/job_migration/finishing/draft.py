"""A valid job that is being edited, and the record of those edits."""

from collections.abc import Sequence

from mpikit.conversion import Grade, Note
from mpikit.model.edit import Edit, Move, apply_edits
from mpikit.model.fields import FieldPath, Object
from mpikit.model.job import Job
from mpikit.operations.analysis import Analysis


class JobDraft:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.notes: list[Note] = []
        self.moves: list[Move] = []

    @property
    def manifest(self) -> Object:
        return self.analysis.manifest

    @property
    def job(self) -> Job:
        return self.analysis.job

    def edit(self, topic: str, at: FieldPath, message: str, edits: Sequence[Edit]) -> None:
        change = apply_edits(self.manifest, edits)
        self.analysis = self.analysis.edited(change.data)
        self.moves += change.moves
        self.notes.append(Note(Grade.EXACT, topic, message, "", at))
