"""Asking kube-scheduler itself where a scenario's pods go. There is no kubelet, so none runs."""

import json
from itertools import count
from typing import NamedTuple

import mpikit
from tests.fitting.every_order import every_ending
from tests.fitting.objects import HOST, node, pod_spec, stored
from tests.fitting.scenarios import scenario
from tests.support.cluster import Cluster, collection_path
from tests.support.waiting import wait_until

_NOW = {"gracePeriodSeconds": 0}


class SchedulingCluster(Cluster):
    """An API server with the scheduler and no controllers, so that hand-made nodes stay as made."""

    def __init__(self):
        plugins = "ServiceAccount,TaintNodesByCondition"
        super().__init__(apiserver_flags=[f"--disable-admission-plugins={plugins}"])

    def _boot(self):
        super()._boot()
        settings = self.directory / "scheduler.json"
        connection = {"kubeconfig": str(self.kubeconfig), "qps": 2000, "burst": 2000}
        configuration = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": connection,
            "leaderElection": {"leaderElect": False},
        }
        settings.write_text(json.dumps(configuration))
        self._spawn("kube-scheduler", f"--config={settings}", "--secure-port=0")


class Comparison(NamedTuple):
    fit: mpikit.Fit
    possible: set
    """The numbers of workers that get a node, over all orders."""
    placed: int
    is_complete: bool
    is_complete_when_empty: bool | None
    """Tried only where mpikit says `never`."""

    @property
    def agrees(self):
        if not {self.placed, self.fit.placed_workers} <= {*self.possible, None}:
            return False
        if self.fit.verdict in ("may-fit", "unknown"):
            return True
        return self.is_complete == (self.fit.verdict == "fits") and not self.is_complete_when_empty


def compare(cluster, seed):
    namespace = cluster.create_namespace(f"case-{seed}")
    nodes, pods, job = scenario(seed, namespace)
    try:
        objects = [cluster.create(each) for each in (*nodes, *pods)]
        fit = mpikit.fit(job, objects)
        _await_sight(cluster, seed)
        placed, is_complete = _run(cluster, job, seed)
        when_empty = None
        leaving = [each for each in pods if "ownerReferences" not in each["metadata"]]
        if fit.verdict == "never" and leaving:
            _clear(cluster, namespace)
            for each in pods:
                if each not in leaving:
                    cluster.create(each)
            _, when_empty = _run(cluster, job, seed)
    finally:
        _clear(cluster, namespace)
        cluster.call("DELETE", "/api/v1/nodes")
    return Comparison(
        fit, {n for n, _ in every_ending(job, objects)}, placed, is_complete, when_empty
    )


def _run(cluster, job, seed):
    """Create the pods one by one, the launcher at any point, and then retry those that wait."""
    namespace, objects = job["metadata"]["namespace"], mpikit.render(job)
    pods = [each for each in objects if each["kind"] == "Pod"]
    template = objects[-1]["spec"]["template"]
    labels = template["metadata"]["labels"]
    launcher = stored("Pod", "launcher", namespace, labels=labels, spec=template["spec"])
    waiting, before = pods.copy(), None
    waiting.insert([len(pods), 0, seed % (len(pods) + 1)][seed % 3], launcher)
    while waiting and waiting != before:
        before, waiting = waiting, []
        for each in before:
            is_alike_refused = each is not launcher and waiting and waiting[-1] is not launcher
            if is_alike_refused or not _is_placed(cluster, each):
                waiting.append(each)
    return sum(each not in waiting for each in pods), not waiting


def _is_placed(cluster, pod):
    """A pod that is refused is removed, as the scheduler would wait a second to try it again."""
    created = cluster.create(pod)
    path, name = collection_path(pod), created["metadata"]["name"]
    since = created["metadata"]["resourceVersion"]
    watch = f"{path}?watch=1&fieldSelector=metadata.name={name}&resourceVersion={since}"
    events = cluster.send("GET", watch, preload_content=False)
    try:
        judged = json.loads(next(iter(events)))["object"]
    finally:
        events.close()
        events.release_conn()
    if not judged["spec"].get("nodeName"):
        (condition,) = judged["status"]["conditions"]
        assert condition["reason"] == "Unschedulable", condition
        cluster.call("DELETE", f"{path}/{name}", _NOW)
    return bool(judged["spec"].get("nodeName"))


def _await_sight(cluster, seed):
    """The scheduler has seen every change to the nodes once it knows one that was made last."""
    name = f"probe-{seed}"
    cluster.create(node(name))
    spec = pod_spec(nodeSelector={HOST: name})
    probes = (stored("Pod", f"{name}-{i}", "default", spec=spec) for i in count())
    wait_until(lambda: _is_placed(cluster, next(probes)), "the scheduler to see the nodes")
    cluster.call("DELETE", f"/api/v1/nodes/{name}")
    _clear(cluster, "default")
    wait_until(lambda: not _is_placed(cluster, next(probes)), "the scheduler to miss the probe")
    _clear(cluster, "default")


def _clear(cluster, namespace):
    cluster.call("DELETE", f"/api/v1/namespaces/{namespace}/pods", _NOW)
