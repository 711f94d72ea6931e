"""From the limits that a platform has already to a policy, with a list of what is not carried."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object
from mpikit.policies.importers.draft import Caveat, PolicyDraft, SourceValue
from mpikit.policies.importers.flyte import import_flyte
from mpikit.policies.importers.kubernetes import import_limit_range, import_quota
from mpikit.policies.validation import documents_of
from mpikit.text import TextFile

_BY_KIND = {"LimitRange": import_limit_range, "ResourceQuota": import_quota}


class Imported(NamedTuple):
    policy: Object
    notes: list[Caveat]


def import_policy(sources: Iterable[TextFile]) -> Imported:
    """Merge all that `sources` hold into one policy document, or raise `MpikitError`."""
    draft, found = PolicyDraft(), False
    for source in sources:
        for document in documents_of(source):
            for kind, entry in _objects(SourceValue(document, (), document.data)):
                if kind in _BY_KIND:
                    _BY_KIND[kind](entry, draft)
                elif not import_flyte(entry, draft):
                    draft.note(entry, f"{kind or 'this document'} holds no limits; passed over")
                    continue
                found = True
    if not found:
        raise MpikitError(
            "found no LimitRange, ResourceQuota or Flyte task_resources to import; "
            "try: kubectl get limitrange,resourcequota -A -o yaml | mpikit policy import -"
        )
    policy = draft.document()
    notes = sorted(draft.notes, key=lambda note: (note.location.file, note.location.span))
    return Imported(policy, notes)


def _objects(entry: SourceValue, implied: str = "") -> Iterator[tuple[str, SourceValue]]:
    """Yield each object with its kind. The items of a typed list need not repeat theirs."""
    kind = entry.value.get("kind") if isinstance(entry.value, dict) else None
    kind = kind if isinstance(kind, str) else implied
    if kind.endswith("List"):
        for item in entry["items"].elements():
            yield from _objects(item, kind.removesuffix("List"))
    else:
        yield kind, entry
