"""The rules on ssh, waste, scheduling and units. Each row gives every finding that its job gets."""

import pytest

from tests.support.jobs import MPIRUN, env, fixed, gpus, job, role, script, user, verdict

SSHD = ["/usr/sbin/sshd", "-De"]
OWN_SSHD = {"command": [*SSHD, "-f", "/home/mpi/sshd.conf"]}
HOME = "/home/mpi/.ssh"
FS_GROUP = {"pod": {"securityContext": {"fsGroup": 2000}}}
HOST_NETWORK = {"pod": {"hostNetwork": True}}
WAIT = {"launcherCreationPolicy": "WaitForWorkersReady"}


def run_policy(**fields):
    return {"runPolicy": {"cleanPodPolicy": "Running", **fields}}


def on_2222(probed):
    return {"command": [*SSHD, "-p", "2222"], "readinessProbe": {"tcpSocket": {"port": probed}}}


def ssh_to(port):
    return f"{MPIRUN} --mca plm_rsh_args '-p {port}' ./train"


@pytest.mark.parametrize(
    ("worker", "expected"),
    [
        ({"command": ["sleep", "365d"]}, "error worker-without-sshd"),
        ({"command": ["tail", "-f", "/dev/null"]}, "error worker-without-sshd"),
        ({"command": script("while true; do sleep 9; done")}, "error worker-without-sshd"),
        ({"command": script("pip install x && sleep infinity")}, "error worker-without-sshd"),
        ({"command": ["/bin/bash"]}, "error worker-without-sshd"),
        ({"args": ["sleep", "365d"]}, "warning worker-without-sshd"),
        ({"args": ["-p", "2222"]}, "warning worker-without-sshd"),
        ({"command": ["./train"]}, "warning worker-without-sshd"),
        ({"command": script("service ssh start; sleep infinity")}, ""),
        ({"command": script("./setup.sh; sleep infinity")}, ""),
        ({"command": script("/usr/sbin/sshd && sleep infinity")}, ""),
        ({"command": script("ssh-keygen -A && exec /usr/sbin/sshd -De")}, ""),
        ({"command": ["python3", "/train.py"]}, "warning worker-without-sshd"),
        ({"command": ["python3", "/start_ssh.py"]}, ""),
        (
            {"command": script("cp /etc/mpi/hostfile /tmp; sshd -D")},
            "warning missing-operator-file",
        ),
        ({"args": SSHD}, ""),
        ({"command": ["/usr/sbin/sshd"], "args": ["-D"]}, ""),
        ({"command": ["/usr/sbin/sshd", "-e"]}, "warning worker-exits"),
        ({"command": script("/usr/sbin/sshd -D &")}, "warning worker-exits"),
        ({"command": script("service ssh start")}, "warning worker-exits"),
        ({"command": ["mpirun", "./train"]}, "warning worker-runs-launcher"),
    ],
)
def test_worker_commands(worker, expected):
    assert verdict(job(worker=worker)) == expected


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (job(worker={"command": ["sleep", "365d"]}, version="v1"), ""),
        (job(worker={"command": ["echo", "up"]}, version="v1"), "warning worker-exits"),
        (job(f"{MPIRUN} --mca plm_rsh_agent ./go ./p", worker={"command": ["sleep", "9d"]}), ""),
        (job(launcher=user(1000)), "warning ssh-keys-out-of-reach"),
        (job(worker=user(1000) | OWN_SSHD), "warning ssh-keys-out-of-reach"),
        (job(launcher=user(1000), version="v1"), ""),
        (job(launcher=user(1000), worker=user(1000) | OWN_SSHD, sshAuthMountPath=HOME), ""),
        (job(launcher=user(1000), worker=user(0), sshAuthMountPath=HOME), ""),
        (job(launcher=user(0), sshAuthMountPath=HOME), "warning ssh-keys-out-of-reach"),
        (job(sshAuthMountPath="~/.ssh"), "warning ssh-keys-out-of-reach"),
        (job(ssh_to(2222), worker=on_2222(probed=22)), "warning ssh-port-mismatch"),
        (job(ssh_to(2222), worker=on_2222(probed=2222)), ""),
        (job(sshAuthMountPath="/home/mpi"), "warning ssh-keys-out-of-reach"),
        (job(worker=user(1000), sshAuthMountPath=HOME), "warning sshd-needs-root"),
        (job(launcher=FS_GROUP), "warning ssh-key-too-open"),
        (job(launcher=FS_GROUP | user(1000), sshAuthMountPath=HOME), ""),
        (job(script(f"cp ~/.ssh/id_rsa k; chmod 600 k; {MPIRUN} ./p"), launcher=FS_GROUP), ""),
        (job(sshAuthMountPath="/root/.ssh/"), "warning ssh-key-too-open"),
        (job(ssh_to(22), worker=HOST_NETWORK), "warning host-network-port-22"),
        (
            job(worker=HOST_NETWORK | {"ports": [{"containerPort": 22}]}),
            "warning host-network-port-22",
        ),
        (
            job(worker=HOST_NETWORK | {"command": [*SSHD, "-o", "Port=22"]}),
            "warning host-network-port-22",
        ),
        (job(worker=HOST_NETWORK), "hint host-network-port-22"),
        (job(worker=HOST_NETWORK, version="v1"), ""),
        (job(ssh_to(2222), worker=HOST_NETWORK | {"command": [*SSHD, "-p2222"]}), ""),
        (job(ssh_to(22), worker={"command": [*SSHD, "-p", "2222"]}), "warning ssh-port-mismatch"),
        (job(worker={"command": [*SSHD, "-p", "2222"]}), "hint ssh-port-mismatch"),
    ],
)
def test_ssh(manifest, expected):
    assert verdict(manifest) == expected


