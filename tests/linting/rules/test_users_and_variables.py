"""mpirun behind a change of user, variables on their way to the ranks, and endless waits."""

import pytest

from tests.support.jobs import MPIRUN, env, job, script, user, verdict

DROPPED, LOST = "warning environment-dropped", "warning variable-not-forwarded"
HOSTS = "--hostfile /etc/mpi/hostfile"
MPICH = {"mpiImplementation": "MPICH"}


@pytest.mark.parametrize(
    "template",
    [
        *("sudo -E -u mpi {}", "sudo -Eu mpi -- {}", "sudo --preserve-env --user=mpi {}"),
        *("su mpi -c '{}'", "su -s /bin/sh -c '{}' mpi", "runuser mpi --command='{}'"),
        *("runuser -u mpi -- {}", "gosu mpi:mpi {}", "su-exec 1000 sh -c 'cd /; {}'"),
        "sudo -E su mpi -c 'exec {}'",
        *("gosu mpi timeout -s KILL 9 {}", "gosu mpi env -C /a -u B stdbuf -o L time -f %e {}"),
    ],
)
def test_a_change_of_user_that_keeps_the_variables(template):
    keys = {"sshAuthMountPath": "/home/mpi/.ssh", "launcher": user(0)}
    assert verdict(job(template.format("mpirun -np 4 ./p"), **keys)) == ""
    assert verdict(job(template.format("mpirun -np 9 ./p"), **keys)) == "error ranks-exceed-slots"


@pytest.mark.parametrize(
    "template",
    [
        *("sudo {}", "sudo -i -u mpi {}", "sudo --preserve-env=PATH {}", "sudo su mpi -c '{}'"),
        *("su - mpi -c '{}'", "su mpi -lc '{}'", "runuser --login mpi -c '{}'", "env -i A=1 {}"),
        "sudo -E -i {}",
    ],
)
def test_a_change_of_user_that_drops_them(template):
    assert verdict(job(template.format(f"{MPIRUN} -x A ./p"))) == DROPPED


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (job(f"sudo {MPIRUN} {HOSTS} ./p"), "hint environment-dropped"),
        (job(f"sudo {MPIRUN} {HOSTS} --mca orte_keep_fqdn_hostnames 1 ./p"), ""),
        (job(f"sudo {MPIRUN} {HOSTS} ./p", version="v1"), DROPPED),
        (job(f"sudo {MPIRUN} {HOSTS} -x A ./p", launcher=env(A="1")), DROPPED),
        (job("sudo HYDRA_HOST_FILE=/etc/mpi/hostfile mpirun ./p", **MPICH), ""),
        (job("su -l -w HYDRA_HOST_FILE mpi -c 'mpirun ./p'", **MPICH), ""),
        (job(script("env >> /etc/environment; su - mpi -c 'mpirun ./p'")), ""),
        (job(script(f"sudo mkdir /a; {MPIRUN} -x A ./p"), launcher=env(A="1")), ""),
        (job("sudo -E mpirun ./p", launcher=user(1000)), "error root-without-permission"),
        (job("su - mpi -c /launch.sh"), "hint launch-not-read"),
        (job(worker={"command": ["sudo", "/usr/sbin/sshd", "-De"]}), ""),
    ],
)
def test_what_is_lost_with_them(manifest, expected):
    assert verdict(manifest) == expected


def test_a_launch_that_loses_the_hostfile_is_still_held_to_its_slots():
    assert verdict(job(f"sudo {MPIRUN} -np 99 ./p")) == f"{DROPPED}, warning ranks-exceed-slots"


