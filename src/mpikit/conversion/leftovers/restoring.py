"""Putting leftovers back: a three-way merge of the source, its view, and the view as edited."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mpikit.conversion.leftovers.annotation import ANNOTATION, Leftovers
from mpikit.conversion.leftovers.differences import Difference, differences, is_order
from mpikit.conversion.leftovers.places import ABSENT, Place, format_place, is_blank, places_of
from mpikit.conversion.leftovers.search import best_result, concern_of
from mpikit.conversion.leftovers.version1 import with_paths_applied
from mpikit.conversion.leftovers.view import View, field_of
from mpikit.conversion.notes import Grade, Note
from mpikit.conversion.variant import Variant
from mpikit.model.fields import same
from mpikit.model.shape import Shape, shape_of

_MOST_NAMED = 5


class Restored(NamedTuple):
    result: Variant
    notes: list[Note]
    passed: Sequence[Place] = ()
    """Fields that the view ignores, and that take effect in the result."""


def restore(view: View, leftovers: Leftovers, lent: Sequence[Difference] = ()) -> Restored:
    """An edit beats the leftovers of its own field. Of the others, all that fit come back."""
    if leftovers.view is view.variant.shape:
        passed = view.passed
        wanted, replaced, unreached = _sort_out(view, leftovers)
    else:  # Nothing tells what was edited, so the guard alone decides.
        passed, replaced, unreached = {}, [], []
        wanted = _as_recorded(view, leftovers)
    claimed = {change.place for change in (*wanted, *replaced)}
    lent = [change for change in lent if change.place not in claimed]
    result = best_result(view, [*passed.values(), *wanted, *lent])
    places = places_of(result.manifest)
    missing = [
        change
        for change in (*replaced, *wanted)
        if _matters(change, view) and not same(places.get(change.place, ABSENT), change.value)
    ]
    notes = [*_about_missing(missing, replaced, view.to), *_about_unreached(unreached, view)]
    arrived = [at for at, (place, value, _) in passed.items() if same(places.get(place), value)]
    return Restored(result, notes, arrived)


def lent_by(others: Sequence[Variant], view: View) -> list[Difference]:
    """Return what other shapes of the job, oldest first, can tell the target and the view cannot.

    What one of them only has from an older one is for that one to tell.
    """
    lent: dict[Place, Difference] = {}
    for index, other in enumerate(others):
        direct = places_of(other.to(view.to).manifest)
        indirect = places_of(other.to(view.variant.shape).to(view.to).manifest)
        echoes = [places_of(old.to(other.shape).to(view.to).manifest) for old in others[:index]]
        for change in differences(indirect, direct):
            place = change.place
            is_echo = any(same(echo.get(place, ABSENT), change.value) for echo in echoes)
            if not is_echo and same(view.plain_places.get(place), indirect.get(place)):
                lent.setdefault(place, change)
    return list(lent.values())


def _sort_out(
    view: View, leftovers: Leftovers
) -> tuple[list[Difference], list[Difference], list[Place]]:
    """Return the differences that stand, those that edits replace, and where edits do not reach."""
    edited = view.edited_fields(leftovers.stated)
    wanted: list[Difference] = []
    replaced: list[Difference] = []
    unreached = []
    for change in leftovers.differences:
        if field := field_of(change.place):
            is_edited = field in edited
        else:
            is_edited = not is_order(*change[:2]) and view.shown_for(change.place) != change.was
        if is_edited and not field and view.within_hidden_launcher(change.place):
            unreached.append(change.place)
            is_edited = False
        (replaced if is_edited else wanted).append(change)
    return wanted, replaced, unreached


def _as_recorded(view: View, leftovers: Leftovers) -> list[Difference]:
    if not leftovers.paths:
        return list(leftovers.differences)
    whole = with_paths_applied(view.plain.manifest, leftovers.paths)
    if shape_of(whole) is not view.to or (
        view.plain.is_readable and not view.plain.with_manifest(whole).is_readable
    ):
        return []  # Such paths were never a job's, and their parts would tell nothing.
    return list(differences(view.plain_places, places_of(whole)))


def _matters(change: Difference, view: View) -> bool:
    """That a field was absent is mere spelling, unless the launcher now gets the workers'."""
    if change.value is ABSENT:
        return bool(view.within_hidden_launcher(change.place)) and not field_of(change.place)
    return not (is_blank(change.value) or is_order(*change[:2]))


def _about_missing(
    missing: list[Difference], replaced: list[Difference], shape: Shape
) -> Iterator[Note]:
    """A size, a status or a single value is replaced as a whole. Anything else is lost."""
    direct = {place for place, _, _ in replaced if not place[-1].startswith("[")}
    superseded: list[Place] = []
    lost: list[Place] = []
    for place, _, _ in missing:
        is_whole = place in direct or place[0] == "status" or concern_of(place) == "sizing"
        (superseded if is_whole else lost).append(place)
    if lost:
        message = f"these fields can no longer be as they were in {shape}: {_some(lost)}"
        hint = f"write them again, or make the edit in {shape}"
        yield Note(Grade.LOSSY, "leftovers", message, hint, ANNOTATION)
    if superseded:
        message = f"edits replace these values from {shape}: {_some(superseded)}"
        yield Note(Grade.EXACT, "leftovers", message, "", ANNOTATION)


def _about_unreached(places: list[Place], view: View) -> Iterator[Note]:
    if places:
        fields = _some([view.within_hidden_launcher(place) or place for place in places])
        message = (
            f"the edit does not reach the launcher, which differs from the template in {fields}"
        )
        hint = f"if it should, edit the launcher in {view.to}"
        yield Note(Grade.REVIEW, "edit", message, hint, ("spec", "template"))


def _some(places: Iterable[Place]) -> str:
    names = list(map(format_place, places))
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
