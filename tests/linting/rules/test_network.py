"""Interfaces and fabrics against the workers' pods, wherever the job chooses them."""

import pytest

from mpikit.model.fields import value_at, with_value
from tests.support.jobs import MPIRUN, env, findings, job, script, verdict

INTERFACE, FABRIC = "warning wrong-interface", "warning fabric-not-requested"
HOSTS = "--hostfile /etc/mpi/hostfile"
MULTUS = {"metadata": {"annotations": {"k8s.v1.cni.cncf.io/networks": "fast"}}}
HOST_NETWORK = {"pod": {"hostNetwork": True}}
CLAIM = {"pod": {"resourceClaims": [{"name": "nic", "resourceClaimTemplateName": "nic"}]}}
PRIVILEGED = {"securityContext": {"privileged": True}}
DEVICES = {"pod": {"volumes": [{"name": "ib", "hostPath": {"path": "/dev/infiniband"}}]}}


def limits(name, count=1):
    return {"resources": {"limits": {name: count}}}


def with_options(options, worker=()):
    return job(f"{MPIRUN} {options} ./p", worker=worker, version="v1")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        *((f"-x NCCL_SOCKET_IFNAME={ok}", "") for ok in ("eth", "=eth0", "en,eth", "^docker,lo")),
        *((f"-x NCCL_SOCKET_IFNAME={ok}", "") for ok in ("^=lo,eth", "$(NIC)", "IFNAME", "")),
        *(
            (f"-x NCCL_SOCKET_IFNAME={wrong}", INTERFACE)
            for wrong in ("^docker0", "^=docker0", "ens5", "=eth", "^lo,eth", "lo", "lo,eth0")
        ),
        ("-x GLOO_SOCKET_IFNAME=eth", INTERFACE),
        ("-x UCX_NET_DEVICES=bond0", INTERFACE),
        ("-x UCX_NET_DEVICES=all", ""),
        *((f"--mca btl_tcp_if_exclude {ok}", "") for ok in ("lo,docker0", "127.0.0.1/8,sppp")),
        *((f"--mca btl_tcp_if_include {ok}", "") for ok in ("eth0", "10.0.0.0/8", "lo,eth0")),
        *((f"--mca btl_tcp_if_exclude {wrong}", INTERFACE) for wrong in ("docker0", "lo,eth0")),
        *((f"--mca btl_tcp_if_include {wrong}", INTERFACE) for wrong in ("ib0", "lo")),
        ("--mca btl_tcp_if_include 127.0.0.1/8", INTERFACE),
        ("--mca btl_tcp_if_include eth0 --mca btl_tcp_if_exclude lo", INTERFACE),
        ("--mca btl_tcp_if_include ib0 --mca btl ^tcp", ""),
        ("--mca btl_tcp_if_include ib0 --mca pml ucx", ""),
        ("--mca oob_tcp_if_exclude docker0", ""),
        ("--mca oob_tcp_if_include ens3", INTERFACE),
        *((f"-x FI_PROVIDER={fast}", FABRIC) for fast in ("efa", "'verbs;ofi_rxm'", "shm,efa")),
        *((f"-x FI_PROVIDER={other}", "") for other in ("tcp", "^efa", "efa,tcp")),
        ("--mca mtl_ofi_provider_include efa", FABRIC),
        ("-x NCCL_IB_HCA==mlx5_0,mlx5_1", FABRIC),
        ("-x NCCL_IB_HCA=mlx5 -x NCCL_IB_DISABLE=1", ""),
        ("-x NCCL_IB_DISABLE=0", ""),
        ("-x NCCL_IB_HCA=mlx5 -x NCCL_NET=Socket", ""),
        ("-x NCCL_IB_HCA=rocep1s0", FABRIC),
        ("-x UCX_TLS=rc_x,knem,xpmem", FABRIC),
        ("-x NCCL_NET=IB", FABRIC),
        ("-x UCX_NET_DEVICES=mlx5_0:1", FABRIC),
        ("-x UCX_TLS=rc,sm,cuda_copy", FABRIC),
        ("-x UCX_TLS=rc,tcp", ""),
        ("--mca btl openib,self", FABRIC),
        ("--mca btl ^openib", ""),
    ],
)
def test_on_an_ordinary_pod(options, expected):
    assert verdict(with_options(options)) == expected


