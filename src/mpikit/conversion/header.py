"""An apiVersion or a kind that no cluster knows."""

import re

from mpikit.model.edit import Edit, Fix, Move, Set
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Severity
from mpikit.model.manual import declare
from mpikit.model.shape import GROUP, KIND, VERSIONS, Shape, shape_of
from mpikit.model.spelling import closest

MISSPELT_HEADER = declare(
    "misspelt-header",
    Severity.ERROR,
    """The apiVersion or the kind is nearly an MPIJob's, but no cluster knows it.

    kubectl answers "no matches for kind", and tools that select by kind pass over the job.
    Correcting a spelling is a safe fix. Where the version is missing or does not exist, the
    fix guesses one from the spec's shape, and is unsafe.
    """,
)

_OTHER_GROUPS = ("v1", "batch/v1", "apps/v1")  # Their version says nothing of an MPIJob's.


def require_shape(manifest: Object) -> Shape:
    if shape := shape_of(manifest):
        return shape
    raise InvalidJobError(*check_header(manifest))


def check_header(job: Object) -> list[Finding]:
    """Return what keeps a cluster from recognising `job` as an MPIJob."""
    if shape_of(job):
        return []
    kind = _check(job, "kind", KIND, safe=True)
    return _check(job, "apiVersion", *_api_version_meant(job)) + kind


def _check(job: Object, name: str, meant: str, safe: bool) -> list[Finding]:
    key = key_for(job, name)
    written = job.get(key)
    edits: list[Edit] = [] if key == name else [Move((key,), (name,))]
    edits += [] if written == meant else [Set((name,), meant)]
    if not edits:
        return []
    if key != name:
        message = f"`{key}` must be spelt `{name}`"
    elif written in (None, ""):
        message = f"the job has no `{name}`"
    else:
        message = f"no cluster knows an MPIJob by `{name}: {written}`"
    hint = f"write `{name}: {meant}`" + ("" if safe else f" (versions: {', '.join(VERSIONS)})")
    fix = Fix(tuple(edits), safe)
    return [Finding(MISSPELT_HEADER, Severity.ERROR, message, hint, (key,), key != name, fix)]


def _api_version_meant(job: Object) -> tuple[str, bool]:
    """Return the likeliest apiVersion, and whether the job itself leaves no doubt about it."""
    written = str(job.get(key_for(job, "apiVersion")))[:100]
    version = re.split(r"[/.\\]", written)[-1].strip().lower()
    if version in VERSIONS:
        return f"{GROUP}/{version}", written not in _OTHER_GROUPS
    spec = job.get("spec")
    keys = spec.keys() if isinstance(spec, dict) else set()
    if keys & {"launcherSpec", "workerSpec"}:
        return f"{GROUP}/v1alpha2", False
    if "template" in keys:
        return f"{GROUP}/v1alpha1", False
    return f"{GROUP}/{closest(version, ('v1alpha2', 'v2beta1')) or 'v2beta1'}", False


def key_for(data: Object, name: str) -> str:
    """Return the key that stands for `name`, such as `Kind` or `piVersion`."""
    if name in data:
        return name
    return (
        closest(name, [key for key in data if isinstance(key, str) and len(key) < 20][:20]) or name
    )
