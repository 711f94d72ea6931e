"""What migrate does beyond the conversion: stray fields, variables, labels, hosts and slots."""

import json

import pytest
import yaml

from tests.cli.migration.samples import V1, V1ALPHA1
from tests.support.command import mpikit
from tests.support.texts import changed, write

ALPHA2 = V1.replace("/v1", "/v1alpha2")
OPERATOR = "training.kubeflow.org"
DEBUG = {"name": "DEBUG", "value": "a b"}
POD_IP = {"name": "IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}
TOKEN = {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}


@pytest.fixture
def migrate(tmp_path):
    def run(text, name="job.yaml"):
        write(tmp_path, {name: text})
        result = mpikit("migrate", "--to=v2beta1", "--report=notes.json", name, cwd=tmp_path)
        assert result.status == 0, result.stderr
        notes = json.loads((tmp_path / "notes.json").read_text())["notes"]
        return (tmp_path / name).read_text(), notes

    return run


@pytest.fixture
def finish(migrate):
    def run(launcher=None, worker=None, pod=None, **spec):
        job = yaml.safe_load(ALPHA2 if spec else V1)
        job["spec"] |= spec
        pods = [role["template"]["spec"] for role in job["spec"]["mpiReplicaSpecs"].values()]
        pods[0]["containers"][0] |= launcher or {}
        pods[1]["containers"][0] |= worker or {}
        pods[1] |= pod or {}
        text, notes = migrate(yaml.safe_dump(job))
        roles = yaml.safe_load(text)["spec"]["mpiReplicaSpecs"]
        main = roles["Launcher"]["template"]["spec"]["containers"][0]
        return main, roles["Worker"]["template"]["spec"], {(n["kind"], n["topic"]) for n in notes}

    return run


def about(notes, topic):
    (note,) = (note for note in notes if note["topic"] == topic)
    return note


@pytest.mark.parametrize(
    ("before", "own", "after"),
    [
        (["mpirun", "a"], [], ["mpirun", "-x", "DEBUG=a b", "a"]),
        (["mpirun", "a"], [DEBUG], ["mpirun", "-x", "DEBUG", "a"]),
        (["mpirun", "a"], [DEBUG | {"value": "c"}], ["mpirun", "-x", "DEBUG=a b", "a"]),
        (
            ["sh", "-c", "mpirun hostname && mpirun a; mpirun b"],
            [],
            ["sh", "-c", "mpirun hostname && mpirun -x 'DEBUG=a b' a; mpirun -x 'DEBUG=a b' b"],
        ),
        (
            ["sh", "-c", "DEBUG=0 mpirun a"],
            [DEBUG],
            ["sh", "-c", "DEBUG=0 mpirun -x 'DEBUG=a b' a"],
        ),
    ],
)
def test_the_workers_variables_are_forwarded(finish, before, own, after):
    launcher, _, notes = finish({"command": before, "env": own}, {"env": [DEBUG]})
    assert launcher["command"] == after
    assert {kind for kind, topic in notes if topic == "rank-environment"} == {"exact"}


def test_each_launcher_forwards_in_its_own_way(finish):
    launcher, *_ = finish(worker={"env": [DEBUG]}, mpiDistribution="MPICH")
    assert launcher["command"] == ["mpirun", "-genv", "DEBUG", "a b", "tune"]
    launcher, *_ = finish({"command": ["horovodrun", "a"]}, {"env": [DEBUG]})
    assert (launcher["command"], launcher["env"]) == (["horovodrun", "a"], [DEBUG])


def test_a_secret_is_forwarded_by_name_and_a_pods_own_value_not_at_all(finish):
    launcher, _, notes = finish({"env": [TOKEN, POD_IP]}, {"env": [TOKEN, POD_IP]})
    assert launcher["command"] == ["mpirun", "-x", "TOKEN", "tune"]
    assert ("review", "rank-environment") in notes


@pytest.mark.parametrize(
    "command",
    [["./run.sh"], ["mpirun", "a", ":", "b"], ["mpirun", "--mca", "mca_base_env_list", "A", "a"]],
)
def test_a_launch_that_takes_no_such_option_is_left_to_a_person(finish, command):
    launcher, _, notes = finish({"command": command}, {"env": [DEBUG]})
    assert (launcher["command"], ("review", "rank-environment") in notes) == (command, True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "mpirun -H tune-worker-0:2,tune-worker-1 a",
            "mpirun -H tune-worker-0.tune:2,tune-worker-1.tune a",
        ),
        ("ssh tune-worker-$i true", "ssh tune-worker-$i.tune true"),
        ("a --init tcp://tune-worker-0", "a --init tcp://tune-worker-0.tune"),
        ("MASTER_ADDR=tune-worker-0 a", "MASTER_ADDR=tune-worker-0.tune a"),
        ("kubectl exec tune-worker-0 -- true", None),
        ('[ "$HOSTNAME" = tune-worker-0 ]', None),
        ("ssh other-tune-worker-0 true", None),
        (
            "kubectl get po -l mpi-job-name=tune,mpi_role_type=worker",
            f"kubectl get po -l {OPERATOR}/job-name=tune,{OPERATOR}/job-role=worker",
        ),
        ("mpi_job_name=tune; a --group_name=b", None),
        (
            "horovodrun --host-discovery-script /etc/mpi/discover_hosts.sh a",
            "horovodrun --host-discovery-script /etc/mpi/discover_hosts.sh --slots-per-host 2 a",
        ),
    ],
)
def test_hosts_labels_and_slots_in_a_script(finish, before, after):
    launcher, *_ = finish({"command": ["sh", "-c", before]})
    assert launcher["command"][2] == (after or before)


