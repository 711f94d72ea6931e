"""Asking kube-scheduler itself where a scenario's pods go. There is no kubelet, so none runs."""

import json
from typing import NamedTuple

import mpikit
from tests.fitting.every_order import every_ending
from tests.fitting.objects import HOST, node, pod_spec, stored
from tests.fitting.scenarios import scenario
from tests.support.cluster import Cluster
from tests.support.waiting import wait_until

_NOW = {"gracePeriodSeconds": 0}
_PODS = "/api/v1/namespaces/team/pods"
_PROBE_TAINT = {"key": "probe", "effect": "NoSchedule"}
_PROBE_NODE = node("probe", taints=[_PROBE_TAINT]) | {"metadata": {"name": "probe"}}
"""It has no topology and takes no other pod, so it changes no verdict."""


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
        self.create_namespace("team")
        self.create(_PROBE_NODE)
        self.pod_events = iter(
            self.send("GET", f"{_PODS}?watch=1&timeoutSeconds=86400", preload_content=False)
        )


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
    nodes, pods, job = scenario(seed)
    try:
        objects = [cluster.create(each) for each in (*nodes, *pods)]
        fit = mpikit.fit(job, objects)
        _await_sight(cluster, seed)
        placed, is_complete = _run(cluster, job, seed)
        when_empty = None
        leaving = [each for each in pods if "ownerReferences" not in each["metadata"]]
        if fit.verdict == "never" and leaving:
            cluster.call("DELETE", _PODS, _NOW)
            for each in pods:
                if each not in leaving:
                    cluster.create(each)
            _, when_empty = _run(cluster, job, seed)
    finally:
        cluster.call("DELETE", _PODS, _NOW)
        cluster.call("DELETE", f"/api/v1/nodes?labelSelector={HOST}")
    return Comparison(
        fit, {n for n, _ in every_ending(job, objects)}, placed, is_complete, when_empty
    )


def _run(cluster, job, seed):
    """Create the pods one by one, the launcher at any point, and then retry those that wait."""
    objects = mpikit.render(job)
    pods = [each for each in objects if each["kind"] == "Pod"]
    template = objects[-1]["spec"]["template"]
    labels = template["metadata"]["labels"]
    launcher = stored("Pod", "launcher", "team", labels=labels, spec=template["spec"])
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
    created = cluster.create(pod)["metadata"]
    changes = (each["object"] for each in map(json.loads, cluster.pod_events))
    versions = (each for each in changes if each["metadata"]["uid"] == created["uid"])
    judged = next(each for each in versions if each["status"].get("conditions"))
    if not judged["spec"].get("nodeName"):
        (condition,) = judged["status"]["conditions"]
        assert condition["reason"] == "Unschedulable", condition
        cluster.call("DELETE", f"{_PODS}/{created['name']}", _NOW)
    return bool(judged["spec"].get("nodeName"))


def _await_sight(cluster, seed):
    """The scheduler has seen every change to the nodes once it knows of the last."""
    labels = {"case": str(seed)}
    cluster.call("PATCH", "/api/v1/nodes/probe", {"metadata": {"labels": labels}})
    spec = pod_spec(nodeSelector=labels, tolerations=[_PROBE_TAINT])
    probe = stored("Pod", "probe", "team", spec=spec)
    wait_until(lambda: _is_placed(cluster, probe), "the scheduler to see the nodes")
