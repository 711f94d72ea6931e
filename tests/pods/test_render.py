import copy
import json
import subprocess
import sys

import pytest
import yaml

import mpikit as api
from mpikit.model.errors import InvalidJobError
from mpikit.model.placeholder import has_placeholder
from mpikit.model.settings import Settings
from mpikit.pods.blueprint import RenderOptions, blueprint_of
from mpikit.pods.objects import config_map, render
from tests.support.command import mpikit
from tests.support.loading import load_job
from tests.support.shared import SHARED, corpus_index, needs_shared, vectors
from tests.support.stored_job import mpijob

RECORDED = vectors("v2beta1-render")["cases"] if SHARED.exists() else []
SECTIONS = {
    "Service": "service",
    "ConfigMap": "configMap",
    "Secret": "secret",
    "PodGroup": "podGroup",
    "Job": "launcherJob",
}
NEWER_VARIABLES = {
    "OMPI_MCA_orte_set_default_slots": {
        "PRTE_MCA_prte_keep_fqdn_hostnames": "true",
        "PRTE_MCA_prte_default_hostfile": "/etc/mpi/hostfile",
        "PRTE_MCA_plm_ssh_args": "-o ConnectionAttempts=10",
    },
    "HYDRA_LAUNCH_EXTRA_ARGS": {"HYDRA_LAUNCHER_EXTRA_ARGS": "-o ConnectionAttempts=10"},
}
V1ALPHA1 = """
apiVersion: kubeflow.org/v1alpha1
kind: MPIJob
metadata: {name: old}
spec:
  gpus: 16
  launcherOnMaster: true
  template:
    spec:
      containers:
      - {name: main, image: example.com/train:1, command: [mpirun, train]}
"""


def job_of(manifest):
    return load_job(manifest, Settings())


def with_our_differences(name, expected):
    """Apply the deliberate differences that docs/controller.md lists."""
    expected = copy.deepcopy(expected)
    if "launcherJob" in expected:
        env = expected["launcherJob"]["spec"]["template"]["spec"]["containers"][0]["env"]
        names = [variable["name"] for variable in env]
        for last, newer in NEWER_VARIABLES.items():
            if last in names:
                at = names.index(last) + 1
                env[at:at] = [{"name": name, "value": value} for name, value in newer.items()]
    if name == "cluster-domain":
        for pod in expected["workers"]:
            pod["spec"]["dnsConfig"]["searches"] = ["demo.team.svc.corp.example"]
    if name.endswith("launcher-low"):  # One launcher and two workers, not two and three.
        gang = {"cpu": "5", "memory": "4Gi", "nvidia.com/gpu": "4"}
        expected["podGroup"]["spec"]["minResources"] = gang
    if name == "volcano-no-resources":
        assert expected["podGroup"]["spec"].pop("minResources") == {}
    return expected


@needs_shared
@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["name"])
def test_objects_are_those_of_upstreams_operator(case):
    given = case["options"]
    options = RenderOptions(given.get("gangScheduling"), given.get("clusterDomain"))
    manifest = copy.deepcopy(case["job"])
    running = [f"demo-worker-{index}" for index in given.get("runningWorkers", ())]

    objects = render(job_of(manifest), options)
    objects[1] = config_map(blueprint_of(job_of(manifest), options), running)

    ours = {"workers": []}
    for obj in objects:
        if obj["kind"] == "Pod":
            ours["workers"].append({"metadata": obj["metadata"], "spec": obj["spec"]})
        elif obj["kind"] == "PodGroup":
            ours["podGroup"] = obj
        else:
            ours[SECTIONS[obj["kind"]]] = {k: obj[k] for k in obj.keys() - {"apiVersion", "kind"}}
    expected = with_our_differences(case["name"], case["expected"])
    assert {section: ours[section] for section in expected} == expected
    assert manifest == case["job"]


def test_the_command_prints_a_job(snapshot):
    outcome = mpikit("render", stdin=json.dumps(mpijob(workers=1, program=["app"])))

    assert (outcome.status, outcome.stderr) == (0, "")
    assert outcome.stdout == snapshot


