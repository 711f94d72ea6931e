"""Text around a migrated job that relies on its old operator: a Service, a workflow, a command."""

import re
from collections.abc import Iterator, Sequence

from mpikit.linting.pod_labels import OLD_LABELS
from mpikit.model.edit import Change
from mpikit.operations.migration.results import Remark, RemarkKind
from mpikit.text.writing import FileEdit

_ADVICE = {
    label: ("pod-label", f"pods no longer get the label {label}", f"select them by {new}")
    for label, new in OLD_LABELS.items()
    if "mpi" in label  # Pods of other kinds of job have the others too.
}
_ADVICE["launcherStatus"] = (
    "job-status",
    "the job's status no longer has launcherStatus",
    "wait for its condition Succeeded, or for status.replicaStatuses.Launcher.succeeded",
)


def stale_mentions(edit: FileEdit, changes: Sequence[Change]) -> Iterator[Remark]:
    """A word that a job itself still has is set by hand there, or has a note of its own."""
    jobs = [each for change in changes for each in dict(change.variants).values() or [change]]
    words = [
        word
        for word in _ADVICE
        if word in edit.text and not any(word in str(job.data) for job in jobs if job)
    ]
    if not words:
        return
    staying = {line.strip() for line in edit.text.splitlines()}
    for number, line in enumerate(re.split(r"\r\n?|\n", edit.file.text), 1):
        for word in words if line.strip() in staying else ():
            if word in line:
                yield Remark(RemarkKind.REVIEW, *_ADVICE[word], edit.file.name, number)
