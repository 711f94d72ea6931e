"""Rewriting the selectors and the field paths of replacements, variables and field specs."""

import re
from collections.abc import Sequence

from mpikit.model.edit import Move
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Json, value_at, with_value
from mpikit.model.shape import Shape
from mpikit.operations.job_migration.jobs import MovedJob
from mpikit.operations.job_migration.places import targets_of
from mpikit.operations.migration.kustomize.references import Reference
from mpikit.operations.migration.kustomize.replaying import Resource, obstacle
from mpikit.operations.migration.kustomize.selectors import matches
from mpikit.operations.migration.kustomize.stale import unknown_fields

_TOTALS = {"gpus", "gpusPerNode", "processingUnits", "processingUnitsPerNode"}
"""A conversion divides these, which kustomize cannot."""
_STEP = re.compile(r"\[[^\]]*\]|[^./\[]+")


def with_new_version(data: Json, at: FieldPath, to: Shape) -> Json:
    """Make the selector at `at` select the migrated jobs."""
    if value_at(data, (*at, "apiVersion")):
        return with_value(data, (*at, "apiVersion"), to.api_version)
    if matches(value_at(data, (*at, "version")), to.version):
        return data
    return with_value(data, (*at, "version"), to.version)


def with_new_reference(
    data: Json, reference: Reference, resources: Sequence[Resource], to: Shape
) -> Json:
    """Return the reference's document, as edited so far, with it rewritten.

    Lists may grow, so pass a document's references from the last to the first.
    """
    selector = reference.selector
    meant = [each for each in resources if selector and each.identity.is_selected_by(selector)]
    jobs = [each.moved for each in meant if each.moved]
    if not jobs:
        return data
    new = with_new_version(data, reference.at, to)
    for field in reversed(reference.fields):
        old = value_at(data, field)
        if isinstance(old, str) and (paths := _new_paths(old, reference, field, jobs, to)) != [old]:
            new = _with_paths(new, field, paths)
    if new is not data and len(jobs) < len(meant):
        message = "this selects other objects too, for which it must stay as it is"
        place = reference.document.locate(reference.at)
        raise InvalidJobError(obstacle(message, "give the old jobs an entry of their own", place))
    return new


def _with_paths(data: Json, field: FieldPath, paths: Sequence[str]) -> Json:
    """A target or a field spec is repeated for each path. A source needs only one."""
    item_at = field[:-1] if field[-1] == "path" else field
    index = item_at[-1] if item_at else None
    if not isinstance(index, int):
        return with_value(data, field, paths[-1])
    items = value_at(data, item_at[:-1])
    copies = [with_value(items[index], field[len(item_at) :], path) for path in paths]
    return with_value(data, item_at[:-1], [*items[:index], *copies, *items[index + 1 :]])


def _new_paths(
    old: str, reference: Reference, field: FieldPath, jobs: Sequence[MovedJob], to: Shape
) -> list[str]:
    separator = reference.separator
    lead = separator * old.startswith(separator)
    steps = tuple(old.removeprefix(separator).split(separator))
    place = reference.document.locate(field)
    if steps[0] == "spec" and not _TOTALS.isdisjoint(steps[1:2]):
        message = f"kustomize cannot work out from {steps[1]} what {to} needs in its place"
        raise InvalidJobError(obstacle(message, "set the job's size with a patch instead", place))
    reached: dict[str, bool] = {}
    for job in jobs:
        for target in targets_of(steps, job.change.moves):
            if strange := next(unknown_fields(target, to), None):
                move = strange.fix.edits[0] if strange.fix else None
                if not isinstance(move, Move):
                    raise InvalidJobError(obstacle(strange.message, strange.hint, place))
                target = (*move.target, *target[len(strange.path) :])
            path = lead + separator.join(map(str, target))
            reached[path] = reached.get(path) or _reaches(job.change.data, _STEP.findall(path))
    return [path for path in reached if reached[path]] or list(reached)


def _reaches(data: Json, steps: Sequence[str]) -> bool:
    """Tell whether a path leads anywhere, as one to a command does not in the workers."""
    if not steps:
        return True
    step = steps[0].strip("[]")
    if isinstance(data, list):  # A field spec passes through a list without naming an item.
        names_item = step.isdecimal() or step in ("*", "") or "=" in step
        return any(_reaches(item, steps[names_item:]) for item in data)
    return isinstance(data, dict) and step in data and _reaches(data[step], steps[1:])
