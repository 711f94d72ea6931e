"""Writing the policy's values into a job. Refusing one is left to `validation`."""

from typing import NamedTuple

from mpikit.conversion.header import require_shape
from mpikit.conversion.leftovers.annotation import ANNOTATION as LEFTOVERS
from mpikit.conversion.leftovers.annotation import without_annotation
from mpikit.model.edit import apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, exists, same, value_at, with_value
from mpikit.model.finding import Finding
from mpikit.resolver.clamps import CLAMPED
from mpikit.webhooks.configuration import Configuration
from mpikit.webhooks.receipt import with_earlier_values, with_receipt
from mpikit.webhooks.serving import converted
from mpikit.webhooks.submission import Submission, changes_to, resolution_of

_FROM_SETTINGS = ("gpusPerNode", "processingUnitsPerNode", "processingResourceType")


class Mutation(NamedTuple):
    manifest: Object
    clamps: tuple[Finding, ...] = ()
    """Only here can they be reported: validation sees the values after them."""


def mutate(new: Submission, old: Submission | None) -> Mutation:
    mutation = _updated(new, old) if old else _resolved(new)
    if mutation is None:
        return Mutation(new.written)
    manifest = _with_status_of(old, mutation.manifest) if old else mutation.manifest
    stamped = with_receipt(manifest, new.written, old.written if old else None)
    return mutation._replace(manifest=stamped)


def _updated(new: Submission, old: Submission) -> Mutation | None:
    manifest = new.written
    if new.is_converted and exists(old.written, LEFTOVERS) and not exists(manifest, LEFTOVERS):
        # `kubectl replace` omits them, and would erase what only v2beta1 says, status included.
        manifest = with_value(manifest, LEFTOVERS, value_at(old.written, LEFTOVERS))
    kept = new.rewritten(with_earlier_values(manifest, old.written))
    if kept.asks_nothing_beyond(old):
        return Mutation(kept.written)
    # An earlier default that no longer fits is not the author's fault.
    return _resolved(kept) or _resolved(new.rewritten(manifest)) or Mutation(manifest)


def _with_status_of(old: Submission, manifest: Object) -> Object:
    """Leftovers hold a part of the status, which only the status subresource may change."""
    if same(value_at(manifest, LEFTOVERS), value_at(old.written, LEFTOVERS)):
        return manifest
    # The API server puts the old status back before it converts.
    stored = old.rewritten(_status_from(old.written, manifest)).stored
    if not old.is_converted or same(stored.get("status"), old.stored.get("status")):
        return manifest
    version = require_shape(manifest).version
    view = converted(_status_from(old.stored, stored), version, old.configuration).manifest
    leftovers = value_at(view, LEFTOVERS)
    return with_value(manifest, LEFTOVERS, leftovers) if leftovers else without_annotation(manifest)


def _status_from(source: Object, manifest: Object) -> Object:
    rest = {key: value for key, value in manifest.items() if key != "status"}
    return rest | {key: value for key, value in source.items() if key == "status"}


def _resolved(job: Submission) -> Mutation | None:
    """Return None for a job that is to be refused, which must reach validation as written."""
    configuration = job.configuration
    mutation = _with_values(job.written, configuration)
    if mutation is None or not job.is_converted or configuration.policy is None:
        return mutation
    # v1alpha1 has no place for the launcher's resources, but its leftovers do.
    stored = job.rewritten(mutation.manifest).stored
    rest = _with_values(stored, configuration)
    if rest is None or rest.manifest is stored:
        return mutation
    back = converted(rest.manifest, require_shape(job.written).version, configuration)
    return Mutation(back.manifest, mutation.clamps or rest.clamps)


def _with_values(manifest: Object, configuration: Configuration) -> Mutation | None:
    try:
        resolution = resolution_of(manifest, configuration)
    except InvalidJobError:
        return None
    if resolution.rejected:
        return None
    edits = changes_to(manifest, resolution)
    if configuration.converts:  # The leftovers record which units per node sized the job.
        edits = [edit for edit in edits if edit.path[-1] not in _FROM_SETTINGS]
    clamps = tuple(finding for finding in resolution.findings if finding.rule == CLAMPED)
    return Mutation(apply_edits(manifest, edits).data, clamps)
