"""What the API server does with a job's pods. The real one is asked wherever it can be."""

from itertools import count

import pytest

import mpikit
from tests.fitting.objects import GPU, job, node, pod, pod_spec, quota, stored

NODES = [node("one", 16, 8), node("two", 16, 8)]
_NAMESPACES = (f"creation-{number}" for number in count())
LOCKED = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "runAsNonRoot": True,
    "seccompProfile": {"type": "RuntimeDefault"},
}


def spec_with(container=None, **spec):
    made = pod_spec(**spec)
    made["containers"][0] |= container or {}
    return made


def secured(**context):
    return spec_with({"securityContext": LOCKED | context})


def asking(**resources):
    return spec_with({"resources": resources})


def assert_same_as_server(cluster, spec, *objects, labels=None):
    """`objects` are given to fit as they would be in Git, without the server's defaults."""
    name = next(_NAMESPACES)
    objects = [
        stored("Namespace", name, labels=labels),
        *({**each, "metadata": {**each["metadata"], "namespace": name}} for each in objects),
    ]
    for each in map(cluster.create, objects):
        if each["kind"] == "ResourceQuota":
            hard = each["spec"]["hard"]
            path = f"/api/v1/namespaces/{name}/resourcequotas/quota/status"
            cluster.call(
                "PATCH", path, {"status": {"hard": hard, "used": dict.fromkeys(hard, "0")}}
            )
    manifest = job(1, spec, spec, name)
    worker = next(each for each in mpikit.render(manifest) if each["kind"] == "Pod")
    status, answer = cluster.dry_run(worker)
    fit = mpikit.fit(manifest, [*NODES, *objects])
    assert fit.placed_workers == (status == 201), (answer.get("message"), fit.reasons)
    return status == 201


SECURITY = [
    pod_spec(),
    secured(),
    secured(runAsUser=0),
    secured(runAsNonRoot=False),
    secured(seccompProfile={"type": "Unconfined"}),
    secured(capabilities={"drop": ["ALL"], "add": ["NET_BIND_SERVICE"]}),
    secured(capabilities={"drop": ["ALL"], "add": ["CHOWN"]}),
    secured(capabilities={"add": ["IPC_LOCK"]}),
    secured(seLinuxOptions={"type": "container_engine_t"}),
    secured(seLinuxOptions={"type": "spc_t"}),
    secured(appArmorProfile={"type": "Unconfined"}),
    spec_with({"securityContext": {"privileged": True}}),
    spec_with({"livenessProbe": {"tcpSocket": {"host": "example.com", "port": 22}}}),
    pod_spec(ports=[{"containerPort": 22, "hostPort": 22}]),
    pod_spec(hostIPC=True),
    pod_spec(securityContext={"sysctls": [{"name": "net.ipv4.tcp_rmem", "value": "1"}]}),
    pod_spec(securityContext={"sysctls": [{"name": "kernel.shmmax", "value": "1"}]}),
    secured() | {"volumes": [{"name": "data", "hostPath": {"path": "/data"}}]},
    secured() | {"volumes": [{"name": "data", "nfs": {"server": "nas", "path": "/data"}}]},
    secured() | {"volumes": [{"name": "shm", "emptyDir": {}}]},
    secured() | {"securityContext": {"runAsUser": 0}},
]


@pytest.mark.parametrize("level", ["baseline", "restricted"])
def test_pod_security_refuses_what_the_server_does(cluster, level):
    labels = {"pod-security.kubernetes.io/enforce": level}
    assert {assert_same_as_server(cluster, s, labels=labels) for s in SECURITY} == {True, False}


RESOURCES = [
    asking(),
    asking(requests={"cpu": "1"}),
    asking(requests={"cpu": "3"}),
    asking(limits={"cpu": "3"}),
    asking(requests={"cpu": "1"}, limits={"cpu": "2"}),
    asking(requests={"cpu": "100m"}, limits={"cpu": "2"}),
    asking() | {"resources": {"limits": {"cpu": "1"}}},
    asking() | {"resources": {"requests": {"cpu": "2"}, "limits": {"cpu": "2"}}},
    asking(limits={"cpu": "2"}) | {"initContainers": [{"name": "init", "image": "init"}]},
]


def limit_range(type="Container", name="range", **bounds):
    return stored("LimitRange", name, "team", spec={"limits": [{"type": type, **bounds}]})


