"""`mpikit resolve`: its formats, and what it writes."""

import json

import pytest
import yaml

from mpikit.conversion import convert
from mpikit.model.shape import Shape
from tests.resolver.jobs import GPU, manifest, pod, v1alpha1
from tests.support.command import mpikit
from tests.support.shared import SHARED, needs_shared

POLICY = """\
version: 1
onExceed: clamp
max: {memory: 8Gi, nvidia.com/gpu: 8}
scopes:
- name: workers
  match: {roles: [Worker]}
  defaults: {requests: {cpu: 2}}
"""
COMMENTED = """\
kind: ConfigMap  # not a job
---
# Trains the large model.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: train}
spec:
  mpiReplicaSpecs:
    Launcher:
      template: &template
        spec:
          containers:
          - name: main
            image: example.com/mpi:1
            resources:
              limits:
                memory: 16Gi  # measured
    Worker:
      replicas: 2
      template: *template
"""
TOO_LARGE = manifest(pod(limits={GPU: 16}), name="large")


@pytest.fixture
def resolve(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    return lambda *arguments, stdin="": mpikit(
        "resolve", "--policy", "policy.yaml", *arguments, stdin=stdin, cwd=tmp_path
    )


def stream(*jobs):
    return yaml.safe_dump_all(jobs)


def test_the_json_report_is_a_contract():
    job = manifest(pod(limits={GPU: 8}), spec={"slotsPerWorker": 8})
    report = mpikit("resolve", "--format", "json", "-", stdin=stream(job)).json

    def role(limits):
        containers = [{"name": "main", "requests": {}, "limits": limits}]
        return {"containers": containers, "initContainers": []}

    described = {
        "file": "<stdin>",
        "name": "train",
        "namespace": None,
        "workers": 2,
        "slotsPerWorker": 8,
        "roles": {"Launcher": role({}), "Worker": role({GPU: "8"})},
        "total": {"requests": {GPU: "16"}, "limits": {GPU: "16"}},
        "decisions": [],
    }
    assert report == {"version": 1, "jobs": [described], "findings": [], "skipped": []}


def test_decisions_in_json(resolve, snapshot):
    job = v1alpha1(pod(limits={"memory": "16384Mi"}), gpus=16, gpusPerNode=8)
    assert (
        resolve("--format", "json", "-", stdin=stream(job)).json["jobs"][0]["decisions"] == snapshot
    )


def test_a_rejected_job_is_only_among_the_findings(resolve):
    outcome = resolve("--format", "json", "-", stdin=stream(TOO_LARGE, manifest()))
    assert outcome.status == 1
    assert [job["name"] for job in outcome.json["jobs"]] == ["train"]
    assert [(each["rule"], each["job"]) for each in outcome.json["findings"]] == [
        ("policy-max", "large")
    ]


def test_many_jobs_get_a_grand_total(snapshot):
    jobs = [
        manifest(pod({"cpu": "1500m"}, {"memory": "10G", GPU: 8}), workers=2_000_000_000),
        manifest(pod(limits={"cpu": 4, "memory": "1Gi"}), name="other"),
    ]
    assert mpikit("resolve", "-", stdin=stream(*jobs)).stdout == snapshot


def test_without_a_policy_a_job_is_sized_although_its_pods_would_be_refused():
    outcome = mpikit("resolve", "-", stdin=stream(v1alpha1(pod({GPU: 2}), gpus=8, gpusPerNode=4)))
    assert (outcome.status, "2 workers" in outcome.stdout) == (0, True)
    assert "Kubernetes will refuse the Worker pod" in outcome.stderr


@pytest.mark.parametrize(
    "worker",
    [pod(limits={"memory": "${MEMORY}"}), pod(limits="${LIMITS}"), pod(initContainers=["${INIT}"])],
)
def test_what_is_not_filled_in_cannot_be_resolved(worker):
    job = manifest(worker)
    outcome = mpikit("resolve", "--format", "json", "-", stdin=stream(job))
    assert (outcome.status, outcome.json["findings"][0]["rule"]) == (1, "unknown-value")


def test_a_jobs_text_stays_text():
    job = manifest({"containers": [{"name": "a\x1b[2J", "image": "a"}]})
    outcome = mpikit("resolve", "--explain", "-", stdin=stream(job))
    assert "\x1b" not in outcome.stdout + outcome.stderr
    assert "a\\x1b[2J" in outcome.stdout + outcome.stderr


def test_yaml_keeps_comments_and_prints_only_what_was_resolved(resolve, snapshot):
    outcome = resolve("--format", "yaml", "-", stdin=f"{COMMENTED}---\n{stream(TOO_LARGE)}")
    assert (outcome.status, outcome.stdout) == (1, snapshot)


def test_yaml_keeps_comments_in_a_file_with_a_marker(resolve):
    marked = COMMENTED.replace("example.com/mpi:1", "<your-image>")
    printed = resolve("--format", "yaml", "-", stdin=marked).stdout
    assert "image: <your-image>" in printed
    assert "memory: 8Gi  # measured" in printed


def test_write_keeps_the_rest_of_the_file_and_is_done_after_one_run(resolve, tmp_path):
    file = tmp_path / "job.yaml"
    file.write_bytes(COMMENTED.replace("\n", "\r\n").encode())
    assert "Wrote 1 file." in resolve("--write", "job.yaml").stderr
    written = file.read_bytes()
    assert written.startswith(b"kind: ConfigMap  # not a job\r\n---\r\n# Trains")
    assert b"memory: 8Gi  # measured\r\n" in written
    assert resolve("--write", "job.yaml").stderr == "Wrote 0 files.\n"
    assert file.read_bytes() == written


@pytest.mark.parametrize("dump", [stream, json.dumps], ids=["yaml", "json"])
@pytest.mark.parametrize("shape", Shape)
def test_a_written_or_printed_job_needs_no_policy_any_more(shape, dump, resolve, tmp_path):
    job = v1alpha1(pod(limits={"memory": "16Gi"}), gpus=16, gpusPerNode=8)
    (tmp_path / "job.yaml").write_text(dump(convert(job, shape, leftovers=False).manifest))
    (expected,) = resolve("--format", "json", "job.yaml").json["jobs"]
    (tmp_path / "printed.yaml").write_text(resolve("--format", "yaml", "job.yaml").stdout)
    assert resolve("--write", "job.yaml").status == 0
    report = mpikit("resolve", "--format", "json", "job.yaml", "printed.yaml", cwd=tmp_path).json
    assert [each["roles"] for each in report["jobs"]] == [expected["roles"]] * 2


def test_write_reaches_every_job_of_a_list_but_not_a_rejected_one(resolve, tmp_path):
    items = [manifest(name="a"), TOO_LARGE, manifest(name="b")]
    (tmp_path / "list.yaml").write_text(
        stream({"apiVersion": "v1", "kind": "List", "items": items})
    )
    assert resolve("--write", "list.yaml").status == 1
    written = yaml.safe_load((tmp_path / "list.yaml").read_text())["items"]
    assert [new != old for new, old in zip(written, items, strict=True)] == [True, False, True]


def test_units_per_node_from_a_flag_are_spelled_out():
    flags = ("--units-per-node", 8, "--format", "yaml")
    outcome = mpikit("resolve", *flags, "-", stdin=stream(v1alpha1(gpus=16)))
    assert yaml.safe_load(outcome.stdout)["spec"]["gpusPerNode"] == 8


def test_v1alpha1_says_that_it_cannot_hold_the_launchers_values():
    flags = ("--set", "Launcher.limits.cpu=1", "--format", "yaml")
    outcome = mpikit("resolve", *flags, "-", stdin=stream(v1alpha1(replicas=1)))
    assert yaml.safe_load(outcome.stdout) == v1alpha1(replicas=1)
    assert "cannot hold limits.cpu=1 for Launcher" in outcome.stderr


def test_write_waits_until_every_scope_can_be_evaluated(resolve, tmp_path):
    scope = "- {name: big, match: {namespaces: [big]}, max: {memory: 1Ti}}\n"
    (tmp_path / "policy.yaml").write_text(POLICY + scope)
    (tmp_path / "job.yaml").write_text(COMMENTED)
    assert resolve("--write", "job.yaml").status == 1
    assert (tmp_path / "job.yaml").read_text() == COMMENTED
    assert resolve("--write", "--namespace", "big", "job.yaml").status == 0
    assert "16Gi" in (tmp_path / "job.yaml").read_text()


@pytest.mark.parametrize("arguments", [("--write", "-"), ("--reformat", ".")])
def test_flags_that_cannot_work_are_refused(resolve, arguments):
    assert resolve(*arguments).status == 2


def test_write_does_not_follow_a_link_out_of_the_named_folder(resolve, tmp_path):
    (tmp_path / "outside.yaml").write_text(COMMENTED)
    (tmp_path / "jobs").mkdir()
    (tmp_path / "jobs/link.yaml").symlink_to(tmp_path / "outside.yaml")
    assert resolve("--write", "jobs").status == 1
    assert (tmp_path / "outside.yaml").read_text() == COMMENTED


def test_the_report_of_many_files_is_one_document_in_their_order(resolve, tmp_path):
    names = [f"job-{number:03}" for number in range(210)]
    for name in names:
        job = manifest(pod(limits={"memory": "9Gi"}), name=name)
        (tmp_path / f"{name}.json").write_text(json.dumps(job))
    report = resolve("--format", "json").json
    assert [job["name"] for job in report["jobs"]] == names
    assert [finding["job"] for finding in report["findings"]] == names


def test_the_legend_explains_a_mark_that_only_the_grand_total_has():
    limited = pod(limits={"cpu": 1})
    outcome = mpikit("resolve", "-", stdin=stream(manifest(limited, limited), manifest(name="b")))
    assert "+ means that" in outcome.stdout


def test_the_configuration_names_the_policy(resolve, tmp_path):
    (tmp_path / ".mpikit.yaml").write_text("version: 1\npolicy: policy.yaml\n")
    assert mpikit("resolve", "-", stdin=stream(TOO_LARGE), cwd=tmp_path).status == 1


@needs_shared
def test_real_jobs_are_the_same_once_printed(resolve):
    flags = ("--units-per-node", 8, "--namespace", "default")
    printed = resolve(*flags, "--format", "yaml", SHARED / "corpus").stdout
    again = resolve(*flags, "--format", "yaml", "-", stdin=printed)
    assert printed.count("kind: MPIJob") > 40
    assert again.stdout == printed