def rendered(*arguments, stdin):
    outcome = mpikit("render", "--format=json", *arguments, "-", stdin=stdin)
    assert outcome.status == 0, outcome.stderr
    return {
        (obj["kind"], obj["metadata"]["name"]): obj
        for obj in map(json.loads, outcome.stdout.splitlines())
    }


def test_no_key_is_printed():
    secret = rendered(stdin=json.dumps(mpijob()))["Secret", "demo-ssh"]

    assert secret["data"] == {"ssh-privatekey": "", "ssh-publickey": ""}


def test_an_old_job_is_sized_and_runs_over_ssh(tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text("version: 1\nprocessing: {unitsPerNode: 8}\ndefaults: {requests: {cpu: 2}}")

    objects = rendered("--policy", policy, "--namespace=lab", stdin=V1ALPHA1)

    assert objects["ConfigMap", "old-config"]["data"]["hostfile"] == (
        "old-worker-0.old.lab.svc slots=8\nold-worker-1.old.lab.svc slots=8\n"
    )
    (worker,) = objects["Pod", "old-worker-1"]["spec"]["containers"]
    assert worker["command"] == ["/usr/sbin/sshd", "-De"]
    assert {k: str(v) for k, v in worker["resources"]["limits"].items()} == {
        "cpu": "2",
        "nvidia.com/gpu": "8",
    }
    launcher = objects["Job", "old-launcher"]["spec"]["template"]["spec"]
    assert launcher["containers"][0]["resources"]["limits"] == {"cpu": "2"}
    assert "node-role.kubernetes.io" in json.dumps(launcher["affinity"])


def test_an_old_job_is_told_by_its_place_that_it_needs_sshd():
    stream = f"{json.dumps(mpijob())}\n---\n{V1ALPHA1.lstrip()}"

    outcome = mpikit("render", "--units-per-node=4", stdin=stream)

    (note,) = outcome.stderr.splitlines()
    assert note.startswith("<stdin>:3:13: this v1alpha1 job will run over ssh")


def test_a_job_that_cannot_be_rendered_does_not_hold_up_the_others():
    stream = f"{V1ALPHA1}---\n{yaml.safe_dump(mpijob())}"

    outcome = mpikit("render", "--format=json", stdin=stream)

    assert outcome.status == 1
    assert "<stdin>:6:" in outcome.stderr
    assert "--units-per-node" in outcome.stderr
    assert len(outcome.stdout.splitlines()) == 6


def test_a_job_that_breaks_the_policy_gets_no_objects(tmp_path):
    (tmp_path / "policy.yaml").write_text("version: 1\njobMax: {workers: 1}")

    outcome = mpikit("render", "--policy", tmp_path / "policy.yaml", stdin=json.dumps(mpijob()))

    assert (outcome.status, outcome.stdout) == (1, "")
    assert "policy-job-max" in outcome.stderr


def test_the_authors_own_settings_for_open_mpi_5_stand():
    manifest, own = mpijob(), {"name": "PRTE_MCA_plm_ssh_args", "value": "-p 2222"}
    launcher = manifest["spec"]["mpiReplicaSpecs"]["Launcher"]
    launcher["template"]["spec"]["containers"][0]["env"] = [own]

    (main,) = render(job_of(manifest))[-1]["spec"]["template"]["spec"]["containers"]

    assert [variable for variable in main["env"] if variable["name"] == own["name"]] == [own]


@pytest.mark.parametrize(("least", "members"), [(None, 4), (5, 4), (3, 3)])
def test_a_gang_does_not_count_on_a_launcher_that_waits_for_it(least, members):
    manifest = mpijob(
        workers=4,
        launcherCreationPolicy="WaitForWorkersReady",
        runPolicy={"schedulingPolicy": {"minAvailable": least}},
    )
    for role, cpu in zip(manifest["spec"]["mpiReplicaSpecs"].values(), (1, 10), strict=True):
        role["template"]["spec"]["containers"][0]["resources"] = {"requests": {"cpu": cpu}}

    group = render(job_of(manifest), RenderOptions("volcano"))[3]

    assert group["spec"] == {"minMember": members, "minResources": {"cpu": str(10 * members)}}


def test_a_generated_name_has_a_stand_in():
    manifest = {**mpijob(), "metadata": {"generateName": "run-"}}

    assert ("Job", "run-xxxxx-launcher") in rendered(stdin=json.dumps(manifest))


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"name": ""}, "metadata.name"),
        ({"name": "${JOB}; y"}, "host names"),
        ({"workers": 2**31 - 1}, "does not fit in a ConfigMap"),
        ({"workers": "${N}"}, "not filled in"),
        ({"runLauncherAsWorker": "${BOTH}"}, "not filled in"),
        ({"runPolicy": {"backoffLimit": "${TRIES}"}}, "not filled in"),
    ],
)
def test_objects_that_cannot_be_known_or_stored_are_refused(fields, complaint):
    with pytest.raises(InvalidJobError, match=complaint):
        render(job_of(mpijob(**fields)))


