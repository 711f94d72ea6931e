"""From resolved values to edits of the source manifest, as far as its shape can hold them."""

from collections.abc import Iterator, Mapping

from mpikit.model.edit import Set
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job, RoleName
from mpikit.model.quantity import Quantity
from mpikit.resolver.resolution import Step
from mpikit.resolver.sheet import Sheet

UNWRITABLE = "unwritable-value"


def write_back(job: Job, sheets: Mapping[RoleName, list[Sheet]]) -> tuple[list[Set], list[Finding]]:
    """Return the edits, and a finding for each container with values that have no place."""
    launchers, workers = sheets[RoleName.LAUNCHER], sheets.get(RoleName.WORKER, [])
    values: dict[FieldPath, Quantity] = {}
    findings: list[Finding] = []
    if job.worker is None or job.worker.at != job.launcher.at:
        for sheet in launchers + workers:
            values |= sheet.changes()
    else:
        for launcher, worker in zip(launchers, workers, strict=True):
            ours, theirs = launcher.changes(), worker.changes()
            if launcher.is_main:  # The template's values are the worker's alone.
                values |= theirs
                findings += _unwritable(launcher, list(ours), "clears the launcher's resources")
                continue
            agreed = {path: amount for path, amount in ours.items() if theirs.get(path) == amount}
            values |= agreed
            for sheet, changes in ((launcher, ours), (worker, theirs)):
                paths = [path for path in changes if path not in agreed]
                findings += _unwritable(sheet, paths, "gives this container to both roles")
    return [Set(path, str(amount)) for path, amount in values.items()], findings


def _unwritable(sheet: Sheet, paths: list[FieldPath], cause: str) -> Iterator[Finding]:
    if not paths:
        return
    changes = sheet.changes()
    values = ", ".join(f"{path[-2]}.{path[-1]}={changes[path]}" for path in paths)
    # Without a clamp the manifest breaks a bound; without a default it only stays as it was.
    is_clamped = any(each.step is Step.CLAMP and each.path in paths for each in sheet.decisions)
    yield Finding(
        UNWRITABLE,
        Severity.ERROR if is_clamped else Severity.WARNING,
        f"v1alpha1 has one template and {cause}, so it cannot hold {values} for {sheet}",
        "give each role its own template first: mpikit migrate --to v2beta1",
        (*sheet.at, "name"),
    )
