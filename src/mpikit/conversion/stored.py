"""Reading what a cluster has stored, which need not be valid and must still be served."""

from mpikit.conversion.shapes.v2beta1 import SSH_FOLDER
from mpikit.model.fields import FieldPath, Object, same, value_at, without
from mpikit.model.finding import Finding, Severity
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape
from mpikit.schemas import check
from mpikit.schemas.unknown import UNKNOWN_FIELD, UNKNOWN_ROLE
from mpikit.schemas.values import INVALID_VALUE, MISSING_FIELD

_CRD_DEFAULTS: dict[FieldPath, object] = {
    ("spec", "slotsPerWorker"): 1,
    ("spec", "runLauncherAsWorker"): False,
    ("spec", "sshAuthMountPath"): SSH_FOLDER,
    ("spec", "launcherCreationPolicy"): "AtStartup",
    ("spec", "mpiImplementation"): "OpenMPI",
    ("spec", "runPolicy", "suspend"): False,
}


def is_fatal(error: Finding) -> bool:
    """Tell whether a stored job with this error must not run."""
    return error.rule != UNKNOWN_FIELD


def is_storable(manifest: Object, shape: Shape, settings: Settings) -> bool:
    """The API server checks nothing after a conversion, and one wrong type breaks a whole list."""
    findings = check(manifest, shape, False, False, settings.v1_operator).findings
    return all(f.severity is not Severity.ERROR or _passes_crd(f) for f in findings)


def _passes_crd(error: Finding) -> bool:
    is_free_text = error.path[-1:] in (("restartPolicy",), ("cleanPodPolicy",))
    return error.rule in (MISSING_FIELD, UNKNOWN_ROLE) or (
        error.rule == INVALID_VALUE and is_free_text
    )


def without_crd_defaults(manifest: Object) -> Object:
    """The API server filled these in, so they must not read as the author's choice."""
    for path, default in _CRD_DEFAULTS.items():
        if same(value_at(manifest, path), default):
            manifest = without(manifest, path)
    return manifest