@pytest.mark.parametrize(("mode", "expected"), [(0o644, "warning ssh-key-too-open"), (0o600, "")])
def test_a_key_of_the_jobs_own(mode, expected):
    launcher = {
        "volumeMounts": [{"name": "keys", "mountPath": "/root/.ssh"}],
        "pod": {"volumes": [{"name": "keys", "secret": {"secretName": "k", "defaultMode": mode}}]},
    }
    assert verdict(job(launcher=launcher, sshAuthMountPath="/mnt/unused")) == expected


def beside(name, manifest, **container):
    manifest["spec"]["mpiReplicaSpecs"][name]["template"]["spec"]["containers"].append(
        {"name": "second", "image": "other:1", **container}
    )
    return manifest


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (
            job(worker={"metadata": {"labels": {"sidecar.istio.io/inject": "true"}}}),
            "warning sidecar-injected",
        ),
        (
            job(launcher={"metadata": {"annotations": {"linkerd.io/inject": "enabled"}}}),
            "warning sidecar-injected",
        ),
        (job(launcher={"metadata": {"annotations": {"sidecar.istio.io/inject": "false"}}}), ""),
        (
            beside("Worker", job(), resources={"limits": {"nvidia.com/gpu": 1}}),
            "warning main-container-not-first",
        ),
        (beside("Launcher", job(), command=["sleep", "infinity"]), "warning launcher-never-ends"),
        (beside("Launcher", job()), "hint launcher-never-ends"),
        (beside("Worker", job(worker={"command": ["sleep", "9d"]}), command=SSHD), ""),
        (job(launcher=env(OMPI_MCA_plm_rsh_args="-p 2222")), "warning overridden-variable"),
        (job(launcher=env(OMPI_MCA_orte_default_hostfile="/etc/mpi/hostfile")), ""),
        (job(worker=env(DATA="/data")), "warning variable-not-forwarded"),
        (job(worker=env(DATA="/d"), launcher=env(DATA="/d")), "warning variable-not-forwarded"),
        (job(worker=env(DATA="/data"), version="v1"), ""),
        (job(worker=env(NVIDIA_VISIBLE_DEVICES="all")), ""),
        (job(launcher=env(NCCL_DEBUG="INFO")), "warning variable-not-forwarded"),
        (job(f"{MPIRUN} -x NCCL_DEBUG ./p", launcher=env(NCCL_DEBUG="INFO")), ""),
        (job(worker={"image": "train:2"}), "warning image-versions-differ"),
        *((job(worker={"image": image}), "") for image in ("train", "train:1-cuda", "slim:2")),
    ],
)
def test_sidecars_and_variables(manifest, expected):
    assert verdict(manifest) == expected


def launcher_alone(**container):
    manifest = job()
    manifest["spec"]["mpiReplicaSpecs"] = {"Launcher": role(**container)}
    return manifest


TWO_GPUS = {"resources": {"limits": {"nvidia.com/gpu": 2}}}


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (job(launcher=gpus(1)), "warning launcher-holds-gpu"),
        (job(launcher=gpus(1, "habana.ai/gaudi")), "warning launcher-holds-gpu"),
        (job(launcher=gpus(1), version="v1alpha2"), "warning launcher-holds-gpu"),
        (job(launcher=gpus(0)), ""),
        (launcher_alone(**gpus(1)), "hint launch-not-read"),
        (job(launcher=gpus(2), worker=gpus(2), runLauncherAsWorker=True), ""),
        (job(launcher=gpus(2), worker=gpus(2), version="v1"), ""),
        (job(worker=gpus(2), runLauncherAsWorker=True), "warning launcher-lacks-gpu"),
        (job(launcher=gpus(0), worker=gpus(2), version="v1"), "warning launcher-lacks-gpu"),
        (job(worker=gpus(2), runPolicy=None), "warning workers-never-cleaned-up"),
        (job(worker=gpus(2), **run_policy(cleanPodPolicy="None")), "hint workers-never-cleaned-up"),
        (job(runPolicy=None), "hint workers-never-cleaned-up"),
        (job(runPolicy={"ttlSecondsAfterFinished": 60}), "warning workers-never-cleaned-up"),
        (job(version="v1", cleanPodPolicy=None, runPolicy={"ttlSecondsAfterFinished": 60}), ""),
        (job(worker=TWO_GPUS), "warning shm-not-mounted"),
        (job(worker=TWO_GPUS | {"pod": {"hostIPC": True}}), ""),
        (job(f"{MPIRUN} -x NCCL_SHM_DISABLE=1 ./p", worker=TWO_GPUS), ""),
        (
            job(worker=gpus(2) | {"pod": {"volumes": [{"name": "shm", "emptyDir": {}}]}}),
            "hint shm-not-mounted",
        ),
    ],
)
def test_waste(manifest, expected):
    assert verdict(manifest) == expected


