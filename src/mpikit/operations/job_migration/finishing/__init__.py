"""The mechanical edits that keep a job's behaviour when it moves from `kubectl exec` to ssh.

They are made to the old job, so that its conversion then notes only what is left to a person.
"""

from collections.abc import Iterable

from mpikit.conversion import Note
from mpikit.operations.job_migration.finishing.draft import JobDraft
from mpikit.operations.job_migration.finishing.names import rename_hosts, rename_labels
from mpikit.operations.job_migration.finishing.options import (
    FORWARDING,
    forward_variables,
    give_slots,
)

__all__ = ["JobDraft", "finish"]


def finish(draft: JobDraft, notes: Iterable[Note]) -> None:
    """`notes` are those of the job's conversion as it is. Most jobs need nothing, as they show."""
    rename_labels(draft)
    if any(note.topic in ("exec-remnant", FORWARDING) for note in notes):
        for step in (rename_hosts, give_slots, forward_variables):
            step(draft)