@pytest.mark.parametrize("namespace", ["x; y", "x\n", "a.b", "Team", "x" * 64, "${NS}; y", "`id`"])
def test_a_namespace_that_no_host_name_can_hold_is_refused_wherever_it_is_given(namespace):
    nameless = {**mpijob(), "metadata": {"name": "demo"}}

    for flags, manifest in (
        ([], mpijob(namespace=namespace)),
        (["--namespace", namespace], nameless),
    ):
        outcome = mpikit("render", *flags, stdin=json.dumps(manifest))
        assert (outcome.status, outcome.stdout) == (1, "")
        assert f"the namespace {namespace!r} cannot be" in outcome.stderr
        with pytest.raises(api.InvalidJobError, match="the namespace"):
            api.render(manifest, namespace=namespace)


def test_names_may_be_left_to_envsubst():
    objects = rendered(stdin=json.dumps(mpijob("run-${ID}", "team-${ENV}", workers=1)))

    hostfile = objects["ConfigMap", "run-${ID}-config"]["data"]["hostfile"]
    assert hostfile == "run-${ID}-worker-0.run-${ID}.team-${ENV}.svc slots=1\n"


def test_only_running_the_controller_needs_the_extra():
    program = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['kubernetes', 'cryptography', 'prometheus_client']))\n"
        "import mpikit.controller.plan, mpikit.controller.rbac\n"
        "from mpikit.cli.main import main\n"
        "print(main(['render']), main(['controller']))"
    )
    result = subprocess.run(
        [sys.executable, "-c", program], input=json.dumps(mpijob()), capture_output=True, text=True
    )

    assert result.stdout.splitlines()[-1] == "0 2"
    assert "pip install 'mpikit[controller] @ git+URL'" in result.stderr


@needs_shared
def test_the_api_server_takes_the_objects_of_real_jobs_that_lint_passes(cluster):
    refused, tried = [], 0
    for entry in corpus_index():
        flags = ["--format=json", "--units-per-node=1", "--v1-operator=mpi-operator"]
        if mpikit("lint", *flags, entry["location"]).status:
            continue
        _, printed, said = mpikit("render", *flags, entry["location"])
        objects = {obj["kind"]: obj for obj in map(json.loads, printed.splitlines())}
        objects.pop("Secret", None)  # It has no key.
        for obj in objects.values():
            if "PLACEHOLDER" in json.dumps(obj):
                assert "this job has placeholders" in said
                continue
            if has_placeholder(json.dumps(obj)):
                continue
            obj["metadata"]["namespace"] = "default"
            status, answer = cluster.dry_run(obj)
            tried += 1
            if status not in (201, 403):  # 403: a PriorityClass or the like is missing here.
                refused.append((entry["file"], answer["message"]))
    assert tried > 200
    assert refused == []
