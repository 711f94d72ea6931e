"""Showing a cluster's job in another version. One failure would break a whole list."""

import logging

from mpikit.conversion import Conversion, convert, served_shape, validate
from mpikit.conversion.header import require_shape
from mpikit.conversion.leftovers.annotation import ANNOTATION, without_annotation
from mpikit.conversion.plain import with_empty_spec
from mpikit.model.fields import Object, exists, same, value_at, with_value, without
from mpikit.model.finding import Severity
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape, display_name
from mpikit.operations.configuration import Configuration
from mpikit.webhooks.metrics import STAND_INS

STORED = Shape.V2BETA1
INCOMPLETE = "this version cannot show all of the stored job, so a write would lose the rest"
WAY_OUT = f"change it as mpijobs.{STORED.version}.kubeflow.org"

_log = logging.getLogger(__name__)
_AUTHORED = ("name", "generateName", "namespace", "labels", "annotations")
_MARK = ("metadata", "labels", "mpikit/incomplete")
"""On a view without its leftovers. A label, as the annotations may have no room left."""


def served(obj: Object, version: str, configuration: Configuration) -> Object:
    """Return `obj` in `version`. Of its metadata, only the leftovers and the mark change."""
    try:
        conversion = _reversible(without_server_metadata(obj), version, configuration)
        result, is_whole = conversion.manifest, not conversion.lost_leftovers
    except Exception:
        if version == STORED.version:  # A stand-in would be stored in place of the job.
            raise
        _log.exception("showing a job with an empty spec", extra={"job": display_name(obj)})
        STAND_INS.inc()
        result, is_whole = with_empty_spec(obj, Shape(version)), False

    bare: Object = without({**result, "metadata": obj.get("metadata") or {}}, ANNOTATION)
    leftovers = value_at(result, ANNOTATION)
    if version != STORED.version:
        bare = without(bare, _MARK) if is_whole else with_value(bare, _MARK, "true")
    return bare if leftovers is None else with_value(bare, ANNOTATION, leftovers)


def converted(manifest: Object, version: str, configuration: Configuration) -> Conversion:
    settings = configuration.settings_for(manifest)
    if version == STORED.version and "status" in manifest:
        manifest = _with_readable_status(manifest, settings)
    return convert(manifest, served_shape(manifest, version), settings, strict=False)


def is_incomplete(view: Object) -> bool:
    """Tell whether writing back what `served` gave might lose a part of the stored job."""
    return exists(view, _MARK)


def without_server_metadata(obj: Object) -> Object:
    metadata = obj.get("metadata") or {}
    return {**obj, "metadata": {key: metadata[key] for key in _AUTHORED if key in metadata}}


def _reversible(manifest: Object, version: str, configuration: Configuration) -> Conversion:
    """Do without leftovers that would change the spec on the way back.

    A job's author can write them, and a label or a status is written back unjudged.
    """
    conversion = converted(manifest, version, configuration)
    if version == STORED.version or not exists(manifest, ANNOTATION):
        return conversion
    back = converted(conversion.manifest, require_shape(manifest).version, configuration)
    if same(back.manifest.get("spec"), manifest.get("spec")):
        return conversion
    return converted(without_annotation(manifest), version, configuration)


def _with_readable_status(manifest: Object, settings: Settings) -> Object:
    """Nothing refuses a status, and a job with any error would be stored with an empty spec."""
    for finding in validate(manifest, settings, placeholders=False).findings:
        if finding.severity is Severity.ERROR and finding.path[:1] == ("status",):
            manifest = without(manifest, finding.path[:2])
    return manifest
