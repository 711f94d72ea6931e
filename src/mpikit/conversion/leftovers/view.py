"""A converted job as the way back sees it: what it gives by itself, and where it was edited."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from mpikit.conversion.adapting.launcher import SERVICE_ACCOUNT_KEYS
from mpikit.conversion.crossing import UNIT_SHAPES
from mpikit.conversion.leftovers.differences import Difference, applied, digest
from mpikit.conversion.leftovers.places import MAIN, Place, Places, places_of, template_of
from mpikit.conversion.rendition import Rendition
from mpikit.model.fields import FieldPath, Json, exists, is_within, value_at
from mpikit.model.shape import Shape

WORKERS_ONLY: dict[str, Place] = {
    "resources": ("spec", "containers", MAIN, "resources"),
    **{key: ("spec", key) for key in SERVICE_ACCOUNT_KEYS},
}
"""What v1alpha1 does not give its launcher, within the template."""
WORKER = "Worker"
"""Stated as `none` while the way back gives the job no such role."""
SIZE = ("gpus", "gpusPerNode", "processingUnits", "processingUnitsPerNode", "replicas")

_LIMITS = {"backoffLimit": "backoff_limit", "activeDeadlineSeconds": "active_deadline_seconds"}
_RUN_POLICY = _LIMITS | {
    "ttlSecondsAfterFinished": "ttl_seconds_after_finished",
    "schedulingPolicy": "scheduling_policy",
    "suspend": "suspend",
    "managedBy": "managed_by",
}
_TEMPLATES = {"template": "Launcher", "launcherSpec": "Launcher", "workerSpec": "Worker"}
_ONE_TEMPLATE = template_of("Worker", Shape.V1ALPHA1)


def field_of(place: Sequence[str]) -> str | None:
    """Name a field of the job as a whole by one word, wherever its shape keeps it."""
    match place:
        case ["spec", "mpiReplicaSpecs", "Worker", "replicas"]:
            return "size"
        case ["spec", "mpiReplicaSpecs", role, "replicas" | "restartPolicy" as key]:
            return f"{role}.{key}"
        case ["spec", template, "spec", "restartPolicy"] if template in _TEMPLATES:
            return f"{_TEMPLATES[template]}.restartPolicy"
        case ["spec", "runPolicy", key] | ["spec", key]:
            return "size" if key in SIZE else key.replace("mpiDistribution", "mpiImplementation")
    return None


class View:
    """`rendition` is the job as it stands, and `to` the shape that it goes back to."""

    def __init__(self, rendition: Rendition, to: Shape, shared: Sequence[str] = ()) -> None:
        self.rendition = rendition
        self.to = to
        self.plain = rendition.to(to)
        self._shared = shared
        self._worker = template_of("Worker", to)[:3]

    @cached_property
    def places(self) -> Places:
        return places_of(self.rendition.manifest)

    @cached_property
    def plain_places(self) -> Places:
        return places_of(self.plain.manifest)

    @cached_property
    def passed(self) -> dict[Place, Difference]:
        """What the view shows for the other shape's sake, by the place where it does.

        Its own operator makes nothing of these values, so the plain conversion leaves them out.
        """
        return {
            at: Difference(place, self.places[at])
            for at, place in self._passed_on()
            if self.places.get(at) is not None
        }

    @cached_property
    def base(self) -> Places:
        """What the view gives by itself. Leftovers are differences from this."""
        return applied(self.plain_places, self.passed.values())

    @cached_property
    def digest(self) -> str:
        return digest(self.rendition.manifest.get("spec"))

    @cached_property
    def stated(self) -> dict[str, str]:
        shallow = (place for place in self.places if len(place) <= 4 and field_of(place))
        digests = {_key(place): digest(self.places[place]) for place in shallow}
        for path in self.ignored:
            digests[_key(path)] = digest(value_at(self.rendition.manifest, path))
        if not exists(self.plain.manifest, self._worker):
            digests[WORKER] = "none"
        return {key: value for key, value in digests.items() if value}

    @cached_property
    def ignored(self) -> list[FieldPath]:
        ignored = self.rendition.job.ignored if self.rendition.is_readable else ()
        return [path for path, _ in ignored if path not in self.passed]

    def edited_fields(self, stated: Mapping[str, str]) -> set[str | None]:
        """Name the fields that are not as they were `stated`, and take effect."""
        keys = {key for key, _ in self.stated.items() ^ stated.items()}
        return {field_of(["spec", *key.split(".")]) for key in keys - set(map(_key, self.ignored))}

    def is_workers(self, place: Place) -> bool:
        return is_within(place, self._worker)

    def is_edited(self, path: FieldPath, stated: Mapping[str, str]) -> bool:
        return self.stated.get(_key(path)) != stated.get(_key(path))

    def shown_for(self, place: Place) -> str:
        """Return a digest of what the view shows in the stead of a place within a pod or status."""
        if within := self._within_cleared(place):
            return digest(self.places.get(_ONE_TEMPLATE + within))
        return digest(self.base[place] if place in self.base else self._left_out(place))

    def cannot_show(self, place: Place) -> bool:
        """Tell, with no conversion, of some places that no value there can contradict the view."""
        return bool(self._within_cleared(place)) and exists(self.plain.manifest, self._worker)

    def within_hidden_launcher(self, place: Place) -> Place | None:
        """Return the rest of a place in the launcher's template, if the view shows the workers'."""
        launcher = template_of("Launcher", self.to)
        if self.rendition.shape is Shape.V1ALPHA1 and is_within(place, launcher):
            return place[len(launcher) :]
        return None

    def _within_cleared(self, place: Place) -> Place | None:
        within = self.within_hidden_launcher(place)
        is_cleared = within and any(is_within(within, part) for part in WORKERS_ONLY.values())
        return within if is_cleared else None

    def _left_out(self, place: Place) -> Json:
        """Return what the view shows and the plain conversion drops, such as an idle command."""
        shape = self.rendition.shape
        for role in () if Shape.V1ALPHA1 in (shape, self.to) else ("Launcher", "Worker"):
            if is_within(place, template := template_of(role, self.to)):
                return self.places.get(template_of(role, shape) + place[len(template) :])
        return None

    def _passed_on(self) -> Iterator[tuple[Place, Place]]:
        if not self.rendition.is_readable:
            return
        job, to = self.rendition.job, self.to
        for at in self.places if self._shared else ():
            within = at[len(_ONE_TEMPLATE) :]
            if any(is_within(at, _ONE_TEMPLATE + WORKERS_ONLY[key]) for key in self._shared):
                yield at, template_of("Launcher", to) + within
        if job.shape in UNIT_SHAPES or job.uses_ssh:
            return
        has_run_policy = to in (Shape.V1, Shape.V2BETA1)
        for key, field in (_RUN_POLICY if has_run_policy else _LIMITS).items():
            if field not in job.origins:
                at = ("spec", "runPolicy", key)
                yield at, at if has_run_policy else ("spec", key)
        main = ("spec", "containers", MAIN)
        worker = template_of("Worker", to) + main
        is_ignored = job.worker and not job.worker.main_index and "args" not in job.worker.main
        if is_ignored and to is not Shape.V1ALPHA1 and (*worker, "name") in self.plain_places:
            yield (*template_of("Worker", job.shape), *main, "args"), (*worker, "args")


def _key(path: FieldPath) -> str:
    return ".".join(map(str, path[1:]))
