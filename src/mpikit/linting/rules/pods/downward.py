"""References to a pod's own fields and resources, which variables and volumes share."""

import re
from collections.abc import Iterator, Sequence

from mpikit.linting.rule import Problem
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import Check, one_of, record, text
from mpikit.model.fields import FieldPath, Json, Object
from mpikit.model.quantity import Quantity
from mpikit.model.wording import listed

_RESOURCES = [
    f"{section}.{name}"
    for section in ("limits", "requests")
    for name in ("cpu", "memory", "ephemeral-storage")
]
_CPU_DIVISORS = ("1", "1m")
_BYTE_DIVISORS = ("1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")
_KEY_FORMS = {"labels": formats.LABEL_KEY, "annotations": formats.ANNOTATION_KEY}


def field_reference(paths: Sequence[str]) -> Check:
    """Check a `fieldRef` that may name one of `paths`, or a single label or annotation."""
    is_known = one_of(*paths, "metadata.labels['KEY']", "metadata.annotations['KEY']")

    def field_path(value: Json, at: FieldPath) -> Iterator[Problem]:
        if value in paths:
            return
        if single := re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", value, re.DOTALL):
            yield from text(_KEY_FORMS[single[1]], or_empty=False)(single[2], at)
        elif not (value == "spec.host" and "spec.nodeName" in paths):  # Its old name.
            yield from is_known(value, at)

    only_v1 = formats.Format("v1", "remove it", lambda version: version == "v1")
    return record(apiVersion=text(only_v1), fieldPath=field_path)


def resource_reference(reference: Object, at: FieldPath) -> Iterator[Problem]:
    resource = reference.get("resource")
    if resource is None:
        return
    if not resource.startswith(("limits.hugepages-", "requests.hugepages-")):
        yield from one_of(*_RESOURCES)(resource, (*at, "resource"))
    divisors = _CPU_DIVISORS if resource.endswith(".cpu") else _BYTE_DIVISORS
    divisor = Quantity.parse_or_none(reference.get("divisor"))
    if divisor and str(divisor) not in divisors:
        message = f"{resource} cannot be counted in units of {divisor}"
        hint = f"use {listed(divisors)}"
        yield Problem((*at, "divisor"), message, hint, because=((*at, "resource"),))
