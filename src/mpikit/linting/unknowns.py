"""What lint could not check, so that a job checked in part never counts as checked whole."""

from collections.abc import Iterable, Sequence

from mpikit.model.fields import FieldPath, Json, Object, Paths, exists, leaves, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.formulas import has_action
from mpikit.model.placeholder import has_hole, has_placeholder
from mpikit.model.sizing import UNITS_PER_NODE_UNKNOWN, UNKNOWN_VALUE

UNCHECKED = {
    UNKNOWN_VALUE: "placeholders stand for values that cannot be known",
    UNITS_PER_NODE_UNKNOWN: "the size depends on --units-per-node",
    "launch-not-read": "the launch is in a script, an image or a variable",
}
"""The rules that mark a gap in the check, each with its reason for the summary."""
IN_A_TEMPLATE = "a template is checked without its values"
IN_A_CHART = f"{IN_A_TEMPLATE}; `--render` lets Helm fill them in"

# A `$VAR` in these is for the kubelet or the shell, and the rules on commands know that.
_EXPANDED_AT_RUN_TIME = frozenset({"value", "subPathExpr"})
_FREE_TEXT = frozenset({"command", "args", "annotations", "managedFields", "status"})


def find_unknowns(manifest: Object) -> list[FieldPath]:
    """Return the path of each value that is filled in before the job is submitted."""
    found: list[FieldPath] = []
    text = repr(manifest)
    if "$" in text or "{{" in text or "⟦" in text:  # Much quicker than the walk.
        _collect(manifest, (), found)
    return found


def _collect(data: Json, path: FieldPath, found: list[FieldPath]) -> None:
    for step, value in data.items() if isinstance(data, dict) else enumerate(data):
        if has_hole(step):
            found.append((*path, step))
        elif isinstance(value, str):
            if has_hole(value) if step in _EXPANDED_AT_RUN_TIME else has_placeholder(value):
                found.append((*path, step))
        elif isinstance(value, (dict, list)) and step not in _FREE_TEXT:
            _collect(value, (*path, step), found)


class Doubts(Paths):
    """Paths that no verdict may rest on. Beside an unknown key, so is any field that is absent."""

    def __init__(self, manifest: Object, paths: Sequence[FieldPath]) -> None:
        super().__init__(paths)
        self._manifest = manifest
        self._open = {path[:-1] for path in paths if path and has_hole(path[-1])}

    def any_overlaps(self, path: FieldPath) -> bool:
        if self._open and any(
            path[:end] in self._open and not exists(self._manifest, path[: end + 1])
            for end in range(len(path))
        ):
            return True
        return super().any_overlaps(path)


def count_holes(manifest: Object) -> tuple[int, int]:
    """Return how many of a job's values hold a hole or stand under one, and how many it has."""
    unknown = [has_hole(value) or any(map(has_hole, path)) for path, value in leaves(manifest)]
    return sum(unknown), len(unknown)


def report_unknowns(manifest: Object, unknowns: Sequence[FieldPath]) -> list[Finding]:
    if not unknowns:
        return []
    first, others = value_at(manifest, unknowns[0]), len(unknowns) - 1
    subject = f"{first} and {others} more hold placeholders" if others else f"{first} is not known"
    if has_action(first):
        subject = "{} of {} values are left to the template".format(*count_holes(manifest))
    message = f"{subject}, so the job was checked only in part"
    hint = "to check all of it, fill the values in and pipe the result to `mpikit lint -`"
    return [Finding(UNKNOWN_VALUE, Severity.HINT, message, hint, unknowns[0])]


def why_partly(findings: Iterable[Finding]) -> str:
    """Say why a job with these findings was checked only in part, or nothing if it was not."""
    return next((UNCHECKED[finding.rule] for finding in findings if finding.rule in UNCHECKED), "")