def test_labels_in_selectors_and_variables(finish):
    def pod(name, role, group, value):
        expressions = [{"key": group, "operator": "In", "values": [value]}]
        selector = {"matchLabels": {name: "tune"}, "matchExpressions": expressions}
        term = {"topologyKey": "zone", "labelSelector": selector}
        source = {"fieldRef": {"fieldPath": f"metadata.labels['{role}']"}}
        return {
            "affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
            "initContainers": [
                {"name": "i", "image": "i:1", "env": [{"name": "R", "valueFrom": source}]}
            ],
        }

    _, worker, notes = finish(
        pod=pod("mpi_job_name", "mpi_role_type", "group_name", "kubeflow.org")
    )
    new = pod(
        *(f"{OPERATOR}/{n}" for n in ("job-name", "job-role", "operator-name")), "mpi-operator"
    )
    assert new.items() <= worker.items()
    assert ("review", "exec-remnant") not in notes


@pytest.mark.parametrize("style", ["|", ">-"])
def test_a_script_keeps_its_lines(migrate, style):
    script = f"command:\n            - sh\n            - -c\n            - {style}\n"
    script += "              ssh tune-worker-0 true &&\n              mpirun \\\n              tune"
    job = (
        changed(("command: [mpirun, tune]", script), text=V1)
        + "            env: [{name: A, value: b}]\n"
    )
    wanted = script.replace("worker-0", "worker-0.tune").replace("mpirun", "mpirun -x A=b")
    assert wanted in migrate(job)[0]


def test_a_stray_field_stays_in_sight_with_the_place_where_it_would_count(migrate):
    stray = (
        "          containers:",
        "          imagePullPolicy: Always  # why\n          containers:",
    )
    text, notes = migrate(ALPHA2.replace(*stray, 1))
    assert (
        "        spec:\n          # imagePullPolicy: Always  # why\n          containers:" in text
    )
    assert about(notes, "stray-field")["hint"].endswith(
        "Launcher.template.spec.containers[0].imagePullPolicy"
    )


def test_the_note_warns_where_a_stray_field_would_do_harm(migrate):
    context = "[mpirun, tune]\n            securityContext: {runAsUser: 0, fsGroup: 0}"
    _, notes = migrate(ALPHA2.replace("[mpirun, tune]", context))
    assert "but there fsGroup lets the group read" in about(notes, "stray-field")["hint"]


