"""Versions that the cluster does not serve."""

from collections.abc import Sequence

from mpikit.model.edit import Fix
from mpikit.model.finding import Finding, Severity
from mpikit.model.manual import declare
from mpikit.model.shape import VERSIONS, Shape

DEFAULT_SERVED = ("v1", "v2beta1")
"""What today's operators serve: the Training Operator v1, and the MPI Operator v2beta1."""
MOVE_TO_SERVED = Fix((), safe=False)
"""It has no edits, as the job is converted only when the fix is made."""

UNSERVED_VERSION = declare(
    "unserved-version",
    Severity.WARNING,
    """The cluster does not serve this version of MPIJob.

    kubectl answers "no matches for kind". Changing `apiVersion` alone is not enough, as the
    versions differ in fields and in behaviour: `mpikit migrate` carries both over, and so
    does `--unsafe-fixes`. If your cluster does serve the version, say so with `--served`.
    """,
)


def check_served(shape: Shape, served: Sequence[str], *, can_move: bool) -> list[Finding]:
    if shape.version in served:
        return []
    message = f"{shape.api_version} is not among the served versions ({', '.join(served)})"
    hint = f"run `mpikit migrate --to {newest_served(served)}`, or name your versions with --served"
    fix = MOVE_TO_SERVED if can_move else None
    return [Finding(UNSERVED_VERSION, Severity.WARNING, message, hint, ("apiVersion",), fix=fix)]


def newest_served(served: Sequence[str]) -> Shape:
    """Return the newest served layout that an upstream operator runs."""
    shape = Shape(max(served, key=VERSIONS.index))
    return Shape.V1ALPHA2_RELEASED if shape is Shape.V1ALPHA2 else shape
