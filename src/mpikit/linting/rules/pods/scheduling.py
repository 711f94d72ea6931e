"""Where a pod may run: node selectors, tolerations, affinity, spreading and gates."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import (
    between,
    depending_on,
    distinct,
    each,
    exclusive,
    needs,
    never,
    on_pods,
    record,
    text,
)
from mpikit.linting.rules.pods.metadata import LABELS
from mpikit.linting.rules.pods.selectors import (
    LABEL_KEY,
    LABEL_SELECTOR,
    LABEL_VALUES,
    NODE_SELECTOR_TERM,
)
from mpikit.model.fields import FieldPath, Object, leaves, value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role
from mpikit.model.placeholder import has_placeholder


def _toleration(toleration: Object, at: FieldPath) -> Iterator[Problem]:
    key, operator, effect = ((*at, name) for name in ("key", "operator", "effect"))
    value = toleration.get("value", "")
    if toleration.get("operator") == "Exists":
        if value:
            hint = "remove the value, or use operator: Equal"
            yield Problem((*at, "value"), "operator Exists takes no value", hint, on_key=True)
    elif not toleration.get("key"):
        message = "a toleration with no key must have operator: Exists"
        hint = "add the taint's key, or set the operator to tolerate every taint"
        yield Problem(operator, message, hint, because=(key,))
    elif not has_placeholder(value):
        for problem in text(formats.LABEL_VALUE)(value, (*at, "value")):
            yield problem._replace(because=(operator,))
    if "tolerationSeconds" in toleration and toleration.get("effect") != "NoExecute":
        message = "tolerationSeconds goes only with effect: NoExecute"
        yield Problem((*at, "tolerationSeconds"), message, "remove it", True, because=(effect,))


def _label_keys(term: Object, at: FieldPath) -> Iterator[Problem]:
    """Check the keys whose values Kubernetes copies from the pod's labels into the selector."""
    for field in ("matchLabelKeys", "mismatchLabelKeys"):
        if term.get(field) and "labelSelector" not in term:
            message, hint = f"{field} needs a labelSelector to add to", "add labelSelector: {}"
            yield Problem((*at, field), message, hint, True, because=((*at, "labelSelector"),))
    for index, key in enumerate(term.get("matchLabelKeys", ())):
        if key in term.get("mismatchLabelKeys", ()):
            message = f"{key} is in both matchLabelKeys and mismatchLabelKeys"
            yield Problem((*at, "matchLabelKeys", index), message, "keep one")


def _spread_twice(constraints: list[Object], at: FieldPath) -> Iterator[Problem]:
    pairs = [(item.get("topologyKey"), item.get("whenUnsatisfiable")) for item in constraints]
    for index, pair in enumerate(pairs):
        if all(pair) and pairs.index(pair) < index:
            message = f"an earlier constraint already spreads over {pair[0]} with {pair[1]}"
            yield Problem((*at, index, "topologyKey"), message, "merge the two")


def _gated_and_placed(pod: Object, at: FieldPath) -> Iterator[Problem]:
    if pod.get("schedulingGates") and pod.get("nodeName"):
        yield from exclusive(("schedulingGates", "nodeName"), at)


_WEIGHT = between(1, 100)
_NODE_AFFINITY = record(
    requiredDuringSchedulingIgnoredDuringExecution=record(
        needs("nodeSelectorTerms"),
        nodeSelectorTerms=each(
            record(NODE_SELECTOR_TERM, matchExpressions=each(record(values=LABEL_VALUES)))
        ),
    ),
    preferredDuringSchedulingIgnoredDuringExecution=each(
        record(weight=_WEIGHT, preference=NODE_SELECTOR_TERM)
    ),
)
_POD_AFFINITY_TERM = record(
    _label_keys,
    topologyKey=LABEL_KEY,
    labelSelector=LABEL_SELECTOR,
    namespaceSelector=LABEL_SELECTOR,
    namespaces=each(text(formats.DNS_LABEL, or_empty=False)),
    matchLabelKeys=each(LABEL_KEY),
    mismatchLabelKeys=each(LABEL_KEY),
)
_POD_AFFINITY = record(
    requiredDuringSchedulingIgnoredDuringExecution=each(_POD_AFFINITY_TERM),
    preferredDuringSchedulingIgnoredDuringExecution=each(
        record(weight=_WEIGHT, podAffinityTerm=_POD_AFFINITY_TERM)
    ),
)
_SPREAD_CONSTRAINT = record(
    needs("topologyKey"),
    _label_keys,
    depending_on(
        "whenUnsatisfiable",
        {"ScheduleAnyway": record(minDomains=never("goes only with DoNotSchedule"))},
    ),
    maxSkew=between(1),
    minDomains=between(1),
    labelSelector=LABEL_SELECTOR,
    matchLabelKeys=each(LABEL_KEY),
)
_POD = record(
    _gated_and_placed,
    nodeName=text(formats.DNS_NAME),
    nodeSelector=LABELS,
    tolerations=each(record(_toleration, key=text(formats.LABEL_KEY))),
    affinity=record(
        nodeAffinity=_NODE_AFFINITY, podAffinity=_POD_AFFINITY, podAntiAffinity=_POD_AFFINITY
    ),
    topologySpreadConstraints=each(_SPREAD_CONSTRAINT, _spread_twice),
    schedulingGates=each(record(name=LABEL_KEY), distinct("name")),
)


@rule(
    "invalid-scheduling",
    Severity.ERROR,
    about=[
        "nodeName",
        "nodeSelector",
        "tolerations",
        "affinity",
        "topologySpreadConstraints",
        "schedulingGates",
    ],
    tags=[Tag.POD],
)
def invalid_scheduling(job: Job) -> Iterator[Problem]:
    """Kubernetes refuses a node selector, a toleration, an affinity or a spread constraint.

    Their keys and values have the form of labels. `In` and `NotIn` need values, `Exists` takes
    none, and a weight runs from 1 to 100.
    """
    yield from on_pods(job, _POD)
    for role in job.roles:
        if "affinity" in role.pod or "topologySpreadConstraints" in role.pod:
            yield from _selected_twice(role)


def _selected_twice(role: Role) -> Iterator[Problem]:
    """Find the labels that Kubernetes would add to a selector that already has them."""
    labels = value_at(role.template, ("metadata", "labels"), {})
    for field in ("affinity", "topologySpreadConstraints"):
        for path, key in leaves(role.pod.get(field), ("spec", field)):
            if path[-2] != "matchLabelKeys" or key not in labels:
                continue
            selector = value_at(role.template, (*path[:-2], "labelSelector"), {})
            in_expressions = (item.get("key") for item in selector.get("matchExpressions", ()))
            if key in selector.get("matchLabels", ()) or key in in_expressions:
                message = f"{key} is in both matchLabelKeys and labelSelector"
                yield Problem(role.at + path, message, "keep one")
