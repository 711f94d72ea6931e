"""The test node's images: the host's /usr, plus sshd, an MPI launcher and an MPI program."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.launchers import LAUNCHERS, launcher_prefix

IMAGE = "example.com/allreduce:1"
"""It has the host's Open MPI."""

IMAGES = {launcher: f"example.com/allreduce:{launcher}" for launcher in LAUNCHERS}

MPIRUN = [
    "await-hosts",
    "mpirun",
    "--allow-run-as-root",
    *("--bind-to", "none"),
    *("--mca", "mpi_yield_when_idle", "1"),  # There are more ranks than cores.
    *("--mca", "btl", "tcp,self"),
]
"""A launcher's command, to be followed by the program. It starts one rank in each slot."""

# A ready pod reaches DNS a moment later, and ssh does not retry a name. Real images wait too.
# Hydra's proxies call the launcher back by its name, so that is awaited as well.
_AWAIT_HOSTS = """#!/bin/sh
hosts=$(sed 's/[ :].*//' /etc/mpi/hostfile)
for host in $hosts "$HOSTNAME.$(echo "$hosts" | sed -n '1s/^[^.]*.//p')"; do
  until getent hosts "$host" >/dev/null; do sleep 0.1; done
done
exec "$@"
"""

_PATH = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_HOW_TO_INSTALL = (
    "on Debian or Ubuntu: `apt-get install openmpi-bin libopenmpi-dev gcc openssh-client iproute2`;"
    " then install openssh-server, or unpack it and libwrap0 into a folder with `dpkg -x` and"
    " name that in MPIKIT_SSHD_ROOT"
)


def skip_without_mpi():
    programs = ("mpirun", "mpicc", "ssh", "ssh-keygen", "ip", "unshare", "nsenter", "setpriv")
    missing = [name for name in programs if not shutil.which(name)]
    missing += [] if (_sshd_root() / "usr/sbin/sshd").exists() else ["sshd"]
    if missing:
        pytest.skip(f"{', '.join(missing)} not found; {_HOW_TO_INSTALL}")
    trial = ["unshare", "--net", "--mount", "--pid", "--fork", "ip", "link", "add", "type", "veth"]
    if subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("cannot make network and mount namespaces; run the tests as root on Linux")


class Image(NamedTuple):
    layers: list[Path]
    """The folders that lie over /usr in a container, topmost first."""
    variables: dict[str, str]
    prefix: Path | None
    """The launcher's own folder, which a container sees at the same place."""


def build_image(name, folder):
    """Return None for a name that is not one of the node's images."""
    launcher = next((each for each in IMAGES if IMAGES[each] == name), None)
    if not launcher and name != IMAGE:
        return None
    programs = folder / "usr/local/bin"
    programs.mkdir(parents=True)
    (programs / "await-hosts").write_text(_AWAIT_HOSTS)
    (programs / "await-hosts").chmod(0o755)
    layers = list(dict.fromkeys([folder / "usr", _sshd_root() / "usr", Path("/usr")]))
    build = ["-o", programs / "allreduce", Path(__file__).with_name("allreduce.c")]
    if not launcher:
        subprocess.run(["mpicc", *build], check=True)
        return Image(layers, {"PATH": _PATH}, None)

    prefix = launcher_prefix(launcher)
    headers = launcher_prefix("mpich") if launcher == "intel" else prefix  # They share an ABI.
    linking = [f"-I{headers}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lmpi"]
    subprocess.run(["gcc", *build, *linking], check=True)
    variables = {"PATH": f"{prefix}/bin:{_PATH}", "FI_PROVIDER": "tcp"}
    if launcher == "intel":
        variables |= {"I_MPI_ROOT": str(prefix), "FI_PROVIDER_PATH": f"{prefix}/lib"}
    return Image(layers, variables, prefix)


def write_etc(etc, image):
    """Write what a container's /etc has in place of the host's."""
    (etc / "ssh").mkdir(parents=True)
    key = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", etc / "ssh/host_key"]
    subprocess.run(key, check=True)
    variables = " ".join(map("=".join, image.variables.items()))
    files = {
        "passwd": "root:x:0:0::/root:/bin/sh\nsshd:x:100:65534::/run/sshd:/bin/false\n",
        "shadow": "root:*:20000:0:99999:7:::\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files\n",
        "hosts": "",
        "resolv.conf": "",
        "ssh/sshd_config": f"HostKey /etc/ssh/host_key\nStrictModes no\nSetEnv {variables}\n",
        "ssh/ssh_config": "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n",
    }
    for name, text in files.items():
        (etc / name).write_text(text)


def ranks_in(log):
    """Return the host of each rank, by rank, and the sums that the ranks arrived at."""
    lines = sorted(
        re.findall(r"rank (\d+) of \d+ on (\S+): sum (\d+)", log), key=lambda m: int(m[0])
    )
    return [host for _, host, _ in lines], {int(total) for _, _, total in lines}


def _sshd_root():
    return Path(os.environ.get("MPIKIT_SSHD_ROOT", "/")).resolve()
