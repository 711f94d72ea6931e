"""A job's name goes into the names of its pods, which have limits of their own."""

import re
from collections.abc import Iterator

from mpikit.model.fields import FieldPath, Object, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.manual import declare
from mpikit.model.shape import Shape

INVALID_JOB_NAME = declare(
    "invalid-job-name",
    Severity.ERROR,
    """The job's name cannot go into the names of its pods.

    A worker's host name is NAME-worker-INDEX, and has at most 63 characters. That leaves 54 for the
    name with up to 10 workers, and 53 with up to 100. The v2beta1 operator also wants a letter
    first, and no dot. It stores a job that breaks these rules, and never starts it.

    In older versions a dot is a warning, as is a name that only probably breaks a derived label.
    """,
)


_LABEL_LENGTH = 63
_GENERATED_SUFFIX = "xxxxx"
_STATEFUL_SET_SUFFIX = "-worker-0123456789"  # Its pods' revision label ends in a hash.
_SUBDOMAIN = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")


def check_name(manifest: Object, shape: Shape) -> Iterator[Finding]:
    at: FieldPath = ("metadata", "name")
    name = value_at(manifest, at)
    if not name and (prefix := value_at(manifest, ("metadata", "generateName"))):
        at, name = ("metadata", "generateName"), prefix + _GENERATED_SUFFIX
    if not name:
        return
    if fault := _bad_spelling(name, shape) or _too_long(name, shape, _last_worker(manifest), at):
        yield Finding(INVALID_JOB_NAME, *fault, at)


def _bad_spelling(name: str, shape: Shape) -> tuple[Severity, str, str] | None:
    if not _SUBDOMAIN.fullmatch(name):
        return (
            Severity.ERROR,
            f"Kubernetes refuses the name {name!r}",
            "use lower-case letters, digits and '-', with a letter first and no '-' last",
        )
    if shape is Shape.V2BETA1 and ("." in name or name[0].isdigit()):
        return (
            Severity.ERROR,
            f"the v2beta1 operator never starts a job named {name!r}, which is no host name",
            "replace each '.' with '-'" if "." in name else "start the name with a letter",
        )
    if "." in name:
        return (
            Severity.WARNING,
            "Open MPI cuts host names at the first dot, so it takes all workers for one host",
            "replace each '.' with '-'",
        )
    return None


def _too_long(
    name: str, shape: Shape, last_worker: int, at: FieldPath
) -> tuple[Severity, str, str] | None:
    for suffix, severity, derived in _derived_names(shape, last_worker):
        if (excess := len(name) + len(suffix) - _LABEL_LENGTH) > 0:
            room = _LABEL_LENGTH - len(suffix)
            room -= len(_GENERATED_SUFFIX) if at[-1] == "generateName" else 0
            return (
                severity,
                f"the name is too long: {derived} would have {_LABEL_LENGTH + excess} "
                f"characters, and {_LABEL_LENGTH} are allowed",
                f"shorten {at[-1]} to {room} characters",
            )
    return None


def _derived_names(shape: Shape, last_worker: int) -> Iterator[tuple[str, Severity, str]]:
    worker = f"-worker-{last_worker}"
    host = f"the host name NAME{worker}"
    if shape is Shape.V1:  # Bare pods may have longer names, but their host names are cut.
        yield "", Severity.ERROR, "the pods' job-name label"
        yield worker, Severity.WARNING, host
        return
    yield worker, Severity.ERROR, host
    if shape in (Shape.V1ALPHA1, Shape.V1ALPHA2_RELEASED):
        yield _STATEFUL_SET_SUFFIX, Severity.WARNING, "the revision label of the workers"


def _last_worker(manifest: Object) -> int:
    workers = value_at(manifest, ("spec", "mpiReplicaSpecs", "Worker", "replicas"))
    workers = workers or value_at(manifest, ("spec", "replicas"))
    return max(workers - 1, 0) if isinstance(workers, int) else 0