@pytest.mark.parametrize("worker", [HOST_NETWORK, MULTUS, CLAIM, limits("intel.com/sriov")])
def test_a_pod_with_other_networks_may_have_any_interface_but_not_the_loopback(worker):
    assert verdict(with_options("-x NCCL_SOCKET_IFNAME=ib0", worker)) == ""
    assert verdict(with_options("-x NCCL_SOCKET_IFNAME=^eth0", worker)) == INTERFACE


@pytest.mark.parametrize("worker", [HOST_NETWORK, MULTUS, CLAIM, PRIVILEGED, DEVICES])
def test_a_fabric_may_come_without_a_request(worker):
    assert verdict(with_options("-x FI_PROVIDER=efa", worker)) == ""


@pytest.mark.parametrize(
    ("choice", "worker", "expected"),
    [
        ("FI_PROVIDER=efa", limits("vpc.amazonaws.com/efa"), ""),
        ("FI_PROVIDER=efa", limits("vpc.amazonaws.com/efa", 0), FABRIC),
        ("FI_PROVIDER=efa", limits("rdma/ib"), FABRIC),
        ("NCCL_IB_HCA=mlx5", limits("rdma/ib"), ""),
        ("NCCL_IB_HCA=mlx5", limits("rdma/shared_default"), ""),
        ("NCCL_IB_HCA=mlx5", limits("vpc.amazonaws.com/efa"), FABRIC),
        ("FI_PROVIDER=efa", {"resources": "${RESOURCES}"}, "hint unknown-value"),
    ],
)
def test_the_request_must_be_for_the_chosen_fabric(choice, worker, expected):
    assert verdict(with_options(f"-x {choice}", worker)) == expected


@pytest.mark.parametrize("choice", ["NCCL_SOCKET_IFNAME=lo", "FI_PROVIDER=efa"])
def test_one_worker_needs_no_network(choice):
    replicas = ("spec", "mpiReplicaSpecs", "Worker", "replicas")
    assert verdict(with_value(with_options(f"-x {choice}"), replicas, 1)) == ""


NAME = "NCCL_SOCKET_IFNAME"


@pytest.mark.parametrize(
    "manifest",
    [
        job(f"{MPIRUN} -x {NAME} ./p", launcher=env(**{NAME: "ens5"})),
        job(worker=env(**{NAME: "ens5"}), version="v1"),
        job(launcher=env(OMPI_MCA_btl_tcp_if_include="ens5")),
        job(script(f"export {NAME}=ens5\n{MPIRUN} -x {NAME} ./p")),
        job(script(f"{NAME}=ens5\n{MPIRUN} -x {NAME}=${NAME} ./p")),
        job(script(f"{NAME}=ens5 ./launch")),
        job(script(f"{NAME}=ens5 {MPIRUN} ./p; {NAME}=eth0 {MPIRUN} ./p")),
        job(f"{MPIRUN} --mca mca_base_env_list 'A;{NAME}=ens5' ./p"),
        job(f"{MPIRUN} env {NAME}=ens5 ./p"),
        job(f"{MPIRUN} sh -c 'export {NAME}=ens5; ./p'"),
        job(f"mpirun -genv {NAME} ens5 ./p", mpiImplementation="MPICH"),
        job("mpirun -iface ens5 ./p", mpiImplementation="MPICH"),
        job(f"horovodrun -np 4 {HOSTS} --network-interface ens5 ./p"),
        job(f"horovodrun -np 4 {HOSTS} '--mpi-args=-x {NAME}=ens5' ./p"),
    ],
)
def test_a_setting_is_found_and_shown_wherever_it_stands(manifest):
    [finding] = [found for found in findings(manifest) if found.rule == "wrong-interface"]
    assert "ens5" in (finding.excerpt or value_at(manifest, finding.path))


@pytest.mark.parametrize(
    "text",
    [
        f"{MPIRUN} -x {NAME}=eth0 ./p",
        f"export {NAME}=$(cat /nic); {MPIRUN} -x {NAME} ./p",
        f"if plain; then export {NAME}=eth0; fi; {MPIRUN} -x {NAME} ./p",
    ],
)
def test_a_setting_that_is_overridden_does_not_count(text):
    assert verdict(job(script(text), launcher=env(**{NAME: "ens5"}))) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"export {NAME}=eth0; {MPIRUN} -x {NAME} ./p; export {NAME}=lo; ./evaluate", ""),
        (f"{NAME}=lo ./prepare; {MPIRUN} ./p", ""),
        (f"NIC=ens5; export {NAME}=$NIC; {MPIRUN} -x {NAME} ./p", INTERFACE),
    ],
)
def test_a_launch_has_the_settings_that_hold_when_it_starts(text, expected):
    assert verdict(job(script(text))) == expected
