"""A second scheduler for the generated scenarios: slow, plain, and sharing no code with fit.

It tries every order and every node, which the real one cannot be made to do.
"""

from functools import cache

import mpikit
from mpikit.model.quantity import Quantity
from tests.fitting.objects import GPU, REQUIRED


def every_ending(job, objects):
    """Return each ending: the number of workers with a node, and whether the launcher has one."""
    nodes = {each["metadata"]["name"]: each for each in objects if each["kind"] == "Node"}
    others = [(each, nodes[each["spec"]["nodeName"]]) for each in objects if each["kind"] == "Pod"]
    rendered = mpikit.render(job)
    workers = [each for each in rendered if each["kind"] == "Pod"]
    launcher = rendered[-1]["spec"]["template"]

    @cache
    def endings(with_workers, with_launcher):
        placed = [(workers[0], nodes[name]) for name in with_workers]
        placed += others + [(launcher, nodes[name]) for name in with_launcher]
        found = set()
        for name, node in nodes.items():
            if len(with_workers) < len(workers) and _takes(workers[0], node, nodes, placed):
                found |= endings(tuple(sorted([*with_workers, name])), with_launcher)
            if not with_launcher and _takes(launcher, node, nodes, placed):
                found |= endings(with_workers, (name,))
        return found or {(len(with_workers), bool(with_launcher))}

    return endings((), ())


def _takes(pod, node, nodes, placed):
    here = [other for other, its in placed if its is node]
    return (
        _is_selected(pod, node)
        and _is_tolerated(pod, node)
        and not node["spec"].get("unschedulable")
        and _has_room(pod, node, here)
        and _is_apart(pod, node, placed)
        and _is_together(pod, node, placed)
        and _is_spread(pod, node, nodes.values(), placed)
    )


def _labels(obj):
    return obj["metadata"].get("labels", {})


def _matches(term, pod):
    return term["labelSelector"]["matchLabels"].items() <= _labels(pod).items()


def _shares(key, one, other):
    return key in _labels(one) and _labels(one)[key] == _labels(other).get(key)


def _terms(pod, kind):
    return pod["spec"].get("affinity", {}).get(kind, {}).get(REQUIRED, [])


def _is_selected(pod, node):
    if required := _terms(pod, "nodeAffinity"):
        (needed,) = required["nodeSelectorTerms"][0]["matchExpressions"]
        has, value = _labels(node)[needed["key"]], needed["values"][0]
        if not {"Gt": has > value, "Lt": has < value, "NotIn": has != value}[needed["operator"]]:
            return False
    return pod["spec"].get("nodeSelector", {}).items() <= _labels(node).items()


def _is_tolerated(pod, node):
    tolerated = {each["key"] for each in pod["spec"].get("tolerations", ())}
    return all(taint["key"] in tolerated for taint in node["spec"].get("taints", ()))


def _asks(pod, resource):
    def of(container):
        stated = container["resources"].get("limits", {}) | container["resources"]["requests"]
        return Quantity.parse(stated.get(resource, 0)).millis

    main = of(pod["spec"]["containers"][0])
    for init in pod["spec"].get("initContainers", ()):
        main = main + of(init) if init.get("restartPolicy") else max(main, of(init))
    return main


def _has_room(pod, node, here):
    offered = node["status"]["allocatable"]
    with_port = [each for each in (pod, *here) if each["spec"]["containers"][0].get("ports")]
    if len(here) >= int(offered["pods"]) or (len(with_port) > 1 and with_port[0] is pod):
        return False
    return all(
        sum(_asks(each, name) for each in (pod, *here))
        <= Quantity.parse(offered.get(name, 0)).millis
        for name in ("cpu", GPU)
        if _asks(pod, name)
    )


def _is_apart(pod, node, placed):
    return not any(
        _matches(term, target) and _shares(term["topologyKey"], node, its)
        for other, its in placed
        for source, target in ((pod, other), (other, pod))
        for term in _terms(source, "podAntiAffinity")
    )


def _is_together(pod, node, placed):
    terms = _terms(pod, "podAffinity")
    keys = {term["topologyKey"] for term in terms}
    homes = [its for other, its in placed if all(_matches(term, other) for term in terms)]
    if not any(keys & _labels(home).keys() for home in homes):
        return keys <= _labels(node).keys() and all(_matches(term, pod) for term in terms)
    return all(any(_shares(key, node, home) for home in homes) for key in keys)


def _is_spread(pod, node, nodes, placed):
    constraints = pod["spec"].get("topologySpreadConstraints", ())
    keys = {each["topologyKey"] for each in constraints}
    for each in constraints:
        key, counts = each["topologyKey"], {}
        for other in nodes:
            is_selected = each.get("nodeAffinityPolicy") == "Ignore" or _is_selected(pod, other)
            is_tolerated = each.get("nodeTaintsPolicy") != "Honor" or _is_tolerated(pod, other)
            if keys <= _labels(other).keys() and is_selected and is_tolerated:
                there = sum(its is other and _matches(each, found) for found, its in placed)
                counts[_labels(other)[key]] = counts.get(_labels(other)[key], 0) + there
        least = min(counts.values()) if len(counts) >= each.get("minDomains", 1) else 0
        skew = counts.get(_labels(node).get(key), 0) + _matches(each, pod) - least
        if key not in _labels(node) or skew > each["maxSkew"]:
            return False
    return True


def verdict_of(job, objects):
    """Return `fits`, `may-fit`, or None for a job that no order places."""
    whole = (job["spec"]["mpiReplicaSpecs"]["Worker"]["replicas"], True)
    endings = every_ending(job, objects)
    return None if whole not in endings else "fits" if len(endings) == 1 else "may-fit"
