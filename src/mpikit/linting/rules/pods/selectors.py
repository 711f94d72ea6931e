"""Label selectors and node selectors, which affinity, spreading and claim templates share."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import (
    Check,
    depending_on,
    each,
    needs,
    never,
    one_of,
    record,
    text,
)
from mpikit.linting.rules.pods.metadata import LABELS
from mpikit.model.fields import FieldPath, Object

LABEL_KEY = text(formats.LABEL_KEY, or_empty=False)
LABEL_VALUES = each(text(formats.LABEL_VALUE))


def _one_value(requirement: Object, at: FieldPath) -> Iterator[Problem]:
    if (count := len(requirement.get("values", ()))) != 1:
        message = f"{requirement['operator']} takes exactly one value here, not {count}"
        yield Problem((*at, "values"), message, "give one item under values", on_key=True)


_NO_VALUES = record(values=never("cannot go with an operator that asks only for the key"))
_BY_OPERATOR: dict[str, Check] = {
    "In": needs("values"),
    "NotIn": needs("values"),
    "Exists": _NO_VALUES,
    "DoesNotExist": _NO_VALUES,
}

LABEL_SELECTOR = record(
    matchLabels=LABELS,
    matchExpressions=each(
        record(
            depending_on("operator", _BY_OPERATOR),
            key=LABEL_KEY,
            operator=one_of(*_BY_OPERATOR),
            values=LABEL_VALUES,
        )
    ),
)

NODE_SELECTOR_TERM = record(
    matchExpressions=each(
        record(
            depending_on("operator", {**_BY_OPERATOR, "Gt": _one_value, "Lt": _one_value}),
            key=LABEL_KEY,
        )
    ),
    matchFields=each(
        record(
            depending_on("operator", {"In": _one_value, "NotIn": _one_value}),
            key=one_of("metadata.name"),
            operator=one_of("In", "NotIn"),
            values=each(text(formats.DNS_NAME, or_empty=False)),
        )
    ),
)