def gang(members, **more):
    return run_policy(schedulingPolicy={"minAvailable": members}, **more)


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (job(**WAIT), ""),
        (job(**WAIT, **gang(3)), "warning gang-never-complete"),
        (job(**WAIT, worker={"pod": {"schedulerName": "volcano"}}), "warning gang-never-complete"),
        (job(**WAIT, **gang(2)), ""),
        (job(**WAIT, **gang(3, suspend=True)), "warning launcher-starts-early"),
        (job(**WAIT, **gang(3, suspend=True, managedBy="mpikit/controller")), ""),
        (job(**WAIT, **gang(3, managedBy="mpikit/controller")), ""),
        (
            job(launcher={"pod": {"serviceAccountName": "own"}}, version="v1alpha2"),
            "warning ignored-field",
        ),
        (job(**gang(3)), ""),
        (job(**gang(4)), "warning gang-never-complete"),
        (job(version="v1", **gang(4)), "warning gang-never-complete"),
        (job(**run_policy(backoffLimit=0)), "warning launcher-starts-early"),
        (
            job(script(f"date; {MPIRUN} ./p"), **run_policy(backoffLimit=0)),
            "warning launcher-starts-early",
        ),
        (job(script(f"sleep 30; {MPIRUN} ./p"), **run_policy(backoffLimit=0)), ""),
        (job("mpirun ./p", mpiImplementation="Intel"), "warning launcher-starts-early"),
        (job("", launcher={"args": ["mpirun", "./p"]}, mpiImplementation="Intel"), ""),
        (job(launcher={"pod": {"restartPolicy": "Never"}}), "warning restart-policy-overridden"),
        (job(launcher={"pod": {"restartPolicy": "OnFailure"}}), ""),
        (job(worker={"pod": {"restartPolicy": "OnFailure"}}), "hint restart-policy-overridden"),
        (
            job(version="v1alpha2", runPolicy={"ttlSecondsAfterFinished": 9}),
            "warning ignored-field",
        ),
    ],
)
def test_scheduling_and_no_ops(manifest, expected):
    assert verdict(manifest) == expected


@pytest.mark.parametrize(
    ("section", "name", "value", "expected"),
    [
        ("limits", "memory", "512m", "error implausible-quantity"),
        ("limits", "memory", 32000, "error implausible-quantity"),
        ("limits", "memory", "16Ki", "error implausible-quantity"),
        ("limits", "memory", "4Mi", "warning implausible-quantity"),
        ("requests", "memory", "8", "warning implausible-quantity"),
        ("limits", "ephemeral-storage", "100m", "warning implausible-quantity"),
        ("requests", "cpu", "500M", "error implausible-quantity"),
        ("requests", "cpu", 4000, "warning implausible-quantity"),
        ("limits", "memory", "1288490188800m", ""),
        ("limits", "memory", 2**32, ""),
        ("requests", "memory", 0, ""),
        ("limits", "cpu", "500m", ""),
        *(
            ("limits", name, 2, "warning misspelt-resource")
            for name in ("nvidia.com/gpus", "nvidia.com/GPU", "nvida.com/gpu", "nvidia/gpu")
        ),
        *(
            ("limits", name, 2, "")
            for name in ("nvidia.com/vgpu", "nvidia.com/gpu.shared", "arm.com/gpu", "rdma/ib")
        ),
    ],
)
def test_amounts(section, name, value, expected):
    assert verdict(job(worker={"resources": {section: {name: value}}})) == expected


def with_mode(mode):
    item = {"key": "k", "path": "p", "mode": mode}
    source = {"projected": {"sources": [{"secret": {"name": "s", "items": [item]}}]}}
    return job(worker={"pod": {"volumes": [{"name": "v", **source}]}})


def test_a_decimal_mode_becomes_the_octal_one():
    assert fixed(with_mode(440)) == (with_mode(0o440), False)


@pytest.mark.parametrize("mode", [0o400, 0o600, 0o644, 0o755, 0o777])
def test_a_mode_that_is_written_in_decimal_on_purpose_passes(mode):
    assert verdict(with_mode(mode)) == ""
