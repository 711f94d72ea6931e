"""What all objects have, and the selectors that pick objects by it."""

import re
from collections.abc import Mapping
from typing import TypeAlias

from msgspec import Struct

from mpikit.model.quantity import Quantity

Labels: TypeAlias = Mapping[str, str]
Quantities: TypeAlias = Mapping[str, Quantity]


class Record(Struct, rename="camel", omit_defaults=True, gc=False):
    """The fields of Kubernetes' own type that bear on fit. Reading one drops all others."""


class Owner(Record):
    kind: str
    name: str


class Metadata(Record):
    name: str
    namespace: str = ""
    labels: Labels = {}
    owner_references: tuple[Owner, ...] = ()
    deletion_timestamp: str = ""


class Stored(Record):
    metadata: Metadata

    @property
    def name(self) -> str:
        return self.metadata.name


class Condition(Record):
    type: str
    status: str
    reason: str = ""


def condition(conditions: tuple[Condition, ...], type: str) -> bool | None:
    return next((each.status == "True" for each in conditions if each.type == type), None)


class Requirement(Record):
    key: str = ""
    operator: str = ""
    values: tuple[str, ...] = ()

    def matches(self, labels: Labels) -> bool:
        value = labels.get(self.key)
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
        return len(self.values) == 1 and compares(value or "", self.operator, self.values[0])


def compares(left: str, operator: str, right: str) -> bool:
    """`Gt` and `Lt` hold between integers only."""
    if not all(re.fullmatch(r"[-+]?[0-9]{1,19}", each) for each in (left, right)):
        return False
    return {"Gt": int(left) > int(right), "Lt": int(left) < int(right)}.get(operator, False)


class LabelSelector(Record):
    match_labels: Labels = {}
    match_expressions: tuple[Requirement, ...] = ()

    @property
    def keys(self) -> set[str]:
        return {*self.match_labels, *(each.key for each in self.match_expressions)}

    def matches(self, labels: Labels) -> bool:
        return self.match_labels.items() <= labels.items() and all(
            each.matches(labels) for each in self.match_expressions
        )


class NodeSelectorTerm(Record):
    match_expressions: tuple[Requirement, ...] = ()
    match_fields: tuple[Requirement, ...] = ()

    def matches(self, node: Metadata) -> bool:
        return (
            bool(self.match_expressions or self.match_fields)
            and all(each.matches(node.labels) for each in self.match_expressions)
            and all(each.matches({"metadata.name": node.name}) for each in self.match_fields)
        )


class NodeSelector(Record):
    node_selector_terms: tuple[NodeSelectorTerm, ...] = ()

    def matches(self, node: Metadata) -> bool:
        return any(term.matches(node) for term in self.node_selector_terms)
