"""Deciding whether leftovers still belong to a job that may have been edited since."""

from mpikit.conversion.stored import is_storable
from mpikit.conversion.variant import Variant
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, value_at
from mpikit.model.shape import shape_of


def fits(manifest: Object, visible: Variant, base: Variant) -> bool:
    """Accept a valid manifest that converts forward to the visible job.

    Where each shape says something that the other cannot, none does. Then it is enough that
    the two agree once they have passed through the other's shape. The test is symmetric, so
    what it accepts now it accepts on the way back, and no edit is lost in between.
    """
    if shape_of(manifest) is not base.shape:
        return False
    candidate = base.with_manifest(manifest)
    if not _is_acceptable(candidate):
        return False
    forward = candidate.to(visible.shape)
    return (
        agree(forward, visible)
        or agree(candidate, base)
        or agree(forward, base.to(visible.shape))
        or agree(forward.to(base.shape), base)
    )


def agree(left: Variant, right: Variant) -> bool:
    """Tell whether two manifests of one shape are the same job, however they spell it."""
    return left.manifest == right.manifest or _meaning(left) == _meaning(right)


def _is_acceptable(candidate: Variant) -> bool:
    if not candidate.strict:
        return is_storable(candidate.manifest, candidate.shape, candidate.settings)
    try:
        return bool(candidate.valid_job)
    except InvalidJobError:
        return False


def _meaning(variant: Variant) -> object:
    manifest, metadata = variant.manifest, variant.manifest.get("metadata")
    if isinstance(metadata, dict):
        metadata = {key: value for key, value in metadata.items() if value not in (None, {})}
    try:
        job = variant.valid_job if variant.strict else variant.job
    except InvalidJobError:
        return metadata or None, manifest.get("spec"), manifest.get("status")
    inert = {at: value_at(manifest, at) for at, _ in job.ignored}
    return metadata or None, job._replace(metadata={}, origins={}, ignored=()), inert
