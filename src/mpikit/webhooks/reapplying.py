"""Telling a manifest that is applied again from one whose resources were edited.

An apply may replace the lists of containers, and with them the policy's values. By its receipt,
a job keeps those values even under a newer policy. A forged receipt gains nothing: it can only
bring back values that the job already has, or have the policy fill them in anew.
"""

import json
from collections.abc import Iterator

from mpikit.controller.record import digest
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import (
    FieldPath,
    Json,
    Object,
    value_at,
    with_value,
    without_and_emptied,
)
from mpikit.operations.analysis import Analysis
from mpikit.resolver.overrides import ANNOTATION_AT as OVERRIDES_AT
from mpikit.resolver.receipt import ANNOTATION, Receipt, ReceiptEntry, still_in


def has_same_resources(new: Object, old: Object) -> bool:
    return _fingerprint(new) == _fingerprint(old)


def as_applied(new: Analysis, old: Object, applied: Object) -> Object:
    """Take out the defaults that a server-side apply has merged in, with the `applied` fields.

    A request that was filled in from a limit would otherwise outlive that limit.
    """
    manifest = new.manifest
    try:
        added = list(still_in(new.job, entries_on(old)))
    except InvalidJobError:
        return manifest
    for path, entry in added:
        if entry.replaced is None and not _is_among(path, entry.container, applied):
            manifest = without_and_emptied(manifest, path)
    return manifest


def with_earlier_values(new: Object, old: Object) -> Object:
    """If `new` states the resources that `old` was resolved from, give it those of `old`."""
    receipt = _valid_receipt(old)
    if receipt is None or receipt.written != _fingerprint(new):
        return new
    for at, container in _containers(old.get("spec"), ("spec",)):
        if "resources" in container and value_at(new, at) is not None:
            new = with_value(new, (*at, "resources"), container["resources"])
    return new


def with_receipt(
    resolved: Object, written: Object, old: Object, entries: frozenset[ReceiptEntry]
) -> Object:
    before, after = _fingerprint(written), _fingerprint(resolved)
    earlier = _valid_receipt(old)
    if earlier and earlier.resolved in (before, after):  # The author's resources did not change.
        before = earlier.written
    if before == after and entries == entries_on(old):
        return resolved
    is_unlisted = (
        known := Receipt.on(old)
    ) and known.entries is None  # Then a list would lack some.
    receipt = Receipt(before, after, None if is_unlisted else entries)
    stamped: Object = with_value(resolved, ANNOTATION, str(receipt))
    return stamped


def entries_on(manifest: Object) -> frozenset[ReceiptEntry]:
    receipt = Receipt.on(manifest)
    return (receipt and receipt.entries) or frozenset()


def _valid_receipt(manifest: Object) -> Receipt | None:
    receipt = Receipt.on(manifest)
    return receipt if receipt and receipt.resolved == _fingerprint(manifest) else None


def _is_among(path: FieldPath, container: str, fields: Json) -> bool:
    """`fields` are in the form of `managedFields`, where one with none below it is owned whole."""
    item = "k:" + json.dumps({"name": container}, separators=(",", ":"))
    for step in path:
        fields = value_at(fields, (item if isinstance(step, int) else f"f:{step}",))
        if not fields:
            break
    return fields is not None


def _fingerprint(manifest: Object) -> str:
    stated = sorted(
        (str(at), container.get("name"), container.get("resources"))
        for at, container in _containers(manifest.get("spec"), ("spec",))
    )
    return digest([stated, value_at(manifest, OVERRIDES_AT)])


def _containers(data: Json, at: FieldPath) -> Iterator[tuple[FieldPath, Object]]:
    """Find them in any shape. The API server has not checked types yet."""
    for key, value in data.items() if isinstance(data, dict) else ():
        if key in ("containers", "initContainers") and isinstance(value, list):
            yield from (((*at, key, i), each) for i, each in enumerate(value) if type(each) is dict)
        else:
            yield from _containers(value, (*at, key))
