"""Writing the policy's values into a job. Refusing one is left to `validation`."""

from itertools import chain
from typing import NamedTuple

from mpikit.conversion.header import require_shape
from mpikit.conversion.leftovers.annotation import ANNOTATION as LEFTOVERS
from mpikit.conversion.leftovers.annotation import without_annotation
from mpikit.model.edit import apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, exists, same, value_at, with_value
from mpikit.model.finding import Finding, Severity
from mpikit.resolver.clamps import CLAMPED
from mpikit.resolver.receipt import Entry, entries_for, still_in
from mpikit.webhooks import reapplying
from mpikit.webhooks.serving import converted
from mpikit.webhooks.submission import SUSPEND, Submission, with_status_of

_FROM_SETTINGS = ("gpusPerNode", "processingUnitsPerNode", "processingResourceType")


class Mutation(NamedTuple):
    manifest: Object
    entries: frozenset[Entry]
    """For the receipt: the job's values that are ours, of this write or of earlier ones."""
    warnings: tuple[Finding, ...] = ()
    """Of what only mutation can tell: validation sees the job afterwards."""


def mutate(new: Submission, old: Submission | None, applied: Object | None) -> Mutation:
    """`applied` are the fields that a server-side apply states."""
    if old:
        new = _as_meant(new, old, applied)
        mutation = _updated(new, old)
        manifest, before = _with_stored_status(old, mutation.manifest), old.manifest
    else:
        mutation = _resolved(new, frozenset()) or Mutation(new.manifest, frozenset())
        manifest, before = mutation.manifest, {}
    stamped = reapplying.with_receipt(manifest, new.manifest, before, mutation.entries)
    return mutation._replace(manifest=stamped)


def _as_meant(new: Submission, old: Submission, applied: Object | None) -> Submission:
    if new.is_converted and exists(old.manifest, LEFTOVERS) and not exists(new.manifest, LEFTOVERS):
        # `kubectl replace` omits them, and would erase what only v2beta1 says, status included.
        new = new.other(with_value(new.manifest, LEFTOVERS, value_at(old.manifest, LEFTOVERS)))
    if applied is None or reapplying.has_same_resources(new.manifest, old.manifest):
        return new
    return new.other(reapplying.as_applied(new, old.manifest, applied))


def _updated(new: Submission, old: Submission) -> Mutation:
    earlier = reapplying.entries_on(old.manifest)
    kept = new.other(reapplying.with_earlier_values(new.manifest, old.manifest))
    if kept.asks_nothing_beyond(old):
        return Mutation(kept.manifest, earlier)
    if kept.stops(old):
        if obstacles := kept.obstacles(old):
            stopped = _shown_like(old, with_value(old.stored.manifest, SUSPEND, True))
            manifest = _with_leftovers_of(stopped, {**new.manifest, "spec": stopped["spec"]})
            return Mutation(manifest, earlier, tuple(map(_left_out, obstacles)))
        if reapplying.has_same_resources(kept.manifest, old.manifest):
            return Mutation(kept.manifest, earlier)  # A newer policy waits for the resume.
    # An earlier default that no longer fits is not the author's fault.
    return _resolved(kept, earlier) or _resolved(new, earlier) or Mutation(new.manifest, earlier)


def _left_out(obstacle: Finding) -> Finding:
    message = f"the job is suspended, and the rest of its spec is as it was: {obstacle.message}"
    return obstacle._replace(severity=Severity.WARNING, message=message)


def _with_stored_status(old: Submission, manifest: Object) -> Object:
    """Leftovers hold a part of the status, which only the status subresource may change."""
    is_as_shown = same(value_at(manifest, LEFTOVERS), value_at(old.manifest, LEFTOVERS))
    if is_as_shown or not old.is_converted:
        return manifest
    before, after = old.stored.manifest, old.other(manifest).stored.manifest
    if same(after.get("status"), before.get("status")):
        return manifest
    return _with_leftovers_of(_shown_like(old, with_status_of(before, after)), manifest)


def _resolved(job: Submission, earlier: frozenset[Entry]) -> Mutation | None:
    """Return None for a job that is to be refused, which must reach validation as written."""
    mutation = _with_values(job, earlier)
    if mutation is None or not job.is_converted:
        return mutation
    if not (job.configuration.policy or job.resolution.unwritable):
        return mutation
    # v1alpha1 has no place for the launcher's resources, but its leftovers do.
    stored = job.other(mutation.manifest).stored
    rest = _with_values(stored, earlier, mutation.entries)
    if rest is None:
        return mutation
    manifest = (
        mutation.manifest if rest.manifest is stored.manifest else _shown_like(job, rest.manifest)
    )
    return Mutation(manifest, rest.entries, mutation.warnings or rest.warnings)


def _with_values(job: Submission, *earlier: frozenset[Entry]) -> Mutation | None:
    try:
        edits = job.missing_values
    except InvalidJobError:
        return None
    resolution = job.resolution
    if resolution.rejected:
        return None
    if job.configuration.converts:  # The leftovers record which units per node sized the job.
        edits = [edit for edit in edits if edit.path[-1] not in _FROM_SETTINGS]
    paths = {edit.path for edit in edits}
    added = entries_for(
        each for each in resolution.decisions if each.container and each.path in paths
    )
    entries = {entry.key: entry for _, entry in still_in(resolution.job, chain(*earlier, added))}
    clamps = tuple(finding for finding in resolution.findings if finding.rule == CLAMPED)
    manifest = apply_edits(job.manifest, edits).data
    return Mutation(manifest, frozenset(entries.values()), clamps)


def _shown_like(job: Submission, stored: Object) -> Object:
    return converted(stored, require_shape(job.manifest).version, job.configuration).manifest


def _with_leftovers_of(view: Object, manifest: Object) -> Object:
    leftovers = value_at(view, LEFTOVERS)
    return with_value(manifest, LEFTOVERS, leftovers) if leftovers else without_annotation(manifest)
