"""Kueue's labels and annotations: their names, their places and their values."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mpikit.linting.facts import once_per_job
from mpikit.linting.launch.words import is_literal, shown, whole_number
from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Fix, Move
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role
from mpikit.model.spelling import closest

_DOMAIN = "kueue.x-k8s.io"
_QUEUE, _TIME_LIMIT = "queue-name", "max-exec-time-seconds"
_GROUP, _OFFSET, _SLICE_SIZE = "podset-group-name", "pod-index-offset", "podset-slice-size"
_LEVELS = ("podset-required-topology", "podset-preferred-topology")
_UNCONSTRAINED, _SLICE_LEVEL = "podset-unconstrained-topology", "podset-slice-required-topology"
_SLICE_LAYERS = f"{_SLICE_LEVEL}-constraints"

_JOB_LABELS = (_QUEUE, "priority-class", _TIME_LIMIT)
_SLICES = (_SLICE_LEVEL, _SLICE_SIZE, _SLICE_LAYERS)
_POD_ANNOTATIONS = (*_LEVELS, _UNCONSTRAINED, *_SLICES, _GROUP, _OFFSET)
_ON_PODS = ("local-queue-name", "cluster-queue-name")
"""Kueue writes these on pods. On a job, they are a mix-up."""
_OTHERS = frozenset(
    {"admission-gated-by", "elastic-job", "job-min-parallelism", "job-uid"}
    | {"job-owner-gvk", "job-owner-name", "managed", "multikueue-origin"}
    | {"multikueue-origin-uid", "pod-group-name", "pod-group-total-count", "podset", "workload"}
    | {"pod-suspending-parent", "prebuilt-workload-name", "priority-boost", "role-hash"}
    | {"safe-to-forcefully-delete", "workload-slice-name"}
)
"""Kueue sets these itself, or reads them in more places than one."""
_ABOUT = ["labels", "annotations"]


class _Key(NamedTuple):
    name: str
    """What follows the slash."""
    value: str
    at: FieldPath
    role: Role | None
    """None for the job's own metadata."""

    @property
    def in_domain(self) -> bool:
        return self.at[-1] == f"{_DOMAIN}/{self.name}"

    @property
    def is_in_place(self) -> bool:
        home = (True, "labels") if self.name in _JOB_LABELS else (False, "annotations")
        return self.in_domain and (self.role is None, self.at[-2]) == home


@once_per_job
def _keys(job: Job) -> list[_Key]:
    """Return the keys that are Kueue's, or seem meant to be."""
    owners = [(None, job.metadata, ("metadata",))] + [
        (role, role.template.get("metadata") or {}, (*role.at, "metadata")) for role in job.roles
    ]
    return [
        _Key(_parts(key)[1], str(value), (*at, section, key), role)
        for role, metadata, at in owners
        for section in _ABOUT
        for key, value in (metadata.get(section) or {}).items()
        if ("kueue" in key.lower() or "x-k8s" in key) and _may_be_kueues(key)
    ]


def _parts(key: str) -> tuple[str, str]:
    """Split a key into its domain and its name, also where the slash is mistyped."""
    if "/" not in key and key.startswith(_DOMAIN):
        return _DOMAIN, key[len(_DOMAIN) + 1 :]
    return key.rpartition("/")[::2]


def _may_be_kueues(key: str) -> bool:
    domain = _parts(key)[0].lower()
    if not is_literal(key) or domain.endswith(f".{_DOMAIN}"):
        return False
    return domain.startswith("kueue") or closest(domain, [_DOMAIN]) is not None


@rule("kueue-key-misspelt", Severity.WARNING, about=_ABOUT)
def kueue_key_misspelt(job: Job) -> Iterator[Problem]:
    """A label or an annotation is nearly one of Kueue's.

    Kueue takes no notice of it. A job with a misspelt `kueue.x-k8s.io/queue-name` starts at
    once and outside every quota, or stays suspended for good.

    This is a hint for a key in Kueue's domain that resembles none that mpikit knows.
    """
    for key in _keys(job):
        if key.in_domain and _is_known(key):
            continue
        message = f"Kueue does not know {shown(str(key.at[-1]))}"
        if name := _meant(key.name):
            target = (*key.at[:-1], f"{_DOMAIN}/{name}")
            is_free = all(other.at != target for other in _keys(job))
            fix = Fix((Move(key.at, target),), safe=False) if is_free else None
            yield Problem(key.at, message, f"write {target[-1]}", on_key=True, fix=fix)
        elif key.in_domain:
            hint = "look it up in the list of Kueue's labels and annotations"
            yield Problem(key.at, message, hint, on_key=True, severity=Severity.HINT)


def _is_known(key: _Key) -> bool:
    if key.name in _ON_PODS:
        return key.role is not None
    return key.name in _JOB_LABELS + _POD_ANNOTATIONS or key.name in _OTHERS


