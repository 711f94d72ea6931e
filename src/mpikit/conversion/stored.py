"""Reading what a cluster has stored, which need not be valid and must still be served."""

from mpikit.conversion.shapes.v2beta1 import SSH_FOLDER
from mpikit.model.fields import FieldPath, Object, same, value_at, without
from mpikit.model.finding import Finding, errors_in
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape
from mpikit.schemas import check
from mpikit.schemas.merging import is_list_key
from mpikit.schemas.unknown import UNKNOWN_FIELD, UNKNOWN_ROLE
from mpikit.schemas.values import INVALID_VALUE, MISSING_FIELD

STORED = Shape.V2BETA1

_CRD_DEFAULTS: dict[FieldPath, object] = {
    ("spec", "slotsPerWorker"): 1,
    ("spec", "runLauncherAsWorker"): False,
    ("spec", "sshAuthMountPath"): SSH_FOLDER,
    ("spec", "launcherCreationPolicy"): "AtStartup",
    ("spec", "mpiImplementation"): "OpenMPI",
    ("spec", "runPolicy", "suspend"): False,
}


def is_fatal(error: Finding) -> bool:
    """Tell whether a stored job with this error must not run. Nothing refuses a status."""
    return error.rule != UNKNOWN_FIELD and error.path[:1] != ("status",)


def unstorable(manifest: Object, shape: Shape, settings: Settings) -> list[Finding]:
    """The API server checks nothing after a conversion, and one wrong type breaks a whole list."""
    findings = check(manifest, shape, False, False, settings.v1_operator).findings
    return [error for error in errors_in(findings) if not _passes_crd(error)]


def _passes_crd(error: Finding) -> bool:
    if error.rule == MISSING_FIELD:  # Server-side apply cannot merge an item that lacks its key.
        return not is_list_key(error.path)
    is_free_text = error.path[-1:] in (("restartPolicy",), ("cleanPodPolicy",))
    return error.rule == UNKNOWN_ROLE or (error.rule == INVALID_VALUE and is_free_text)


def without_crd_defaults(manifest: Object) -> Object:
    """The API server filled these in, so they must not read as the author's choice."""
    for path, default in _CRD_DEFAULTS.items():
        if same(value_at(manifest, path), default):
            manifest = without(manifest, path)
    return manifest
