"""What a write becomes before it is judged. Refusing one is left to `validation`."""

from mpikit.conversion.leftovers.annotation import ANNOTATION as LEFTOVERS
from mpikit.conversion.shapes.replica_specs import SUSPEND
from mpikit.model.fields import Object, exists, same, value_at, with_value
from mpikit.model.finding import Finding, Severity
from mpikit.webhooks import reapplying
from mpikit.webhooks.filling import Mutation, filled_in
from mpikit.webhooks.submission import Submission, with_status_of


def mutate(new: Submission, old: Submission | None, applied: Object | None) -> Mutation:
    """`applied` are the fields that a server-side apply states."""
    if old:
        new = _as_meant(new, old, applied)
        mutation = _updated(new, old)
        manifest, before = _with_stored_status(old, mutation.manifest), old.manifest
    else:
        mutation = filled_in(new, None) or Mutation(
            new.manifest, reapplying.entries_on(new.manifest)
        )
        manifest, before = mutation.manifest, new.manifest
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
    return filled_in(kept, old) or filled_in(new, old) or Mutation(new.manifest, earlier)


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
    return view.leading_to(with_status_of(before, view.stored.manifest), old)