FROM_SECRET = {"env": [{"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}]}
OWN_NAME = {"env": [{"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]}


def before_sshd(text):
    return {"command": script(f"{text}; /usr/sbin/sshd -De"), **env(MODEL="a")}


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (job(launcher=env(MODEL="small")), LOST),
        (job(launcher=FROM_SECRET), LOST),
        (job(worker=env(PATH="/opt/bin:$PATH"), version="v1"), "warning unexpanded-variable"),
        (job(launcher=OWN_NAME), ""),
        (job(script(f"export PYTHONPATH=/a:$PYTHONPATH; {MPIRUN} ./p")), LOST),
        (job(script(f"export DATA=${{DATA:-/a}}; {MPIRUN} ./p $DATA")), ""),
        (job(worker=before_sshd("mkdir -p /run/sshd")), LOST),
        (job(worker=before_sshd("env > /etc/environment")), ""),
        (job(worker=before_sshd("export -p > ~/.bashrc")), ""),
        (job(launcher=env(OPAL_PREFIX="/opt", LD_LIBRARY_PATH="/opt/lib")), ""),
        (job(f"{MPIRUN} -x 'MOD*' ./p", launcher=env(MODEL="small")), ""),
        (job(f"{MPIRUN} ./p $(MODEL)", launcher=env(MODEL="small")), ""),
        (job(script(f"./fetch; {MPIRUN} ./p"), launcher=env(MODEL="small")), ""),
        (job(script(f"./fetch; {MPIRUN} ./p"), launcher=env(NCCL_DEBUG="INFO")), LOST),
        (job(launcher=env(MODEL="a"), worker=env(MODEL="a"), version="v1"), ""),
        (job(script(f"export MODEL=a; {MPIRUN} ./p")), LOST),
        (job(script(f"export MODEL=a; unset -v DATA MODEL; {MPIRUN} ./p")), ""),
        (job(script(f"OMP_NUM_THREADS=4 {MPIRUN} ./p")), LOST),
        (job(script(f"{MPIRUN} ./p; export OMP_NUM_THREADS=4")), ""),
        (job(script(f"MODEL=a; {MPIRUN} -x MODEL ./p")), LOST),
        (job(script(f"MODEL=a; export MODEL; {MPIRUN} -x MODEL ./p")), ""),
        (job(script(f"set -a; MODEL=a; {MPIRUN} -x MODEL ./p")), ""),
        (job(f"{MPIRUN} -x MODEL ./p", worker=env(MODEL="a")), LOST),
        (job(f"{MPIRUN} -x MODEL=a ./p", worker=env(MODEL="a")), ""),
        (job("mpirun ./p", launcher=env(MODEL="a"), **MPICH), ""),
        (job("mpirun ./p", worker=env(MODEL="a"), **MPICH), LOST),
        (job("mpirun -genvnone ./p", launcher=env(MODEL="a"), **MPICH), LOST),
        (job(f"horovodrun -np 4 {HOSTS} ./p", launcher=env(MODEL="a")), ""),
        (job(f"deepspeed {HOSTS} p", launcher=env(NCCL_DEBUG="INFO")), ""),
        (job(f"deepspeed {HOSTS} p", launcher=env(HF_HOME="/hf")), LOST),
        (
            job(f"{MPIRUN} -x LD_LIBRARY_PATH=/a:$LD_LIBRARY_PATH ./p"),
            "warning unexpanded-variable",
        ),
        (job(script(f"{MPIRUN} -x LD_LIBRARY_PATH=/a:$LD_LIBRARY_PATH ./p")), ""),
    ],
)
def test_variables_on_their_way_to_the_ranks(manifest, expected):
    assert verdict(manifest) == expected


WAIT = "until ssh w true; do sleep 2; done"


def waiting(text, **spec):
    return job(script(f"{text}\n{MPIRUN} ./p"), **spec)


@pytest.mark.parametrize(
    ("text", "is_endless"),
    [
        (WAIT, True),
        (f"for w in a b; do {WAIT}; done", True),
        ("while ! nslookup w\ndo\n  sleep 1\ndone", True),
        ("while [ $(wc -l < hosts) -lt 2 ]; do sleep 1; done", True),
        ("while true; do ssh w true && break; sleep 1; done", True),
        (f"sh -c '{WAIT}'", True),
        ("until ssh -q w exit 0; do /bin/sleep 1; done", True),
        ("until nslookup w; do :; done", True),
        ("while sleep 1; do if ssh w true; then break; fi; done", True),
        ("until ssh w true; do n=$((n + 1)); echo try $n; sleep 1; done", True),
        (f"{WAIT} > log 2>&1 && date", True),
        (f"{WAIT} > log 2>&1 &", False),
        (f"( {WAIT} ) &", False),
        ("while (( n++ < 9 )); do sleep 1; done", False),
        ("until ssh w true; do if let 'n++ > 9'; then exit 1; fi; sleep 1; done", False),
        (f"timeout 300 sh -c '{WAIT}'", False),
        ("until ssh w true; do n=$((n + 1)); [ $n -gt 9 ] && exit 1; sleep 1; done", False),
        ("until ssh w true || [ $SECONDS -gt 60 ]; do sleep 1; done", False),
        ("for i in 1 2 3; do ssh w true && break; sleep 1; done", False),
        ("while read w; do sleep 1; done < hosts", False),
        ("while true; do date; sleep 60; done &", False),
    ],
)
def test_loops(text, is_endless):
    assert verdict(waiting(text)) == ("warning endless-wait" if is_endless else "")


def test_a_wait_in_an_init_container_holds_the_job_too():
    waiter = {"name": "wait", "image": "train:1", "command": script(WAIT)}
    assert verdict(job(launcher={"pod": {"initContainers": [waiter]}})) == "warning endless-wait"


def test_any_deadline_ends_the_wait():
    limited = waiting(WAIT)
    limited["metadata"]["labels"] = {"kueue.x-k8s.io/max-exec-time-seconds": "600"}
    for manifest in (
        limited,
        waiting(WAIT, runPolicy={"cleanPodPolicy": "All", "activeDeadlineSeconds": 600}),
        waiting(WAIT, launcher={"pod": {"activeDeadlineSeconds": 600}}),
    ):
        assert verdict(manifest) == ""
