"""horovodrun and deepspeed, on two workers of two slots."""

import pytest

from mpikit.model.fields import with_value
from tests.support.jobs import MPIRUN, gpus, job, script, verdict

BAD_LIST, CONFLICT = "error invalid-host-list", "error conflicting-launch-options"
LOCAL = "warning deepspeed-runs-locally"
FIRST, SECOND = "train-worker-0.train.default.svc", "train-worker-1.train.default.svc"
HOSTS = "--hostfile /etc/mpi/hostfile"
DISCOVERY = "--host-discovery-script /etc/mpi/discover_hosts.sh"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (f"-np 4 -H '{FIRST}:2, {SECOND}:2'", ""),
        (f"-np 4 -H {FIRST}:2,{SECOND}:2,", BAD_LIST),
        (f"-np 3 -H {FIRST}:2,{SECOND}", BAD_LIST),
        (f"-np 2 -H {FIRST}:two", BAD_LIST),
        (f"-np 2 -H {FIRST}:2 {SECOND}:2", BAD_LIST),
        ("-np 4 -H $(HOSTS)", ""),
        (f"-np 5 -H {FIRST}:2,{SECOND}:2", "error ranks-exceed-slots"),
        (f"-np 2 {HOSTS} -H {FIRST}:2", CONFLICT),
        (f"-np 4 {HOSTS} --gloo --mpi", CONFLICT),
        (f"-np 4 --min-np 2 --max-np 8 {DISCOVERY} --slots-per-host 2", ""),
        (f"-np 2 --min-num-proc 3 --max-np 2 {DISCOVERY} --slots-per-host 2", CONFLICT),
        (f"-np 2 --min-np 1 -H {FIRST}:2", CONFLICT),
        (f"-np 4 {DISCOVERY} --slots-per-host 1", "warning ranks-exceed-slots"),
        (f"-np 4 --min-np 6 {DISCOVERY} --slots-per-host 2", "warning ranks-exceed-slots"),
        ("--num-p 5 --hostf /etc/mpi/hostfile", "error ranks-exceed-slots"),
    ],
)
def test_horovodrun(arguments, expected):
    assert verdict(job(f"horovodrun {arguments} python p")) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (f"--include {FIRST}@{SECOND}:0,1", ""),
        (f"--include {FIRST},{SECOND}", f"{BAD_LIST}, {LOCAL}"),
        (f"--exclude {FIRST}:0-1", BAD_LIST),
        ("--exclude localhost:0", BAD_LIST),
        ("--exclude train-worker-1", BAD_LIST),
        (f"--include {FIRST}:2@{SECOND}", "warning invalid-host-list"),
        (f"--include {FIRST}@{SECOND} --exclude {FIRST}:0", CONFLICT),
        (f"--num_gpus 2 --exclude {FIRST}:0", CONFLICT),
        (f"--num_gpus -1 --exclude {FIRST}:0", ""),
        ("--launcher OpenMPI --num_nodes 2", "warning conflicting-launch-options"),
        ("--launcher pdsh --num_nodes 2", ""),
        ("--elastic_training", CONFLICT),
        ("--num_nodes 1", LOCAL),
        (f"--exclude {SECOND}", LOCAL),
        (f"--include {FIRST}", LOCAL),
        ("--num_nodes 1 --force_multi", ""),
        ("--num_gpus 4", "warning ranks-exceed-gpus"),
    ],
)
def test_deepspeed(arguments, expected):
    assert verdict(job(f"deepspeed {HOSTS} {arguments} p", worker=gpus(2))) == expected


@pytest.mark.parametrize(("launcher_is_worker", "expected"), [(False, LOCAL), (True, "")])
def test_deepspeed_with_one_worker(launcher_is_worker, expected):
    manifest = job(f"deepspeed {HOSTS} p", runLauncherAsWorker=launcher_is_worker)
    replicas = ("spec", "mpiReplicaSpecs", "Worker", "replicas")
    assert verdict(with_value(manifest, replicas, 1)) == expected


def test_open_mpi_needs_a_number_after_a_colon():
    assert verdict(job(f"{MPIRUN} -H {FIRST}:slots=2 ./p")) == BAD_LIST


@pytest.mark.parametrize(("nodes", "expected"), [(2, "warning workers-without-ranks"), (4, "")])
def test_deepspeed_on_fewer_nodes_than_there_are(nodes, expected):
    replicas = ("spec", "mpiReplicaSpecs", "Worker", "replicas")
    manifest = job(f"deepspeed {HOSTS} --num_nodes {nodes} p")
    assert verdict(with_value(manifest, replicas, 4)) == expected


@pytest.mark.parametrize(
    "lead", ["conda activate deepspeed;", "conda run -n deepspeed", "uv run --with deepspeed"]
)
def test_an_environment_may_be_named_after_a_launcher(lead):
    manifest = job(script(f"{lead} deepspeed {HOSTS} --num_nodes 3 p"))
    assert verdict(manifest) == "warning ranks-exceed-slots"


def test_a_launch_whose_output_is_captured_counts_as_not_read():
    assert verdict(job(script(f"out=$({MPIRUN} -np 9 ./p); echo $out"))) == "hint launch-not-read"
    assert verdict(job(script(f"echo $(mpirun --version); {MPIRUN} ./p"))) == ""


def test_the_gpus_of_an_nccl_test_may_come_from_a_variable():
    manifest = job(script(f"G=2; {MPIRUN} all_reduce_perf -g $G"), worker=gpus(2))
    assert verdict(manifest) == "warning ranks-exceed-gpus"
