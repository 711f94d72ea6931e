"""Putting leftovers back: a three-way merge of the source, its view, and the view as edited."""

from collections.abc import Iterable, Iterator, Sequence, Set
from enum import Enum, auto
from typing import NamedTuple

from mpikit.conversion.leftovers.annotation import ANNOTATION, Leftovers
from mpikit.conversion.leftovers.differences import Difference, differences, digest, is_order
from mpikit.conversion.leftovers.places import (
    ABSENT,
    Place,
    format_place,
    is_blank,
    places_of,
    template_of,
)
from mpikit.conversion.leftovers.search import best_result, concern_of
from mpikit.conversion.leftovers.version1 import with_paths_applied
from mpikit.conversion.leftovers.view import WORKER, View, field_of
from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.rendition import Rendition
from mpikit.model.fields import is_within, same
from mpikit.model.shape import Shape, shape_of
from mpikit.model.wording import some_of

_MOST_NAMED = 5


class Restored(NamedTuple):
    result: Rendition
    notes: list[Note]
    passed: list[Place]
    """Fields that the view ignores, and that take effect in the result."""


class _Fate(Enum):
    """What the view's edits mean for one difference."""

    UNTOUCHED = auto()
    UNREACHED = auto()
    """It is the launcher's own, and the edit was to the workers' value that stood in its stead."""
    REPLACED = auto()
    ORPHANED = auto()
    """The workers have come or gone, and a part of one role is no part of another."""


def restore(view: View, leftovers: Leftovers, lent: Sequence[Difference] = ()) -> Restored:
    """An edit beats the leftovers of its own field. Of the others, all that fit come back."""
    if leftovers.view is view.rendition.shape:
        passed, fates = view.passed, list(_fates(view, leftovers))
    else:  # Nothing tells what was edited, so the guard alone decides.
        passed, fates = {}, [(each, _Fate.UNTOUCHED) for each in _as_recorded(view, leftovers)]
    claimed = {change.place for change, _ in fates}
    fates += [(change, _Fate.UNTOUCHED) for change in lent if change.place not in claimed]
    wanted = [change for change, fate in fates if fate in (_Fate.UNTOUCHED, _Fate.UNREACHED)]
    result = best_result(view, [*passed.values(), *wanted])

    places = places_of(result.manifest)
    missing = [
        (change, fate)
        for change, fate in fates
        if _is_lost_with_the_workers(change, fate, view)
        or (
            not same(places.get(change.place, ABSENT), change.value)
            and _matters(change, view, leftovers)
        )
    ]
    unreached = [
        place
        for (place, value, _), fate in fates
        if fate is _Fate.UNREACHED and (value is not ABSENT or view.shown_for(place))
    ]
    notes = [*_about_missing(missing, view), *_about_unreached(unreached, view)]
    arrived = [at for at, (place, value, _) in passed.items() if same(places.get(place), value)]
    return Restored(result, notes, arrived)


def lent_by(others: Sequence[Rendition], view: View, behind: Set[Shape]) -> list[Difference]:
    """Return what other shapes of the job, oldest first, can tell the target and the view cannot.

    What one of them only has from an older one is for that one to tell. One whose entry
    is `behind` the job has its defaults from the view, and they tell nothing.
    """
    lent: dict[Place, Difference] = {}
    for index, other in enumerate(others):
        direct = places_of(other.to(view.to).manifest)
        indirect = places_of(other.to(view.rendition.shape).to(view.to).manifest)
        origins = [*others[:index], view.rendition] if other.shape in behind else others[:index]
        echoes = [places_of(old.to(other.shape).to(view.to).manifest) for old in origins]
        for change in differences(indirect, direct):
            place = change.place
            is_echo = any(same(echo.get(place, ABSENT), change.value) for echo in echoes)
            if not is_echo and same(view.plain_places.get(place), indirect.get(place)):
                lent.setdefault(place, change)
    return list(lent.values())


def _fates(view: View, leftovers: Leftovers) -> Iterator[tuple[Difference, _Fate]]:
    edited = view.edited_fields(leftovers.stated)
    for change in leftovers.differences:
        place, value, was = change
        if WORKER in edited and view.is_workers(place):
            yield change, _Fate.ORPHANED
        elif field := field_of(place):
            yield change, _Fate.REPLACED if field in edited else _Fate.UNTOUCHED
        elif is_order(place, value) or view.shown_for(place) == was:
            yield change, _Fate.UNTOUCHED
        else:
            yield change, _Fate.UNREACHED if view.within_hidden_launcher(place) else _Fate.REPLACED


def _as_recorded(view: View, leftovers: Leftovers) -> Iterable[Difference]:
    if not leftovers.paths:
        return leftovers.differences
    whole = with_paths_applied(view.plain.manifest, leftovers.paths)
    if shape_of(whole) is not view.to or (
        view.plain.is_readable and not view.plain.with_manifest(whole).is_readable
    ):
        return ()  # Such paths were never a job's, and their parts would tell nothing.
    return differences(view.plain_places, places_of(whole))


def _is_lost_with_the_workers(change: Difference, fate: _Fate, view: View) -> bool:
    """Even an absent restart policy counts: workers added in another shape get its default."""
    is_policy = field_of(change.place) == f"{WORKER}.restartPolicy"
    return is_policy and fate is _Fate.ORPHANED and view.rendition.strict


def _matters(change: Difference, view: View, leftovers: Leftovers) -> bool:
    """That a field was absent is mere spelling, unless the launcher now gets the workers'."""
    if change.value is ABSENT:
        was_hidden = Shape.V1ALPHA1 in (view.rendition.shape, leftovers.view)
        is_launchers = is_within(change.place, template_of("Launcher", view.to))
        return was_hidden and is_launchers and not field_of(change.place)
    return not (is_blank(change.value) or is_order(change.place, change.value))


def _about_missing(missing: list[tuple[Difference, _Fate]], view: View) -> Iterator[Note]:
    """An edit replaces a size, a status, a single value or one in sight. Anything else is lost."""
    superseded: list[Place] = []
    lost: list[Place] = []
    for (place, value, was), fate in missing:
        is_meant = fate is _Fate.REPLACED and (place[-1][:1] != "[" or was == digest(value))
        is_whole = is_meant or place[0] == "status" or concern_of(place) == "sizing"
        (superseded if is_whole else lost).append(place)
    if lost:
        message = f"these values of {view.to} no longer fit the job, and are lost: {_some(lost)}"
        hint = f"write them again, or make the edit in {view.to}"
        yield Note(Grade.LOSSY, "leftovers", message, hint, ANNOTATION)
    if superseded:
        message = f"edits replace these values from {view.to}: {_some(superseded)}"
        yield Note(Grade.EXACT, "leftovers", message, "", ANNOTATION)


def _about_unreached(places: list[Place], view: View) -> Iterator[Note]:
    if places:
        fields = _some(view.within_hidden_launcher(place) or place for place in places)
        message = f"the edit does not reach the launcher, which differed in {fields}"
        hint = f"if it should, edit the launcher in {view.to}"
        yield Note(Grade.REVIEW, "edit", message, hint, ("spec", "template"))


def _some(places: Iterable[Place]) -> str:
    return some_of(list(map(format_place, places)), _MOST_NAMED)
