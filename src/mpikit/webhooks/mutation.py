"""Writing the policy's values into a job. Refusing one is left to `validation`."""

from itertools import chain
from typing import NamedTuple

from mpikit.conversion.leftovers.annotation import ANNOTATION as LEFTOVERS
from mpikit.model.edit import apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, exists, same, value_at, with_value
from mpikit.model.finding import Finding, Severity
from mpikit.resolver.clamps import CLAMPED
from mpikit.resolver.receipt import Entry, entries_for, still_in
from mpikit.webhooks import reapplying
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
        mutation = _resolved(new, None) or Mutation(new.manifest, frozenset())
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
            return Mutation(_only_stopped(new, old), earlier, tuple(map(_left_out, obstacles)))
        if reapplying.has_same_resources(kept.manifest, old.manifest):
            return Mutation(kept.manifest, earlier)  # A newer policy waits for the resume.
    # An earlier default that no longer fits is not the author's fault.
    return _resolved(kept, old) or _resolved(new, old) or Mutation(new.manifest, earlier)


def _only_stopped(new: Submission, old: Submission) -> Object:
    view = {**new.manifest, "spec": old.manifest.get("spec")}
    view = with_value(view, SUSPEND, True) if exists(new.manifest, SUSPEND) else view
    spec = with_value(old.stored.manifest, SUSPEND, True)["spec"]
    stored = with_status_of(old.stored.manifest, {**new.stored.manifest, "spec": spec})
    return new.other(view).storing.leading_to(stored) or new.manifest


def _left_out(obstacle: Finding) -> Finding:
    message = f"the job is suspended, and the rest of its spec is as it was: {obstacle.message}"
    return obstacle._replace(severity=Severity.WARNING, message=message)


def _with_stored_status(old: Submission, manifest: Object) -> Object:
    """Leftovers hold a part of the status, which only the status subresource may change."""
    is_as_shown = same(value_at(manifest, LEFTOVERS), value_at(old.manifest, LEFTOVERS))
    if is_as_shown or not old.is_converted:
        return manifest
    view, before = old.other(manifest), old.stored.manifest
    if same(view.stored.manifest.get("status"), before.get("status")):
        return manifest
    return _leading_to(with_status_of(before, view.stored.manifest), view, old)


def _resolved(job: Submission, old: Submission | None) -> Mutation | None:
    """Return None for a job that is to be refused, which must reach validation as written."""
    earlier = reapplying.entries_on(old.manifest if old else {})
    mutation = _with_values(job, earlier)
    if mutation is None or not job.is_converted:
        return mutation
    if not (job.configuration.policy or job.resolution.unwritable):
        return mutation
    # v1alpha1 has no place for the launcher's resources, but its leftovers do.
    view = job.other(mutation.manifest)
    rest = _with_values(view.stored, earlier, mutation.entries)
    if rest is None:
        return mutation
    is_complete = rest.manifest is view.stored.manifest
    manifest = view.manifest if is_complete else _leading_to(rest.manifest, view, old)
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


def _leading_to(stored: Object, view: Submission, old: Submission | None) -> Object:
    """New leftovers would hide from validation why it must refuse a view."""
    led = None if view.obstacles(old) else view.storing.leading_to(stored)
    return led or view.manifest
