"""The annotation `mpikit/resolved`: which resources, as written, became those that a job has.

Applying a manifest again replaces its lists of containers, and with them the policy's values.
The receipt tells that from an edit, so that the job keeps its values even under a newer policy.
A forged one gains nothing: it can only bring back values that the job already has.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mpikit.controller.record import digest
from mpikit.model.fields import FieldPath, Json, Object, value_at, with_value
from mpikit.resolver.overrides import ANNOTATION_AT as OVERRIDES_AT

ANNOTATION: FieldPath = ("metadata", "annotations", "mpikit/resolved")

_FORMAT = re.compile(r"version=1, from=(\w+), to=(\w+)")


class Receipt(NamedTuple):
    written: str
    resolved: str


def with_earlier_values(new: Object, old: Object) -> Object:
    """If `new` states the resources that `old` was resolved from, give it those of `old`."""
    receipt = _valid_receipt(old)
    if receipt is None or receipt.written != _fingerprint(new):
        return new
    for at, container in _containers(old.get("spec"), ("spec",)):
        if "resources" in container and value_at(new, at) is not None:
            new = with_value(new, (*at, "resources"), container["resources"])
    return new


def with_receipt(resolved: Object, written: Object, old: Object | None) -> Object:
    before, after = _fingerprint(written), _fingerprint(resolved)
    earlier = _valid_receipt(old) if old else None
    if earlier and earlier.resolved in (before, after):  # The author's resources did not change.
        before = earlier.written
    if before == after:
        return resolved
    stamped: Object = with_value(resolved, ANNOTATION, f"version=1, from={before}, to={after}")
    return stamped


def _valid_receipt(manifest: Object) -> Receipt | None:
    match = _FORMAT.fullmatch(str(value_at(manifest, ANNOTATION)))
    return Receipt(*match.groups()) if match and match[2] == _fingerprint(manifest) else None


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