def _meant(name: str) -> str | None:
    """Allow for wrong letters, or for one word more or less, as in `required-topology`."""
    known = _JOB_LABELS + _POD_ANNOTATIONS
    words = set(re.split("[-_]", name.lower()))
    near = [each for each in known if len(words ^ set(each.split("-"))) == 1]
    near = [_QUEUE] if "queue" in words else near
    return closest(name, known) or (near[0] if len(near) == 1 else None)


@rule("kueue-key-misplaced", Severity.WARNING, about=_ABOUT)
def kueue_key_misplaced(job: Job) -> Iterator[Problem]:
    """A label or an annotation of Kueue's stands where Kueue does not look for it.

    The queue, the priority class and the time limit are labels of the job. What concerns
    topology is an annotation of a role's pod template. A copy that agrees with the one in
    the right place is not reported.
    """
    keys = [key for key in _keys(job) if key.in_domain]
    for key in keys:
        if key.is_in_place or key.name not in _JOB_LABELS + _POD_ANNOTATIONS:
            continue
        heeded = [other.value for other in keys if other.name == key.name and other.is_in_place]
        if key.value in heeded or not all(map(is_literal, heeded)):
            continue
        on_job = key.name in _JOB_LABELS
        home = "the job's labels" if on_job else "the annotations of a role's template"
        message = f"Kueue reads {key.at[-1]} only in {home}"
        because = (("metadata", "labels"),) if on_job else _annotations_at(job)
        hint = f"remove it, as {shown(heeded[0])} counts" if heeded else "move it there"
        yield Problem(key.at, message, hint, on_key=True, because=because)


@rule("kueue-request-invalid", Severity.WARNING, about=_ABOUT)
def kueue_request_invalid(job: Job) -> Iterator[Problem]:
    """Kueue's labels and annotations contradict each other, or have a value that it refuses.

    Kueue's webhook refuses the job, or its pods stay gated. A role takes one kind of topology.
    A slice needs both its level and its size. A group joins the launcher and the workers, with
    the same topology on both, and goes with neither slices nor `pod-index-offset`.
    """
    keys = [key for key in _keys(job) if key.is_in_place]
    if not keys:
        return
    for key in keys:
        if is_literal(key.value) and (expected := _expected(job, key)):
            message = f"Kueue refuses {shown(key.value)} as {key.name}"
            yield Problem(key.at, message, f"write {expected}")
    each = [{key.name: key for key in keys if key.role is role} for role in job.roles]
    for own, other in zip(each, [*each[1:], each[0] if each[1:] else {}], strict=True):
        for key, message, hint in _conflicts(own, other):
            yield Problem(key.at, message, hint, on_key=True, because=_annotations_at(job))
            break


def _annotations_at(job: Job) -> tuple[FieldPath, ...]:
    return tuple((*role.at, "metadata", "annotations") for role in job.roles)


def _expected(job: Job, key: _Key) -> str | None:
    """Say what a value should be, if it is not."""
    number = whole_number(key.value)
    if key.name in (_TIME_LIMIT, _SLICE_SIZE) and not number:
        return "a whole number above 0"
    pods = job.known_workers if key.role is job.worker else 1
    if key.name == _SLICE_SIZE and number and pods and number > pods:
        return f"at most the role's number of pods, {pods}"
    if key.name == _OFFSET and number is None:
        return "a whole number"
    if key.name == _GROUP and number is not None:
        return "a name, not a number"
    if key.name == _UNCONSTRAINED and key.value.lower() not in ("true", "false", *"tf10"):
        return '"true" or "false"'
    is_marker = key.value.isupper()
    if key.name == _QUEUE and not is_marker and not re.fullmatch(r"[a-z0-9.-]+", key.value):
        return "a LocalQueue's name, which has only small letters, digits, - and ."
    return None


def _conflicts(own: dict[str, _Key], other: dict[str, _Key]) -> Iterator[tuple[_Key, str, str]]:
    """Yield what is at odds in one role's annotations, given those of the other role."""
    kinds = (*_LEVELS, _UNCONSTRAINED)
    exclusive = [(first, second) for at, first in enumerate(kinds) for second in kinds[at + 1 :]]
    exclusive += [(_GROUP, name) for name in (_OFFSET, *_SLICES)]
    exclusive += [(_SLICE_LAYERS, name) for name in (_SLICE_LEVEL, _SLICE_SIZE)]
    for first, second in exclusive:
        if first in own and second in own:
            yield own[second], f"{second} does not go with {first}", "keep one of them"
    for name, needed in ((_SLICE_LEVEL, _SLICE_SIZE), (_SLICE_SIZE, _SLICE_LEVEL)):
        if name in own and needed not in own:
            yield own[name], f"{name} needs {needed} beside it", f"add {_DOMAIN}/{needed}"
    if group := own.get(_GROUP):
        levels = [name for name in _LEVELS if name in own]
        if not levels:
            yield group, "a group needs a topology", f"add {_DOMAIN}/{_LEVELS[0]}"
        for name in (_GROUP, *levels):
            is_second = group.role is not None and group.role.name == "Worker"
            if name not in other or (is_second and other[name].value != own[name].value):
                message = f"both roles of a group must have the same {name}"
                yield own[name], message, "give the launcher and the workers the same"
