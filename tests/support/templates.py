"""Pod templates: valid ones made of features, and seeded mutations of them."""

import copy
from functools import cache

import yaml

from mpikit.model.fields import leaves, value_at, with_value, without
from mpikit.model.shape import Shape
from mpikit.schemas import nodes
from mpikit.schemas.places import node_at
from tests.support.shared import FIXTURES

WORKER = ("spec", "mpiReplicaSpecs", "Worker", "template")

# What Kubernetes does with these depends on its version and its feature gates.
GATED = {
    *("clusterTrustBundle", "fileKeyRef", "hostnameOverride", "podCertificate"),
    *("restartPolicyRules", "schedulingGroup", "stopSignal", "workloadRef"),
}

_TEXTS = [
    *("", " ", "a", "main", "Main", "a_b", "a.b", "a b", "a-", "-a", "a--b", "1", "22", "a=b", "é"),
    *("a" * 16, "a" * 63, "a" * 64, "a" * 254, "a/b", "a/b/c", "A.com/b", "example.com/a", "a:b"),
    *("/", "/abs", "../up", "a/../b", "..data", ".", "a.", "_a.b", "a\n", "/root/.ssh", "ssh-auth"),
    *("10.0.0.1", "10.0.0.256", "010.0.0.1", "::1", "cpu", "memory", "Always", "Never", "In"),
    *("Exists", "Gt", "Enabled", "RestartContainer", "windows", "Recursive", "CAP_SYS_ADMIN"),
    *("metadata.name", "metadata.labels", "status.podIP", "limits.memory", "requests.gpu"),
]
_NUMBERS = [-1, 0, 1, 2, 22, 31, 100, 101, 256, 511, 512, 644, 65535, 65536, 2**31 - 1, 2**31]
_AMOUNTS = [0, 1, 2, -1, 16, 0.5, "0.5", "1m", "1500m", "1Mi", "3Mi", "1Gi", "64Gi", "1G", "1GB"]
_RESOURCES = ["cpu", "memory", "storage", "gpu", "nvidia.com/gpu", "hugepages-1Gi", "rdma/ib"]
_JUNK = [None, True, 1, 1.5, "text", [], ["a"], [None], {}, {"a": "b"}, [{}]]


@cache
def features():
    return yaml.safe_load((FIXTURES / "pods" / "features.yaml").read_text(encoding="utf-8"))


def corners():
    pieces = yaml.safe_load((FIXTURES / "pods" / "corners.yaml").read_text(encoding="utf-8"))
    return [_template_of([piece]) for piece in pieces]


def template_with(*names):
    return _template_of(features()[name] for name in names)


def _template_of(pieces):
    template = {"spec": {"containers": [{"name": "main", "image": "example.com/mpi:1"}]}}
    for feature in map(dict, pieces):
        main = template["spec"]["containers"][0]
        template["spec"]["containers"][0] = _merged(main, feature.pop("container", {}))
        template = _merged(template, feature)
    return copy.deepcopy(template)


def job_with(worker, launcher=None, version="v2beta1"):
    roles = {
        "Launcher": {"replicas": 1, "template": launcher or template_with()},
        "Worker": {"replicas": 2, "template": worker},
    }
    return {
        "apiVersion": f"kubeflow.org/{version}",
        "kind": "MPIJob",
        "metadata": {"name": "trial", "namespace": "default"},
        "spec": {"mpiReplicaSpecs": roles},
    }


def random_template(random):
    """Return a template of one to three features, with one or two things changed."""
    template = template_with(*random.sample(sorted(features()), random.randint(1, 3)))
    root = node_at(nodes.tree_of(Shape.V2BETA1, strict=True), WORKER)
    for _ in range(random.choice((1, 1, 2))):
        template = mutated(template, root, random)
    return template


def mutated(data, root, random, junk=0.04):
    """Change, add, repeat or remove one field. A share `junk` of changes ignore its type."""
    paths = {path[:end]: None for path, _ in leaves(data) for end in range(1, len(path) + 1)}
    if not paths:
        return data
    path = random.choice(list(paths))
    node, value, dice = node_at(root, path), value_at(data, path), random.random()
    if node is None or random.random() < junk:
        return with_value(data, path, random.choice(_JUNK))
    if dice < 0.15:
        return without(data, path)
    if isinstance(node, nodes.ListOf) and isinstance(value, list) and value and dice < 0.6:
        return with_value(data, path, [*value, random.choice(value)])
    if isinstance(node, nodes.Record | nodes.MapOf) and isinstance(value, dict) and dice < 0.9:
        return with_value(data, path, value | _entry(node, data, random))
    return with_value(data, path, _value(node, data, random))


def _merged(old, new):
    if isinstance(old, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return old + new if isinstance(old, list) else new


def _entry(node, data, random):
    if isinstance(node, nodes.MapOf):
        keys = _RESOURCES if isinstance(node.item, nodes.Amount) else _TEXTS
        return {random.choice(keys): _value(node.item, data, random)}
    key = random.choice([key for key in node.fields if key not in GATED])
    is_gated_volume = node.name == "Volume" and key == "image"
    return {} if is_gated_volume else {key: _value(node.fields[key], data, random)}


def _value(node, data, random):
    if isinstance(node, nodes.Record):
        required = {key: _value(node.fields[key], data, random) for key in node.required}
        return required | _entry(node, data, random)
    if isinstance(node, nodes.MapOf):
        return _entry(node, data, random)
    if isinstance(node, nodes.ListOf):
        return [_value(node.item, data, random) for _ in range(random.choice((0, 1, 1, 1, 2)))]
    if isinstance(node, nodes.Enumeration):
        return random.choice([*node.words, *node.words, "", node.words[0].lower()])
    # A value from elsewhere in the template makes the repeats and references that matter.
    nearby = [value for _, value in leaves(data) if node.accepts(value)]
    pool = {
        nodes.Boolean: [True, False],
        nodes.Integer: _NUMBERS,
        nodes.Port: _NUMBERS + _TEXTS,
        nodes.Amount: _AMOUNTS,
        nodes.Opaque: [{}],
    }.get(type(node), _TEXTS)
    return random.choice(nearby if nearby and random.random() < 0.35 else pool)