@pytest.mark.parametrize(
    "constraint",
    [
        limit_range(max={"cpu": "2"}),
        limit_range(min={"cpu": "1500m"}),
        limit_range(default={"cpu": "2"}, defaultRequest={"cpu": "500m"}),
        limit_range(maxLimitRequestRatio={"cpu": "2"}),
        limit_range("Pod", max={"cpu": "2"}),
        limit_range("Pod", min={"cpu": "2"}),
        quota({"limits.cpu": "2"}),
        quota({"cpu": "2"}),
        quota({"pods": "0"}, scopes=["BestEffort"]),
    ],
)
def test_ranges_and_quotas_refuse_what_the_server_does(cluster, constraint):
    assert {assert_same_as_server(cluster, spec, constraint) for spec in RESOURCES} == {True, False}


def test_a_quota_from_git_is_charged_for_the_pods_that_are_given():
    cluster = [*NODES, quota({f"requests.{GPU}": "8"}), pod("notebook", "one", gpus=1)]
    fit = mpikit.fit(job(2, pod_spec(gpus=4)), cluster)
    assert (fit.verdict, fit.placed_workers) == ("later", 1)
    assert "held by team/notebook (1)" in fit.reasons[0]


@pytest.mark.parametrize("name", ["count/secrets", "count/mpijobs.kubeflow.org"])
def test_no_pod_is_made_without_quota_for_the_jobs_objects(name):
    fit = mpikit.fit(job(), [*NODES, quota({name: "0"})])
    assert (fit.verdict, fit.placed_workers) == ("never", 0)


def test_a_submitted_job_may_be_what_uses_the_quota_if_no_pods_are_given():
    cluster, manifest = [*NODES, quota({"pods": "3"}, used={"pods": "2"})], job()
    assert mpikit.fit(manifest, cluster).verdict == "later"
    manifest["metadata"]["uid"] = "1"
    assert mpikit.fit(manifest, cluster).verdict == "unknown"


@pytest.mark.parametrize(
    ("worker", "expected"),
    [
        (asking(requests={"cpu": "1"}, limits={"cpu": "40"}), "cpu 12 or less for the worker"),
        (asking() | {"resources": {"limits": {"cpu": "40"}}}, "cpu 12 or less for the worker"),
        (
            asking(limits={"cpu": "40"})
            | {
                "initContainers": [
                    {"name": "init", "image": "init", "resources": {"limits": {"cpu": "30"}}}
                ]
            },
            "cpu 12 or less for the worker's containers main, init",
        ),
    ],
)
def test_the_highest_amount_that_fits_is_suggested(worker, expected):
    manifest = job(1, worker, asking(limits={"cpu": "1"}))
    assert mpikit.fit(manifest, [*NODES, quota({"limits.cpu": "13"})]).suggestions == (expected,)


def test_two_defaults_for_one_value_leave_it_unknown():
    ranges = [limit_range(name=size, default={"memory": size}) for size in ("1", "2")]
    assert mpikit.fit(job(), [*NODES, *ranges]).verdict == "unknown"


def priority_class(name, value):
    return stored("PriorityClass", name, api="scheduling.k8s.io/v1", value=value)


@pytest.mark.parametrize(
    ("classes", "verdict"),
    [([], "unknown"), ([priority_class("low", 1)], "never"), ([priority_class("high", 9)], "fits")],
)
def test_a_class_is_absent_only_if_others_of_its_kind_are_given(classes, verdict):
    assert (
        mpikit.fit(job(2, pod_spec(priorityClassName="high")), NODES + classes).verdict == verdict
    )


def test_a_job_that_may_evict_others_is_not_told_to_wait():
    cluster = [node("one"), pod("filler", "one", cpu=8), priority_class("high", 9)]
    assert mpikit.fit(job(), cluster).verdict == "later"
    assert mpikit.fit(job(2, pod_spec(priorityClassName="high")), cluster).verdict == "unknown"


def test_a_pod_that_no_server_would_take_makes_the_job_invalid():
    broken = spec_with({"volumeMounts": [{"name": "absent", "mountPath": "/data"}]})
    with pytest.raises(mpikit.InvalidJobError, match="absent"):
        mpikit.fit(job(2, broken), NODES)
