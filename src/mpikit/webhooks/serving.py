"""Showing a cluster's job in another version. One failure would break a whole list."""

import logging

from mpikit.conversion import convert, served_shape
from mpikit.conversion.leftovers.annotation import ANNOTATION
from mpikit.conversion.plain import with_empty_spec
from mpikit.conversion.stored import STORED
from mpikit.model.fields import Object, exists, value_at, with_value, without
from mpikit.model.shape import Shape, display_name
from mpikit.operations.configuration import Configuration
from mpikit.webhooks.metrics import STAND_INS

INCOMPLETE = "this version cannot show all of the stored job, so a write would lose the rest"
WAY_OUT = f"change it as mpijobs.{STORED.version}.kubeflow.org"

_log = logging.getLogger(__name__)
_AUTHORED = ("name", "generateName", "namespace", "labels", "annotations")
_MARK = ("metadata", "labels", "mpikit/incomplete")
"""On a view that does not lead back to the job. A label, as the annotations may be full."""


def served(obj: Object, version: str, configuration: Configuration) -> Object:
    """Return `obj` in `version`. Of its metadata, only the leftovers and the mark change."""
    try:
        manifest = without_server_metadata(obj)
        settings, shape = configuration.settings_for(manifest), served_shape(manifest, version)
        conversion = convert(manifest, shape, settings, strict=False)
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


def is_incomplete(view: Object) -> bool:
    """Tell whether writing back what `served` gave might lose a part of the stored job."""
    return exists(view, _MARK)


def without_server_metadata(obj: Object) -> Object:
    metadata = obj.get("metadata") or {}
    return {**obj, "metadata": {key: metadata[key] for key in _AUTHORED if key in metadata}}
