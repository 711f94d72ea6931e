"""A command splits as shlex splits it, and its findings point at text that is there."""

import shlex

from mpikit.linting.launch.dialects import LAUNCHERS
from mpikit.linting.launch.fabrics import CHOICES
from mpikit.linting.launch.interfaces import LISTS
from mpikit.linting.launch.process import SHELLS
from mpikit.linting.launch.shell import split_script
from mpikit.model.edit import apply_edits
from mpikit.model.fields import exists, value_at
from tests.support.jobs import findings, gpus, job, script

OPTIONS = {name for dialects in LAUNCHERS.values() for each in dialects for name in each.arities}
WORDS = [
    *LAUNCHERS,
    *(f" -{name} " for name in sorted(OPTIONS)),
    *("$(", "${", "<<E\n", "\\\n", " && ", " || ", "sh -c ", "if ", "export ", "ppr:", " : "),
    *("sudo ", "su - ", "runuser ", "gosu ", "env -i ", "until ", "; do sleep 1; done", " -g "),
    *(f" {name}=" for name in (*LISTS, *CHOICES)),
    "all_reduce_perf",
]
START_A_SHELL = SHELLS | {"su", "runuser"}
BEYOND_SHLEX = frozenset("$`#;&|<>()\n\r")


def seeds():
    return [
        b'mpirun --allow-run-as-root -np 5 --map-by ppr:2:node -x A=1 ./solve \'a b\' "c\\""',
        b"mpirun -np 4 -H train-worker-0:2,b --mca plm_rsh_args '-p 22' ./a : -n 1 ./b",
        b"export N=3; if true; then timeout 5 mpiexec -n $N -ppn 2 -genv A 1 ./p & fi",
        b"cat <<E >hosts\n$(hostname)\nE\nsh -c 'horovodrun -np 8 python train.py' || true",
        b"deepspeed --num_nodes 3 --num_gpus=4 --hostfile /etc/mpi/hostfile train.py",
        b"sudo -Eu mpi A=1 mpirun --vendor 1 -x NCCL_SOCKET_IFNAME=^lo ./all_reduce_perf -g 2",
        b"until ssh w; do sleep 1; done; runuser -l mpi -c 'mpirun -q -x FI_PROVIDER=efa p'",
        b"deepspeed -H /etc/mpi/hostfile -i train-worker-0.train:0,1@b --launcher=mpich p",
        b"/usr/sbin/sshd -De -p 2222 -o Port=22",
    ]


def check(data):
    text = data.decode(errors="replace")
    words = [word.text for command in split_script(text, ()) for word in command.words]
    if BEYOND_SHLEX.isdisjoint(text) and (expected := split_by_shlex(text)) is not None:
        assert words == expected
    # The words of an inner script need not stand in the outer one, which is then shown whole.
    has_inner_script = any(word.rpartition("/")[2] in START_A_SHELL for word in words)
    command = script(text) if len(data) % 2 else words
    manifest = job(command, worker={"command": command, **gpus(2)})
    for finding in findings(manifest, open_mpi=(None, (4,), (5,))[len(data) % 3]):
        if finding.excerpt and not has_inner_script:
            assert exists(manifest, finding.path)
            assert finding.excerpt in str(value_at(manifest, finding.path))
        if finding.fix:
            assert apply_edits(manifest, finding.fix.edits).data != manifest


def split_by_shlex(text):
    try:
        return shlex.split(text)
    except ValueError:
        return None
