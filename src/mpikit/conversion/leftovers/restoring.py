"""Putting leftovers back, but only those that no edit has overtaken."""

from collections.abc import Callable
from typing import NamedTuple

from mpikit.conversion.leftovers.differences import Difference, apply_differences
from mpikit.model.fields import Object

_MOST_UNITS = 200  # Each costs a conversion, and anyone may write an annotation.
_SIZE = (
    "gpus",
    "gpusPerNode",
    "processingUnits",
    "processingUnitsPerNode",
    "processingResourceType",
    "replicas",
    "slotsPerWorker",
)
_COUPLED = {
    **dict.fromkeys((*_SIZE, "resources"), "sizing"),
    **dict.fromkeys(("restartPolicy", "backoffLimit"), "restarts"),
    **dict.fromkeys(("launcherOnMaster", "tolerations", "affinity"), "placement"),
    **{key: key for key in ("status", "cleanPodPolicy", "activeDeadlineSeconds")},
}


class Restored(NamedTuple):
    manifest: Object
    dropped: list[str]
    """The names of the units that no longer fit."""


def restore(base: Object, changes: list[Difference], fits: Callable[[Object], bool]) -> Restored:
    """Apply each unit of coupled differences after which the manifest still `fits`."""
    whole = _in_reading_order(apply_differences(base, changes))
    if fits(whole):
        return Restored(whole, [])
    units: dict[str, list[Difference]] = {}
    for change in changes:
        units.setdefault(_unit_of(change), []).append(change)
    manifest, dropped = base, []
    for position, (name, unit) in enumerate(units.items()):
        if position < _MOST_UNITS and fits(candidate := apply_differences(manifest, unit)):
            manifest = candidate
        else:
            dropped.append(name)
    return Restored(_in_reading_order(manifest), dropped)


def _unit_of(change: Difference) -> str:
    steps = [step if isinstance(step, str) else step["name"] for step in change["path"]]
    keys = [step for step in change["path"] if isinstance(step, str)]
    unit = next((_COUPLED[key] for key in keys if key in _COUPLED), None)
    if unit == "sizing" and ("Launcher" in keys or "launcherSpec" in keys):
        unit = None
    if "mainContainer" in keys or (keys[-1:] == ["containers"] and "Worker" in keys):
        unit = "mainContainer"
    return unit or ".".join(steps)


def _in_reading_order(manifest: Object) -> Object:
    """Restored keys come last, and belong before the templates: the size first of all."""
    spec = manifest.get("spec")
    if not isinstance(spec, dict):
        return manifest
    blocks = ("runPolicy", "template", "launcherSpec", "workerSpec", "mpiReplicaSpecs")
    ranks = {key: rank for rank, key in enumerate((*_SIZE, "", *blocks))}
    keys = sorted(spec, key=lambda key: ranks.get(key, ranks[""]))
    return manifest | {"spec": {key: spec[key] for key in keys}}
