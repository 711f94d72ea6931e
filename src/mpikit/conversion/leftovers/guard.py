"""Deciding whether two manifests of different shapes are one job. This bounds what leftovers do."""

from mpikit.conversion.adapting.launcher import on_master
from mpikit.conversion.leftovers.places import ABSENT, Place, Places, is_blank, places_of
from mpikit.conversion.rendition import Rendition
from mpikit.conversion.stored import is_fatal
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object
from mpikit.model.job import Job, Role
from mpikit.model.sizing import lower

_ASIDE = ("metadata", "status", "launcher", "worker", "run_policy")
_SPELLING = ("origins", "ignored", "main_container", "launcher_on_master")


class Guard:
    """Leftovers may bring back what the `view` cannot show, but not contradict what it does."""

    def __init__(self, view: Rendition) -> None:
        self._view = view
        self._facts: dict[Rendition, Places] = {}

    def fits(self, candidate: Rendition) -> bool:
        """Accept a valid manifest that converts to the view, or that the view converts to.

        The test is symmetric, so what it accepts now it accepts on the way back. It judges spec
        and status apart, so no status has a say in which spec comes back.
        """
        if not is_valid(candidate):
            return False
        parts = self._strays(candidate, self._view)
        return not parts or not parts & self._strays(self._view, candidate)

    def _strays(self, source: Rendition, other: Rendition) -> set[str]:
        """Name the parts in which `source`, converted, says something else than `other`.

        What `other` says may have no place in the shape of `source`. So each fact may also be
        what is left of it after a trip there.
        """
        arrived = source.to(other.shape)
        if arrived.manifest == other.manifest:
            return set()
        got = self._facts_of(arrived)
        strays: set[Place] | None = None
        for is_trip in (False, True):
            allowed = other.to(source.shape).to(other.shape) if is_trip else other
            if allowed.is_readable == arrived.is_readable:
                facts = self._facts_of(allowed)
                places = got.keys() | facts.keys() if strays is None else strays
                strays = {at for at in places if got.get(at, ABSENT) != facts.get(at, ABSENT)}
                if not strays:
                    break
        if strays is None:
            return {"spec", "status"}
        return {"status" if place[0] == "status" else "spec" for place in strays}

    def _facts_of(self, rendition: Rendition) -> Places:
        if rendition not in self._facts:
            self._facts[rendition] = _read_facts(rendition)
        return self._facts[rendition]


def is_valid(candidate: Rendition) -> bool:
    if not candidate.strict:
        return not candidate.unstorable
    try:
        return bool(candidate.valid_job)
    except InvalidJobError:
        return False


def _read_facts(rendition: Rendition) -> Places:
    """Return what the job's operator would do, however the manifest spells it."""
    manifest = rendition.manifest
    told: Object = {"metadata": manifest.get("metadata")}
    if not rendition.is_readable:
        told |= {"status": manifest.get("status"), "unread": manifest.get("spec")}
        return _filled(told)
    job = _spelled_out(rendition.job)
    roles = {role.name.value: _role_facts(role, job) for role in job.roles}
    told |= {key: value for key, value in job._asdict().items() if key not in _ASIDE + _SPELLING}
    told |= job.run_policy._asdict() | {
        "status": job.status,
        "is_faulty": any(map(is_fatal, rendition.errors)),
        "spec": {"mpiReplicaSpecs": roles, "mainContainer": job.main_container},
    }
    facts = _filled(told)
    facts.pop(("spec", "mainContainer"), None)  # It has served to tell which container is main.
    return facts


def _spelled_out(job: Job) -> Job:
    try:
        return lower(job)
    except InvalidJobError:
        return job


def _role_facts(role: Role, job: Job) -> Object:
    template = role.template
    if job.launcher_on_master is True and role is job.launcher:
        template = template | {"spec": role.pod | on_master()}
    return {"template": template, "restartPolicy": role.restart_policy}


def _filled(told: Object) -> Places:
    """A worker's limit of 0 says what none does, and v1alpha1 leaves it out."""
    return {
        place: value
        for place, value in places_of(told).items()
        if not (is_blank(value) or (value in (0, "0") and {"Worker", "limits"} <= {*place}))
    }
