"""Applying as many differences as still fit the job."""

from collections.abc import Sequence

from mpikit.conversion.leftovers.differences import Difference, applied
from mpikit.conversion.leftovers.guard import Guard, is_valid
from mpikit.conversion.leftovers.places import Place, manifest_of
from mpikit.conversion.leftovers.view import SIZE, View
from mpikit.conversion.rendition import Rendition
from mpikit.model.fields import Object
from mpikit.model.shape import shape_of

SIZING = (*SIZE, "processingResourceType", "slotsPerWorker")

_MOST_TRIALS = 100  # Each costs a conversion, and anyone may write an annotation.
_FEWEST_TRIALS = 8
_MOST_PLACES = 100_000  # In all trials together.
_COUPLED = {
    **dict.fromkeys((*SIZING, "limits"), "sizing"),
    **dict.fromkeys(("restartPolicy", "backoffLimit"), "restarts"),
    **dict.fromkeys(("launcherOnMaster", "tolerations", "affinity"), "placement"),
    **dict.fromkeys(("mainContainer", "command", "args"), "commands"),
}


def best_result(view: View, changes: Sequence[Difference]) -> Rendition:
    """Return the plain conversion, with all of the changes that the guard lets through."""
    search = _Search(view, changes)
    if changes and not search.attempt([changes]):
        spec = [change for change in changes if change.place[0] != "status"]
        status = [change for change in changes if change.place[0] == "status"]
        for part in (spec, status):  # The spec is whole before any status is looked at.
            rejected = search.bisect(_units(part))
            rejected = search.bisect([[change] for unit in rejected for change in unit])
            search.bisect(rejected)  # One may have needed another that came after it.
    return search.result


def concern_of(place: Place) -> str | None:
    """Name the fields that may make sense only together."""
    concern = next((_COUPLED[step] for step in place if step in _COUPLED), None)
    is_launcher = "Launcher" in place or "launcherSpec" in place
    return None if concern == "sizing" and is_launcher else concern


def _units(changes: Sequence[Difference]) -> list[Sequence[Difference]]:
    units: dict[object, list[Difference]] = {}
    for change in changes:
        units.setdefault(concern_of(change.place) or change.place, []).append(change)
    return list(units.values())


class _Search:
    def __init__(self, view: View, changes: Sequence[Difference]) -> None:
        self.result = view.plain
        self._view = view
        self._changes = changes
        self._taken: set[int] = set()
        is_unseen = all(view.cannot_show(change.place) for change in changes)
        self._fits = is_valid if is_unseen else Guard(view.rendition).fits
        affordable = _MOST_PLACES // (len(view.plain_places) + len(changes))
        self._trials = min(max(affordable, _FEWEST_TRIALS), _MOST_TRIALS)
        self._refused: set[Rendition] = set()

    def bisect(self, units: list[Sequence[Difference]]) -> list[Sequence[Difference]]:
        """Take in what fits, and return the units that do not."""
        if not units or self.attempt(units):
            return []
        if len(units) == 1 or self._trials <= 0:
            return units
        half = len(units) // 2
        return self.bisect(units[:half]) + self.bisect(units[half:])

    def attempt(self, units: list[Sequence[Difference]]) -> bool:
        if self._trials <= 0:
            return False
        self._trials -= 1
        taken = self._taken | {id(change) for unit in units for change in unit}
        # In their own order, which is that of the items that they add to a list.
        changes = (change for change in self._changes if id(change) in taken)
        manifest = _in_reading_order(manifest_of(applied(self._view.plain_places, changes)))
        if shape_of(manifest) is not self._view.to:
            return False
        candidate = self.result.with_manifest(manifest)
        if candidate in self._refused or not (candidate is self.result or self._fits(candidate)):
            self._refused.add(candidate)
            return False
        self.result = candidate
        self._taken = taken
        return True


def _in_reading_order(manifest: Object) -> Object:
    """Restored keys come last, and belong before the templates: the size first of all."""
    spec = manifest.get("spec")
    if not isinstance(spec, dict):
        return manifest
    blocks = ("runPolicy", "template", "launcherSpec", "workerSpec", "mpiReplicaSpecs")
    ranks = {key: rank for rank, key in enumerate((*SIZING, "", *blocks))}
    keys = sorted(spec, key=lambda key: ranks.get(key, ranks[""]))
    return manifest | {"spec": {key: spec[key] for key in keys}}
