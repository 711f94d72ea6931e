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
from mpikit.webhooks.receipt import with_earlier_values, with_receipt
from mpikit.webhooks.serving import converted
from mpikit.webhooks.submission import Submission, with_status_of

_FROM_SETTINGS = ("gpusPerNode", "processingUnitsPerNode", "processingResourceType")


class Mutation(NamedTuple):
    manifest: Object
    clamps: tuple[Finding, ...] = ()
    """Only here can they be reported: validation sees the values after them."""


def mutate(new: Submission, old: Submission | None) -> Mutation:
    mutation = _updated(new, old) if old else _resolved(new)
    if mutation is None:
        return Mutation(new.manifest)
    manifest = _with_stored_status(old, mutation.manifest) if old else mutation.manifest
    stamped = with_receipt(manifest, new.manifest, old.manifest if old else None)
    return mutation._replace(manifest=stamped)


def _updated(new: Submission, old: Submission) -> Mutation:
    if new.is_converted and exists(old.manifest, LEFTOVERS) and not exists(new.manifest, LEFTOVERS):
        # `kubectl replace` omits them, and would erase what only v2beta1 says, status included.
        new = new.other(with_value(new.manifest, LEFTOVERS, value_at(old.manifest, LEFTOVERS)))
    kept = new.other(with_earlier_values(new.manifest, old.manifest))
    if kept.asks_nothing_beyond(old):
        return Mutation(kept.manifest)
    # An earlier default that no longer fits is not the author's fault.
    return _resolved(kept) or _resolved(new) or Mutation(new.manifest)


def _with_stored_status(old: Submission, manifest: Object) -> Object:
    """Leftovers hold a part of the status, which only the status subresource may change."""
    is_as_shown = same(value_at(manifest, LEFTOVERS), value_at(old.manifest, LEFTOVERS))
    if is_as_shown or not old.is_converted:
        return manifest
    before, after = old.stored.manifest, old.other(manifest).stored.manifest
    if same(after.get("status"), before.get("status")):
        return manifest
    leftovers = value_at(_shown_like(old, with_status_of(before, after)), LEFTOVERS)
    return with_value(manifest, LEFTOVERS, leftovers) if leftovers else without_annotation(manifest)


def _resolved(job: Submission) -> Mutation | None:
    """Return None for a job that is to be refused, which must reach validation as written."""
    mutation = _with_values(job)
    if mutation is None or not job.is_converted or job.configuration.policy is None:
        return mutation
    # v1alpha1 has no place for the launcher's resources, but its leftovers do.
    stored = job.other(mutation.manifest).stored
    rest = _with_values(stored)
    if rest is None or rest.manifest is stored.manifest:
        return mutation
    return Mutation(_shown_like(job, rest.manifest), mutation.clamps or rest.clamps)


def _with_values(job: Submission) -> Mutation | None:
    try:
        edits = job.missing_values
    except InvalidJobError:
        return None
    if job.resolution.rejected:
        return None
    if job.configuration.converts:  # The leftovers record which units per node sized the job.
        edits = [edit for edit in edits if edit.path[-1] not in _FROM_SETTINGS]
    clamps = tuple(finding for finding in job.resolution.findings if finding.rule == CLAMPED)
    return Mutation(apply_edits(job.manifest, edits).data, clamps)


def _shown_like(job: Submission, stored: Object) -> Object:
    return converted(stored, require_shape(job.manifest).version, job.configuration).manifest
