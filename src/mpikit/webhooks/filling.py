"""Giving a job the policy's values, in its spec or else in its leftovers."""

from collections.abc import Iterable
from typing import NamedTuple

from mpikit.conversion.leftovers.annotation import ANNOTATION as LEFTOVERS
from mpikit.model.edit import Set, apply_edits
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, exists
from mpikit.model.finding import Finding
from mpikit.resolver.clamps import CLAMPED
from mpikit.resolver.receipt import ReceiptEntry, entries_for, placed_in, still_in
from mpikit.resolver.resolution import Resolution
from mpikit.webhooks.reapplying import entries_on
from mpikit.webhooks.submission import Submission

_FROM_SETTINGS = ("gpusPerNode", "processingUnitsPerNode", "processingResourceType")


class Mutation(NamedTuple):
    manifest: Object
    entries: frozenset[ReceiptEntry]
    """For the receipt: the job's values that are ours, of this write or of earlier ones."""
    warnings: tuple[Finding, ...] = ()
    """Of what only mutation can tell: validation sees the job afterwards."""


def filled_in(job: Submission, old: Submission | None) -> Mutation | None:
    """Return None for a job that is to be refused, which must reach validation as written."""
    # A job has a receipt of its own when the API server calls again, after another webhook.
    earlier = [*entries_on(old.manifest if old else {}), *entries_on(job.manifest)]
    mutation = _in_spec(job, earlier)
    if mutation is None or not job.is_converted:
        return mutation
    if exists(job.manifest, LEFTOVERS):  # They may hold values that the spec does not show.
        view = job.other(mutation.manifest)
        rest = _in_spec(view.stored, [*earlier, *mutation.entries])
    elif job.resolution.unwritable:
        view = job.other(mutation.manifest)
        rest = _as_decided(view.stored, job.resolution, mutation)
    else:
        return mutation
    if rest is None:
        return mutation
    is_complete = rest.manifest is view.stored.manifest
    manifest = view.manifest if is_complete else view.leading_to(rest.manifest, old)
    return Mutation(manifest, rest.entries, mutation.warnings or rest.warnings)


def _in_spec(job: Submission, earlier: Iterable[ReceiptEntry]) -> Mutation | None:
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
    added = entries_for(each for each in resolution.decisions if each.path in paths)
    entries = {entry.key: entry for _, entry in still_in(resolution.job, [*earlier, *added])}
    clamps = tuple(finding for finding in resolution.findings if finding.rule == CLAMPED)
    return Mutation(apply_edits(job.manifest, edits).data, frozenset(entries.values()), clamps)


def _as_decided(stored: Submission, resolution: Resolution, mutation: Mutation) -> Mutation | None:
    """Add the values that v1alpha1 has no place for, such as its launcher's."""
    entries = entries_for(resolution.decisions)
    try:
        places = list(placed_in(stored.job, entries))
    except InvalidJobError:
        return None
    edits = (Set(path, entry.amount) for path, entry, value in places if value != entry.amount)
    manifest = apply_edits(stored.manifest, edits).data
    return Mutation(manifest, mutation.entries.union(entries), mutation.warnings)
