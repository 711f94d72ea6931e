"""The pods that an affinity term or a spread constraint is about."""

from typing import NamedTuple

from mpikit.fitting.objects.meta import Labels, LabelSelector, Requirement
from mpikit.fitting.objects.pods import PodTerm


class PodSelection(NamedTuple):
    selector: LabelSelector | None
    namespaces: tuple[str, ...]
    namespace_selector: LabelSelector | None = None


def selection_of(term: PodTerm, labels: Labels, namespace: str) -> PodSelection:
    """`labels` and `namespace` are those of the pod that has the term."""
    selector = narrowed(term.label_selector, labels, term.match_label_keys, "In")
    selector = narrowed(selector, labels, term.mismatch_label_keys, "NotIn")
    own = () if term.namespace_selector else (namespace,)
    return PodSelection(selector, term.namespaces or own, term.namespace_selector)


def narrowed(
    selector: LabelSelector | None, labels: Labels, keys: tuple[str, ...], operator: str
) -> LabelSelector | None:
    if selector is None or not keys:
        return selector
    more = (Requirement(key, operator, (labels[key],)) for key in keys if key in labels)
    return LabelSelector(selector.match_labels, (*selector.match_expressions, *more))