def test_a_field_that_the_old_operator_ignored_stays_in_sight(migrate):
    text, notes = migrate(ALPHA2.replace("  cleanPodPolicy:", "  runPolicy:\n    cleanPodPolicy:"))
    assert "  # runPolicy:\n  #   cleanPodPolicy: Running  # free the nodes\n" in text
    assert "uncomment it" in about(notes, "no-effect")["hint"]


def test_json_has_no_comments_so_the_note_keeps_the_value(migrate):
    job = yaml.safe_load(V1)
    job["spec"]["queue"] = {"name": "a"}
    text, notes = migrate(json.dumps(job, indent=2), "job.json")
    assert "queue" not in json.loads(text)["spec"]
    assert 'it was {"name": "a"}' in about(notes, "stray-field")["message"]


def test_the_assumed_operator_is_named(migrate):
    _, notes = migrate(V1)
    assert "--v1-operator" in about(notes, "v1-operator")["hint"]


def test_sshd_is_asked_for_once_for_each_image(tmp_path):
    write(tmp_path, {"a.yaml": V1, "b.yaml": V1, "c.yaml": V1.replace("tune:1", "other:1")})
    said = mpikit("migrate", "--to=v2beta1", ".", cwd=tmp_path).stderr
    assert (said.count("tune:1 needs sshd"), said.count("other:1 needs sshd")) == (1, 1)


@pytest.mark.parametrize("header", ["ubeflow.org/v1alpha1", "kubeflow.org/v1"])
def test_a_header_that_is_plainly_wrong_is_read_as_it_was_meant(migrate, header):
    text, notes = migrate(V1ALPHA1.replace("kubeflow.org/v1alpha1", header))
    assert any("it is migrated as v1alpha1" in note["hint"] for note in notes)
    assert text.partition("\n")[2] == migrate(V1ALPHA1)[0].partition("\n")[2]


@pytest.mark.parametrize(
    ("launcher", "is_noted"),
    [
        ({}, True),
        ({"image": "openmpi:5"}, True),
        ({"image": "openmpi:4.1"}, False),
        ({"command": ["mpirun", "--hostfile", "/etc/mpi/hostfile", "a"]}, False),
    ],
)
def test_the_variable_that_open_mpi_5_ignores_is_noted(finish, launcher, is_noted):
    assert (("review", "hostfile-ignored") in finish(launcher)[2]) == is_noted


def test_behind_sudo_a_variable_is_forwarded_with_its_value(finish):
    launcher, *_ = finish({"command": ["sudo", "mpirun", "a"], "env": [DEBUG]}, {"env": [DEBUG]})
    assert launcher["command"] == ["sudo", "mpirun", "-x", "DEBUG=a b", "a"]


@pytest.mark.parametrize("env", ["${ENV}", [DEBUG, "${MORE}"]])
def test_variables_that_are_filled_in_later_are_left_to_a_person(finish, env):
    _, worker, notes = finish(worker={"env": env})
    assert worker["containers"][0]["env"] == env
    assert ("review", "rank-environment") in notes


def test_a_role_that_never_ran_stays_as_a_comment_beside_the_workers(migrate):
    text, notes = migrate(f"{V1}    Chief:\n      replicas: 1\n")
    assert text.endswith("    # Chief:\n    #   replicas: 1\n")
    assert about(notes, "stray-field")["kind"] == "review"


def test_what_relies_on_the_old_operator_around_a_job_is_noted(migrate):
    script = f"kubectl apply -f - <<EOF\n{V1}EOF\nkubectl logs -l mpi_role_type=launcher\n"
    script += "kubectl get mpijob tune -o jsonpath={.status.launcherStatus}\n"
    _, notes = migrate(script, "run.sh")
    last = script.count("\n")
    assert [about(notes, each)["line"] for each in ("pod-label", "job-status")] == [last - 1, last]
