"""Working out what a conversion leaves over."""

from collections.abc import Sequence

from mpikit.conversion.leftovers.annotation import ANNOTATION, Leftovers
from mpikit.conversion.leftovers.differences import Difference, differences, is_order
from mpikit.conversion.leftovers.places import (
    ABSENT,
    MAIN,
    Places,
    is_blank,
    places_of,
    template_of,
)
from mpikit.conversion.leftovers.view import WORKERS_ONLY, View, field_of
from mpikit.conversion.rendition import Rendition
from mpikit.model.fields import exists, is_within, same
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape

_ONE_ROLE_ONLY = [("spec", "containers", MAIN, key) for key in ("name", "command", "args")]
_INFERRED_FROM_V1 = {
    Shape.V1ALPHA2_RELEASED: [("spec", "mpiDistribution")],
    Shape.V2BETA1: [("spec", "mpiImplementation"), ("spec", "runLauncherAsWorker")],
}


def take(
    source: Rendition, converted: Rendition, shared: Sequence[str] | None = None
) -> tuple[Leftovers, bool]:
    """Return what leads from `converted` back to `source`, and whether the way back needs it."""
    wanted = places_of(source.manifest)
    if shared is None:
        shared = _shared(wanted, source.shape) if converted.shape is Shape.V1ALPHA1 else []
    view = View(converted, source.shape, shared)
    changes = [
        change
        if field_of(change.place) or is_order(change.place, change.value)
        else change._replace(was=view.shown_for(change.place))
        for change in differences(_once_annotated(view.base), wanted)
    ]
    if changes and converted.shape is Shape.V1:
        changes += _pins(wanted, view)
    settings = settings_used(source.settings, source, converted)
    leftovers = Leftovers(settings, converted.shape, changes, view.digest, view.stated, shared)
    if view.passed:  # Without an entry, nothing is passed on.
        changes = list(differences(_once_annotated(view.plain_places), wanted))
    return leftovers, bool(changes)


def settings_used(settings: Settings, *renditions: Rendition) -> Settings:
    shapes = [rendition.shape for rendition in renditions]
    has_total = any(
        exists(manifest, ("spec", total)) and not exists(manifest, ("spec", f"{total}PerNode"))
        for manifest in (rendition.manifest for rendition in renditions)
        for total in ("gpus", "processingUnits")
    )
    has_units = Shape.V1ALPHA1 in shapes or Shape.V1ALPHA2 in shapes
    return Settings(
        settings.units_per_node if has_total else None,
        settings.processing_resource if has_units else None,
        settings.v1_operator if Shape.V1 in shapes else None,
    )


def _pins(wanted: Places, view: View) -> list[Difference]:
    """Record even what v1's launcher implies, or an edit to that launcher would change it."""
    pins = (Difference(at, wanted.get(at, ABSENT)) for at in _INFERRED_FROM_V1.get(view.to, ()))
    return [pin for pin in pins if same(view.base.get(pin.place, ABSENT), pin.value)]


def _once_annotated(places: Places) -> Places:
    """Taking an annotation off also takes an empty mapping that was there before it."""
    blank = [at for at in (ANNOTATION[:1], ANNOTATION[:2]) if at in places and is_blank(places[at])]
    return {at: value for at, value in places.items() if at not in blank} if blank else places


def _shared(places: Places, shape: Shape) -> list[str]:
    """Roles that differ in nothing have even those fields in common that v1alpha1 gives to one."""
    launcher, worker = (_template(places, role, shape) for role in ("Launcher", "Worker"))
    if worker and not same(launcher, worker):
        return []
    filled = [place for place, value in launcher.items() if value]
    return [key for key, part in WORKERS_ONLY.items() if any(is_within(at, part) for at in filled)]


def _template(places: Places, role: str, shape: Shape) -> Places:
    at = template_of(role, shape)
    within = {place[len(at) :]: value for place, value in places.items() if is_within(place, at)}
    return {place: value for place, value in within.items() if place not in _ONE_ROLE_ONLY}
