"""Seeded clusters and jobs, small and tight enough that every rule gets to decide some."""

from random import Random
from typing import NamedTuple

from tests.fitting.objects import (
    GPU,
    GPU_TAINT,
    HOST,
    JOB_NAME,
    REQUIRED,
    ROLE,
    ZONE,
    job,
    node,
    pod,
    pod_spec,
    spread,
    term,
)

_RACK = "example.com/rack"
_KEYS = (HOST, HOST, ZONE, ZONE, _RACK)
_PORT = {"containerPort": 2222, "hostPort": 2222}
_SELECTED = ({ROLE: "worker"}, {ROLE: "worker"}, {JOB_NAME: "train"}, {ROLE: "launcher"})


class Scenario(NamedTuple):
    nodes: list
    pods: list
    job: dict


def scenario(seed, most_nodes=6, most_workers=6, odds=0.3):
    """`odds` is about how likely the workers are to have each kind of placement rule."""
    random = Random(seed)
    nodes = [_node(random, f"n{seed}-{i}") for i in range(random.randint(2, most_nodes))]
    names = [each["metadata"]["name"] for each in nodes]
    pods = [_pod(random, f"other-{i}", names) for i in range(random.randint(0, 4))]
    worker = _template(random, random.choice([1, 2, 3, "3500m"]), random.choice([0, 0, 1, 2]), odds)
    launcher = _template(random, random.choice([0, "500m", 2]), 0, odds / 3)
    if random.random() < 0.15:
        launcher = worker
    workers = random.randint(1, most_workers)
    return Scenario(nodes, pods, job(workers, worker, launcher))


def _node(random, name):
    gpus = random.choice([0, 2, 4, 4])
    labels = {"generation": str(random.randint(1, 4))}
    labels |= {_RACK: random.choice("xyz")} if random.random() < 0.9 else {}
    return node(
        name,
        random.choice([4, 8, "7900m", 12]),
        gpus,
        random.choice(["a", "a", "a", "b", "b", "b", "c", None]),
        labels,
        pods=random.choice([3, 110, 110]),
        taints=[GPU_TAINT] if gpus and random.random() < 0.3 else [],
        unschedulable=random.random() < 0.05,
    )


def _pod(random, name, nodes):
    spec = {"ports": [_PORT]} if random.random() < 0.2 else {}
    if random.random() < 0.1:
        repelled = term(random.choice(_KEYS), random.choice(_SELECTED))
        spec["affinity"] = {"podAntiAffinity": {REQUIRED: [repelled]}}
    return pod(
        name,
        random.choice(nodes),
        "team",
        random.choice([{"app": "cache"}, {"app": "cache"}, {ROLE: "worker"}, {}]),
        ("DaemonSet", "agent") if random.random() < 0.2 else None,
        cpu=random.choice(["100m", 1, 3, 6]),
        gpus=random.choice([0, 0, 1, 2]),
        **spec,
    )


def _template(random, cpu, gpus, odds):
    def happens(times=1.0):
        return random.random() < odds * times

    def terms():
        selected = [*_SELECTED, {"app": "cache"}]
        count = random.choice([1, 1, 1, 2])
        return {
            REQUIRED: [term(random.choice(_KEYS), random.choice(selected)) for _ in range(count)]
        }

    spec = pod_spec(cpu, gpus, [_PORT] if happens(0.5) else [], affinity={})
    if random.random() < 0.7:
        spec["tolerations"] = [random.choice([{"key": GPU, "operator": "Exists"}, GPU_TAINT])]
    if happens(0.3):
        spec["nodeSelector"] = {ZONE: random.choice("ab")}
    if happens(0.5):
        operator = random.choice(["Gt", "Lt", "NotIn"])
        needed = {"key": "generation", "operator": operator, "values": [random.choice("23")]}
        nodes = {"nodeSelectorTerms": [{"matchExpressions": [needed]}]}
        spec["affinity"]["nodeAffinity"] = {REQUIRED: nodes}
    if happens(0.5):
        (init,) = pod_spec(random.choice([1, 4]))["containers"]
        sidecar = {"restartPolicy": "Always"} if random.random() < 0.5 else {}
        spec["initContainers"] = [{**init, "name": "init", **sidecar}]
    if happens(0.8):
        spec["affinity"]["podAffinity"] = terms()
    if happens():
        spec["affinity"]["podAntiAffinity"] = terms()
    if happens():
        keys = random.sample([HOST, ZONE, _RACK], random.choice([1, 1, 1, 2]))
        spec["topologySpreadConstraints"] = [_spread(random, key) for key in keys]
    return spec


def _spread(random, key):
    options = [{}, {}, {"minDomains": 3}, {"nodeTaintsPolicy": "Honor"}]
    more = random.choice([*options, {"nodeAffinityPolicy": "Ignore"}])
    return spread(key, random.choice(_SELECTED), random.choice([1, 1, 2]), **more)
