"""Generated launches, and what a real launcher does with them.

Each trial has namespaces of its own, with a private /etc and no route out. A stand-in for ssh
starts each "host" under that host's name, and each rank writes down the name that it sees.
"""

import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.jobs import env, job
from tests.support.launchers import launcher_prefix

HOSTFILE = "/etc/mpi/hostfile"
RANK = "/etc/mpi/rank"
IMPLEMENTATIONS = {"openmpi4": "OpenMPI", "openmpi5": "OpenMPI", "mpich": "MPICH", "intel": "Intel"}

_SSH = """#!/bin/sh
while :; do case $1 in -o) shift 2;; -*) shift;; *) break;; esac; done
host=$1; shift
TMPDIR=$(mktemp -d) exec unshare --uts sh -c "hostname $host; $*"
"""
_ENTER = """ip link set lo up; ip link add eth0 type veth peer name peer0
ip address add 10.0.0.1/24 dev eth0; ip link set eth0 up; ip link set peer0 up
hostname train-launcher; mount --bind "$0" /etc; "$@"
"""
_NAMESPACES = ("unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc")

_FOR_OPEN_MPI = ["--tag-output", "-x A=1", "--mca btl self,tcp", "--bind-to none", "-wdir /"]
_FOR_HYDRA = ["-genv A 1", "-genv B=2", "-l", "-debug", "-genvall", "-errfile /dev/null", "-wdir /"]
_HARMLESS = {
    "openmpi4": [*_FOR_OPEN_MPI, "--quiet", "-gmca pml ob1", "--timeout 60"],
    "openmpi5": [*_FOR_OPEN_MPI, "--stream-buffering 0", "--gomca pml ob1", "--output tag"],
    "mpich": [*_FOR_HYDRA, "-binding none", "-outfile /dev/null", "-hybrid-hosts", "-V"],
    "intel": [*_FOR_HYDRA, "-genvexcl A", "-print-rank-map"],
}
_MISTAKES = [
    "--tag-ouput",
    "-ppn 1",
    "-mca a b",
    "-genv A 1",
    "--gomca a b",
    "--novm",
    "-wdir -n 1",
]


def hosts_of(manifest):
    spec = manifest["spec"]
    pods = [
        f"train-worker-{index}" for index in range(spec["mpiReplicaSpecs"]["Worker"]["replicas"])
    ]
    return [f"{pod}.train.default.svc" for pod in pods]


def random_job(random, launcher):
    """Return a job whose launcher's command is a call of mpirun, now and then a mistaken one."""
    is_open_mpi, slots, workers = "openmpi" in launcher, random.randint(1, 3), random.randint(1, 3)
    hosts = [f"train-worker-{index}.train.default.svc" for index in range(workers)]
    count, each = random.randint(1, slots * workers + 2), random.randint(1, slots + 1)
    chosen = random.sample(hosts, random.randint(1, workers))
    endings = [""] if launcher == "intel" else ["", ":1", ":2", ":3"]
    listed = ",".join(host + random.choice(endings) for host in chosen)
    if is_open_mpi:
        counts = ["-np", "-n", "-c", "--np"]
        layouts = [f"-N {each}", f"-npernode {each}", f"--map-by ppr:{each}:node", "--pernode"]
        layouts += ["--map-by node", "--map-by slot", "--bynode", "--map-by slot:oversubscribe"]
        sources = [f"-H {listed}", f"--hostfile {HOSTFILE}", f"--machinefile {HOSTFILE}"]
    else:
        counts = ["-np", "-n", *["-N"] * (launcher == "mpich")]
        layouts = [f"-ppn {each}", "-map-by socket"]
        layouts += [f"-perhost {each}", f"-grr {each}", "-rr"] * (launcher == "intel")
        sources = [f"-hosts {listed}", f"-f {HOSTFILE}", f"-machinefile {HOSTFILE}"]
    odds = [
        (0.7, [f"{option} {count}" for option in counts]),
        (0.5, layouts),
        (0.4, sources),
        (0.15 * is_open_mpi, ["--oversubscribe"]),
        (0.7, _HARMLESS[launcher]),
        (0.1, _MISTAKES),
    ]
    options = [random.choice(choices) for chance, choices in odds if random.random() < chance]
    random.shuffle(options)
    second = f" : -n 1 {RANK}" * (random.random() < 0.1)
    is_repaired = launcher == "openmpi5" and random.random() < 0.8
    manifest = job(
        f"mpirun {'--allow-run-as-root ' * is_open_mpi}{' '.join(options)} {RANK}{second}",
        launcher=env(PRTE_MCA_prte_default_hostfile=HOSTFILE) if is_repaired else {},
        slotsPerWorker=slots,
        mpiImplementation=IMPLEMENTATIONS[launcher],
        launcherCreationPolicy="WaitForWorkersReady",
    )
    manifest["spec"]["mpiReplicaSpecs"]["Worker"]["replicas"] = workers
    return manifest


