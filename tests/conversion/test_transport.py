"""From kubectl exec to ssh, and back."""

import pytest

from tests.conversion.samples import (
    A1,
    MAIN,
    POD,
    RELEASED,
    V1,
    V2,
    WORKER,
    Converted,
    env,
    template,
    with_roles,
)


def onto_ssh(*roles, **spec):
    return Converted(with_roles(RELEASED, *roles, **spec), V2)


def test_an_ordinary_job_has_one_thing_to_review():
    assert [note.topic for note in onto_ssh().notes if note.grade != "exact"] == ["ssh-image"]


@pytest.mark.parametrize(
    "container",
    [
        {"command": ["sleep", "infinity"]},
        {"command": ["/bin/sleep"], "args": ["365d"]},
        {"command": ["sleep", "${SECONDS}"]},
        {"command": ["bash", "-c"], "args": ["sleep 1000\n"]},
        {"command": ["/bin/sh", "-ec", "--", "while true; do sleep 30; done;"]},
        {"command": ["sh", "-c", "trap : TERM INT; sleep infinity & wait"]},
        {
            "command": [
                "sh",
                "-c",
                "set -e\ntrap 'exit 0' TERM\nwhile :; do sleep 9 & wait $!; done",
            ]
        },
        {"command": ["tail", "-f", "/dev/null"]},
        {"command": [""]},
        {"args": ["never", "used"]},
    ],
)
def test_an_idle_worker_makes_way_for_sshd(container):
    converted = onto_ssh(worker=template(**container))
    assert converted.worker("template") == template()
    assert "review" not in converted.grades("worker-command")


@pytest.mark.parametrize(
    ("script", "grades"),
    [
        ("fetch-data && sleep infinity", ["review"]),
        ("trap 'save-logs' TERM; sleep infinity & wait", ["review"]),
        ("sleep 5; serve", ["review"]),
        ("fetch-data && /usr/sbin/sshd -De", []),
    ],
)
def test_any_other_command_stays_and_must_start_sshd(script, grades):
    converted = onto_ssh(worker=template(command=["sh", "-c", script]))
    assert converted.worker(*MAIN, "command") == ["sh", "-c", script]
    assert converted.grades("worker-command") == grades


def test_a_workers_mpirun_may_have_been_dead():
    job = with_roles(RELEASED, worker=template(command=["mpirun", "solve"]))
    assert Converted(job, V1).note("worker-command").path == (*WORKER, *MAIN, "command")


@pytest.mark.parametrize(
    ("worker", "topics"),
    [
        (template({"hostNetwork": True}), ["ssh-host-network"]),
        (template({"securityContext": {"runAsUser": 1000}}), ["ssh-non-root"]),
        (template(securityContext={"runAsNonRoot": True}), ["ssh-non-root"]),
        (template({"securityContext": {"runAsUser": 1000}}, securityContext={"runAsUser": 0}), []),
    ],
)
def test_what_keeps_sshd_from_working_is_pointed_out(worker, topics):
    notes = onto_ssh(worker=worker).notes
    assert [note.topic for note in notes if note.topic.startswith("ssh-")] == ["ssh-image", *topics]


@pytest.mark.parametrize(
    ("command", "own", "stranded"),
    [
        ("mpirun solve", {}, "A, B"),
        ("mpirun -x A=1 solve", {}, "B"),
        ("mpirun -x A -x B solve", {"A": "1"}, "B"),
        ("mpirun -x A=1 -x B solve", {"B": "2"}, None),
        ("mpirun -genv A 1 -genv B 2 solve", {}, None),
        ("horovodrun solve", {"A": "1", "B": "other"}, "B"),
    ],
)
def test_only_variables_that_no_longer_reach_the_ranks_are_named(command, own, stranded):
    launcher = template(command=command.split(), env=env(**own))
    notes = onto_ssh(launcher, template(env=env(A="1", B="2"))).notes
    messages = [note.message for note in notes if note.topic == "rank-environment"]
    assert [message.partition(": ")[2] for message in messages] == ([stranded] if stranded else [])


SELECTOR = {"labelSelector": {"matchLabels": {"mpi_job_name": "solver"}}, "topologyKey": "zone"}
AFFINITY = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [SELECTOR]}}


@pytest.mark.parametrize(
    ("launcher", "words"),
    [
        (template(command=["/opt/kube/kubectl", "get", "pods"]), "/opt/kube/kubectl"),
        (template(command=["sh", "-c", "kubectl get pods"]), "exec into workers"),
        (template(args=["-mca", "plm_rsh_agent", "/etc/mpi/kubexec.sh"]), "kubexec.sh"),
        (template(args=["--host-discovery-script", "/etc/mpi/discover_hosts.sh"]), "slots"),
        (template(env=env(FIRST="solver-worker-0")), "host name"),
        (template({"affinity": AFFINITY}), "label"),
    ],
)
def test_a_mention_of_what_only_exec_provided_is_pointed_out(launcher, words):
    note = onto_ssh(launcher).note("exec-remnant")
    assert note.grade == "review"
    assert words in note.message


def test_a_mount_where_the_keys_go_is_removed():
    volumes = {"volumes": [{"name": "keys", "emptyDir": {}}]}
    worker = template(volumes, volumeMounts=[{"name": "keys", "mountPath": "/root/.ssh/"}])
    converted = onto_ssh(worker=worker)
    assert converted.worker(*POD) == template(volumes)["spec"]
    assert converted.note("ssh-mount").path == (*WORKER, *MAIN, "volumeMounts", 0)
    assert converted.losses == ["ssh-mount"]


def test_going_back_drops_ssh_and_says_so():
    job = with_roles(V2, sshAuthMountPath="/home/mpi/.ssh", runPolicy={"cleanPodPolicy": "Running"})
    converted = Converted(job, V1)
    assert converted.spec.keys() == {"cleanPodPolicy", "runPolicy", "mpiReplicaSpecs"}
    assert converted.grades("exec-transport") == ["review"]


def test_a_workers_own_work_is_lost_where_the_operator_overwrites_it():
    assert Converted(with_roles(V2, worker=template(args=["serve"])), V1).losses == ["pod-template"]
    assert Converted(with_roles(V2, worker=template(command=["serve"])), A1).losses == [
        "pod-template"
    ]
    assert Converted(with_roles(V2, worker=template(command=["/usr/sbin/sshd"])), A1).losses == []
