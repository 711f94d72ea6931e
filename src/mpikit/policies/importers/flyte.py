"""Flyte's `task_resources`, and the task resource attributes of a project."""

from collections.abc import Iterator

from mpikit.model.resources import GPU
from mpikit.policies.importers.draft import EVERYWHERE, PolicyDraft, SourceValue
from mpikit.policies.validation import documents_of
from mpikit.text import decode_text

_KEY = "task_resources"
_RESOURCES = {
    "cpu": "cpu",
    "memory": "memory",
    "gpu": GPU,
    "ephemeralstorage": "ephemeral-storage",
}


def import_flyte(entry: SourceValue, draft: PolicyDraft) -> bool:
    """Import whatever Flyte configuration an object holds, and tell whether there was any."""
    keys = entry.value.keys() if isinstance(entry.value, dict) else set()
    if "project" in keys and keys & {"defaults", "limits"}:
        _import_attributes(entry, draft)
        return True
    records = list(_configurations(entry))
    for record in records:
        _import_record(record, EVERYWHERE, draft)
        for name in ("cpu", "memory"):
            if record["defaults"][name].value is None:
                draft.note(
                    record, f"Flyte's built-in {name} default is not carried; state your own"
                )
    return bool(records)


def _configurations(entry: SourceValue) -> Iterator[SourceValue]:
    """The key stands at any depth of Helm values, or in a file that a ConfigMap holds."""
    if isinstance(entry.value, dict):
        for key, value in entry.items():
            yield from [value] if key == _KEY else _configurations(value)
    elif isinstance(entry.value, str) and f"{_KEY}:" in entry.value:
        name = f"{entry.location.file}[{entry.path[-1]}]" if entry.path else entry.location.file
        for document in documents_of(decode_text(name, entry.value.encode())):
            if document.data != entry.value:
                yield from _configurations(SourceValue(document, (), document.data))


def _import_attributes(entry: SourceValue, draft: PolicyDraft) -> None:
    if entry["workflow"].value:
        draft.note(entry["workflow"], "a workflow's record is not carried: an MPIJob has none")
        return
    namespace = f"{entry['project'].text}-{entry['domain'].text or '*'}"
    draft.note(
        entry["project"],
        f"carried for the namespace {namespace}, by Flyte's default naming; in Flyte this record "
        "replaces the platform's whole, while a scope inherits the keys that it does not state",
    )
    _import_record(entry, namespace, draft)


def _import_record(record: SourceValue, namespace: str, draft: PolicyDraft) -> None:
    """What Flyte calls limits are maximums, and to Flyte a 0 is no value."""
    draft.choose(namespace, "onExceed", "clamp")
    draft.choose(namespace, "missingLimit", "request")
    for field in ("defaults", "limits"):
        for key, value in record[field].items():
            name = _RESOURCES.get(key.lower().replace("_", "").replace("-", ""))
            if name is None:
                draft.note(value, f"{key} is not carried: Flyte gives containers no such resource")
            elif value.value in (None, "") or not (amount := value.amount(name)):
                continue
            elif field == "defaults":
                draft.default(namespace, ("defaults", "requests", name), amount, value)
            else:
                draft.bound(namespace, ("max", name), amount, value)
                if name == GPU:
                    draft.note(value, f"more {GPU} than this is rejected, where Flyte lowers it")
