"""A spec that has the shape of another version than its header names."""

from typing import NamedTuple

from mpikit.model.edit import Fix, Set
from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Severity
from mpikit.model.manual import declare
from mpikit.model.shape import Shape

HEADER_BODY_MISMATCH = declare(
    "header-body-mismatch",
    Severity.ERROR,
    """The apiVersion names one version, and the spec has the shape of another.

    This is what is left when someone upgrades a job by editing its first line. A CRD with a schema
    refuses the job; an older one stores it, and the operator finds no pods to create.

    Put the old apiVersion back, and let `mpikit migrate` change header and body together.
    """,
)
MIXED_SHAPES = declare(
    "mixed-layouts",
    Severity.ERROR,
    """A v1alpha2 job has fields of both shapes that go by that name.

    The proposal has launcherSpec, workerSpec and processingUnits. What upstream released has
    mpiReplicaSpecs. No operator reads both, so half of such a job would be lost.
    """,
)


_PROPOSAL = ("launcherSpec", "workerSpec")
_ONLY_IN_PROPOSAL = (
    *_PROPOSAL,
    "processingUnits",
    "processingUnitsPerNode",
    "processingResourceType",
)
_MARKS = {
    Shape.V1ALPHA1: ("template",),
    Shape.V1ALPHA2: _PROPOSAL,
    Shape.V1ALPHA2_RELEASED: ("mpiReplicaSpecs",),
    Shape.V1: ("mpiReplicaSpecs",),
    Shape.V2BETA1: ("mpiReplicaSpecs",),
}
_DROPPED_AFTER = {
    Shape.V1ALPHA2_RELEASED: ("mpiDistribution", "backoffLimit", "activeDeadlineSeconds"),
    Shape.V1: ("cleanPodPolicy", "mainContainer"),
}


class Disagreement(NamedTuple):
    finding: Finding
    manifest: Object
    """The manifest as it was probably meant, so that the rest of it can still be checked."""
    shape: Shape


def check_body(manifest: Object, claimed: Shape) -> Disagreement | None:
    spec = manifest.get("spec")
    if not isinstance(spec, dict):
        return None
    if claimed is Shape.V1ALPHA2_RELEASED and any(key in spec for key in _ONLY_IN_PROPOSAL):
        return _mixed_shapes(manifest, spec)
    if _mark(spec, claimed):
        return None
    actual = _shape_of_body(spec)
    return _mismatch(manifest, claimed, actual) if actual else None


def _mark(spec: Object, shape: Shape) -> str | None:
    return next((key for key in _MARKS[shape] if key in spec), None)


def _shape_of_body(spec: Object) -> Shape | None:
    if "mpiReplicaSpecs" not in spec:
        return next((shape for shape in _MARKS if _mark(spec, shape)), None)
    older = (shape for shape, keys in _DROPPED_AFTER.items() if any(key in spec for key in keys))
    return next(older, Shape.V2BETA1)


def _mismatch(manifest: Object, claimed: Shape, actual: Shape) -> Disagreement:
    hint = f"write apiVersion: {actual.api_version}"
    if list(Shape).index(actual) < list(Shape).index(claimed):
        hint += ", then let `mpikit migrate` move the job"
    finding = Finding(
        HEADER_BODY_MISMATCH,
        Severity.ERROR,
        f"the header says {claimed.version}, but the spec is written for {actual.version}: "
        f"it has {_mark(manifest['spec'], actual)} and no {_MARKS[claimed][0]}",
        hint,
        ("apiVersion",),
        fix=Fix((Set(("apiVersion",), actual.api_version),), safe=False),
    )
    return Disagreement(finding, {**manifest, "apiVersion": actual.api_version}, actual)


def _mixed_shapes(manifest: Object, spec: Object) -> Disagreement:
    strays = [key for key in spec if key in _ONLY_IN_PROPOSAL]
    finding = Finding(
        MIXED_SHAPES,
        Severity.ERROR,
        f"{strays[0]} and mpiReplicaSpecs belong to two different shapes of v1alpha2",
        f"keep either mpiReplicaSpecs, as upstream released it, or {' and '.join(strays)}",
        ("spec", strays[0]),
        on_key=True,
    )
    released = {key: value for key, value in spec.items() if key not in (*strays, "replicas")}
    return Disagreement(finding, {**manifest, "spec": released}, Shape.V1ALPHA2_RELEASED)