def _operators_variables(slots):
    """What upstream's operator sets, for all three implementations."""
    return {
        "OMPI_MCA_orte_keep_fqdn_hostnames": "true",
        "OMPI_MCA_orte_default_hostfile": HOSTFILE,
        "OMPI_MCA_orte_set_default_slots": str(slots),
        "I_MPI_HYDRA_HOST_FILE": HOSTFILE,
        "I_MPI_PERHOST": str(slots),
        "HYDRA_HOST_FILE": HOSTFILE,
    }


def ranks_by_host(manifest, launcher):
    """Run a job's launcher as upstream's operator would, and count the ranks that start."""
    prefix, spec = launcher_prefix(launcher), manifest["spec"]
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("namespaces need root on Linux")
    container = spec["mpiReplicaSpecs"]["Launcher"]["template"]["spec"]["containers"][0]
    with TemporaryDirectory() as folder:
        etc = _write_etc(Path(folder, "etc"), manifest)
        variables = {
            "PATH": f"/etc/mpi:{prefix}/bin:{os.defpath}:/usr/sbin:/sbin",
            **dict.fromkeys(("HOME", "TMPDIR"), folder),
            "I_MPI_ROOT": str(prefix),
            "HWLOC_SYNTHETIC": "package:1 core:16 pu:1",  # Whatever this machine has.
            **{variable["name"]: variable["value"] for variable in container.get("env", ())},
            **_operators_variables(spec["slotsPerWorker"]),
        }
        command = [*_NAMESPACES, "sh", "-c", _ENTER, etc, *container["command"]]
        ranks = etc / "mpi" / "ranks"
        for _ in range(3):  # On a busy machine, Open MPI 5 hangs now and then.
            ranks.write_text("")
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(
                    command, env=variables, input=b"", capture_output=True, timeout=20, check=False
                )
                return Counter(ranks.read_text().split())
        raise TimeoutError(container["command"])


def _write_etc(etc, manifest):
    (etc / "mpi").mkdir(parents=True)
    for name in ("passwd", "group", "ld.so.cache"):
        shutil.copy(Path("/etc", name), etc)
    spec, hosts = manifest["spec"], hosts_of(manifest)
    separator = " slots=" if spec.get("mpiImplementation", "OpenMPI") == "OpenMPI" else ":"
    files = {
        "nsswitch.conf": "hosts: files\n",
        "hosts": "127.0.0.1 localhost\n10.0.0.1 train-launcher\n"
        + "".join(f"10.1.0.{number} {host}\n" for number, host in enumerate(hosts, 1)),
        "mpi/hostfile": "".join(f"{host}{separator}{spec['slotsPerWorker']}\n" for host in hosts),
        "mpi/ssh": _SSH,
        "mpi/rank": "#!/bin/sh\nhostname >> /etc/mpi/ranks\n",
    }
    for name, text in files.items():
        (etc / name).write_text(text)
        (etc / name).chmod(0o755)
    return etc
