"""Devices, volumes and large jobs: what the generated scenarios do not reach."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mpikit
from tests.fitting.objects import (
    DEVICES,
    GPU,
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
    stored,
    term,
)

DRIVER = "gpu.example.com"
CLAIMING = pod_spec(resourceClaims=[{"name": "gpus", "resourceClaimTemplateName": "gpus"}])
ATTRIBUTE = f"device.attributes['{DRIVER}']"


def with_devices(*requests, **device):
    devices = [
        {"name": f"gpu-{n}", "attributes": {"model": {"string": model}}, **device}
        for n, model in enumerate(["l4", "l4", "a10", "a10"])
    ]
    pool = {"name": "one", "generation": 2, "resourceSliceCount": 1}
    current = {"driver": DRIVER, "nodeName": "one", "pool": pool, "devices": devices}
    old = {**current, "pool": {**pool, "generation": 1}, "devices": [{"name": "gone"}]}
    selectors = [{"cel": {"expression": f'device.driver == "{DRIVER}"'}}]
    claim = {"devices": {"requests": [{"exactly": each} for each in requests]}}
    return [
        node("one"),
        stored("DeviceClass", DRIVER, api=DEVICES, spec={"selectors": selectors}),
        stored("ResourceSlice", "current", api=DEVICES, spec=current),
        stored("ResourceSlice", "old", api=DEVICES, spec=old),
        stored("ResourceClaimTemplate", "gpus", "team", DEVICES, spec={"spec": claim}),
    ]


def wish(expression=None, **more):
    selectors = [{"cel": {"expression": expression}}] if expression else []
    return {"deviceClassName": DRIVER, "selectors": selectors, **more}


@pytest.mark.parametrize(
    ("cluster", "placed"),
    [
        (with_devices(wish()), 4),
        (with_devices(wish(allocationMode="All")), 1),
        (with_devices(wish(f"{ATTRIBUTE}['model'] != 'l4'")), 2),
        (with_devices(wish(f"{ATTRIBUTE}.model.startsWith('l')")), None),
        (with_devices(wish(f"{ATTRIBUTE}.absent == 1")), None),
        (with_devices(wish(), wish(f"{ATTRIBUTE}.model == 'l4'")), None),
        (with_devices(wish(), taints=[{"key": "hot", "effect": "NoSchedule"}]), None),
        ([node("one")], None),
    ],
)
def test_devices_are_counted_or_else_said_to_be_unknown(cluster, placed):
    fit = mpikit.fit(job(5, CLAIMING), cluster)
    assert (fit.verdict, fit.placed_workers) == ("unknown" if placed is None else "never", placed)


def test_it_names_the_claim_that_holds_a_device():
    results = [{"driver": DRIVER, "pool": "one", "device": "gpu-0"}]
    status = {"allocation": {"devices": {"results": results}}}
    held = stored("ResourceClaim", "notebook", "team", DEVICES, status=status)
    fit = mpikit.fit(job(4, CLAIMING), [*with_devices(wish()), held])
    assert (fit.verdict, fit.placed_workers) == ("later", 3)
    assert fit.reasons[0].endswith("a device is held by team/notebook (1)")


def test_a_compute_domain_from_git_allows_one_worker_a_node():
    channel = "compute-domain-default-channel.nvidia.com"
    offer = {
        "driver": "nvidia",
        "pool": {"name": "one"},
        "nodeName": "one",
        "devices": [{"name": "0"}],
    }
    spec = {"channel": {"resourceClaimTemplate": {"name": "gpus"}}}
    cluster = [
        node("one"),
        stored("DeviceClass", channel, api=DEVICES),
        stored("ResourceSlice", "channels", api=DEVICES, spec=offer),
        stored("ComputeDomain", "domain", api="resource.nvidia.com/v1beta1", spec=spec),
    ]
    assert [mpikit.fit(job(n, CLAIMING), cluster).verdict for n in (1, 2)] == ["fits", "never"]


def test_a_class_that_may_provide_gpus_matters_only_where_the_nodes_lack_them():
    provider = stored("DeviceClass", DRIVER, api=DEVICES, spec={"extendedResourceName": GPU})
    fits = [mpikit.fit(job(2, pod_spec(1, 1)), [node("one", 8, n), provider]) for n in (2, 0)]
    assert [fit.verdict for fit in fits] == ["fits", "unknown"]


def test_a_claim_that_waits_for_its_volume_leaves_it_unknown():
    mounting = pod_spec(volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}])
    claim = stored("PersistentVolumeClaim", "data", "team", status={"phase": "Pending"})
    assert mpikit.fit(job(2, mounting), [node("one"), claim]).verdict == "unknown"


@pytest.mark.parametrize(
    ("worker", "ending"),
    [
        (pod_spec(1, 1), f"no node has {GPU}; there is nvidia.com/mig-1g.5gb"),
        (pod_spec(nodeSelector={ZONE: "west"}), f"the nodes' values of {ZONE} are west-1, east"),
        (
            pod_spec(2, topologySpreadConstraints=[spread(ZONE, {ROLE: "worker"})]),
            "the skew is measured from 0 pods in east",
        ),
    ],
)
def test_it_says_what_the_nodes_have_instead(worker, ending):
    large, small = node("large", zone="west-1"), node("small", 1, zone="east")
    large["status"]["allocatable"]["nvidia.com/mig-1g.5gb"] = "7"
    assert mpikit.fit(job(2, worker), [large, small]).reasons[0].endswith(ending)


def test_a_bound_volume_ties_the_workers_to_its_nodes():
    mounting = pod_spec(5, volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}])
    zone = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["a"]}]}
    affinity = {"required": {"nodeSelectorTerms": [zone]}}
    nodes = [node("one", zone="a"), node("two", zone="b")]
    claim = stored("PersistentVolumeClaim", "data", "team", spec={"volumeName": "disk"})
    volume = stored("PersistentVolume", "disk", spec={"nodeAffinity": affinity})
    other = stored("PersistentVolumeClaim", "other", "team")
    fits = [mpikit.fit(job(2, mounting), nodes + more) for more in ([], [claim, volume], [other])]
    assert [fit.placed_workers for fit in fits] == [2, 1, 0]
    assert "PersistentVolumeClaim data" in fits[0].not_checked[-1]


def test_a_launcher_that_waits_for_its_workers_cannot_take_their_room():
    nodes, pods = [node("one", 4), node("two", 4), node("small", 1)], (pod_spec(4), pod_spec(1))
    waiting = job(2, *pods, launcherCreationPolicy="WaitForWorkersReady")
    assert [mpikit.fit(each, nodes).verdict for each in (job(2, *pods), waiting)] == [
        "may-fit",
        "fits",
    ]


def test_a_pod_that_is_promised_a_node_holds_it():
    promised = pod("preemptor", None, cpu=8) | {"status": {"nominatedNodeName": "one"}}
    assert mpikit.fit(job(), [node("one"), promised]).verdict == "later"


ONE_ZONE = {"affinity": {"podAffinity": {REQUIRED: [term(ZONE, {JOB_NAME: "train"})]}}}
APART = {"affinity": {"podAntiAffinity": {REQUIRED: [term(HOST, {JOB_NAME: "train"})]}}}
SPREAD = {"topologySpreadConstraints": [spread(key, {ROLE: "worker"}) for key in (ZONE, HOST)]}


@pytest.mark.parametrize(
    ("rules", "verdicts"),
    [
        ({}, {300: "fits", 301: "never"}),
        (APART, {149: "fits", 150: "never"}),
        (ONE_ZONE, {80: "fits", 81: "may-fit", 120: "may-fit", 121: "never"}),
        (SPREAD, {120: "fits", 243: "never"}),
    ],
)
def test_a_job_too_large_to_search_is_still_decided(rules, verdicts):
    zones = "a" * 40 + "b" * 50 + "c" * 60
    nodes = [node(f"n{index}", zone=zone) for index, zone in enumerate(zones)]
    launcher = pod_spec(0, **({} if rules is SPREAD else rules))
    jobs = {workers: job(workers, pod_spec(4, **rules), launcher) for workers in verdicts}
    assert {workers: mpikit.fit(each, nodes).verdict for workers, each in jobs.items()} == verdicts


@given(st.lists(st.tuples(st.integers(1, 9), st.booleans()), max_size=3), st.integers(1, 9))
def test_a_pod_takes_exactly_the_room_that_resolve_reports(inits, cpu):
    containers = [
        {**pod_spec(asked)["containers"][0], "name": f"init-{index}"}
        | ({"restartPolicy": "Always"} if is_sidecar else {})
        for index, (asked, is_sidecar) in enumerate(inits)
    ]
    manifest = job(1, pod_spec(cpu, initContainers=containers))
    total = int(mpikit.resolve(manifest).total["requests"]["cpu"])
    verdicts = [
        mpikit.fit(manifest, [node("one", size)]).verdict for size in (total, total - 0.001)
    ]
    assert verdicts == ["fits", "never"]
