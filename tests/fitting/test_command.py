"""`mpikit fit` as its users meet it: reports, exit statuses, and the files that it reads."""

import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import mpikit as api
from mpikit.model.fields import leaves, with_value
from mpikit.operations.snapshots import streams
from tests.fitting.objects import HOST, REQUIRED, job, node, pod, pod_spec, stored, term
from tests.support.command import mpikit
from tests.support.shared import FIXTURES, ROOT

EXAMPLES = ROOT / "examples"
TOO_BIG = (EXAMPLES / "too-big.yaml").read_text()
MODEST = TOO_BIG.replace("cpu: 96", "cpu: 9")
LATER = MODEST.replace("replicas: 2", "replicas: 3")
CLUSTER = [node("one"), node("two"), pod("notebook", "two", cpu=6)]
LIST = {"apiVersion": "v1", "items": CLUSTER, "kind": "List"}
KINDLESS = {key: CLUSTER[2][key] for key in ("metadata", "spec")}
POD_LIST = {"apiVersion": "v1", "items": [KINDLESS], "kind": "PodList"}
JOB = json.dumps(job(2, pod_spec(5)))


def fit(text, *flags, cluster=EXAMPLES / "cluster.yaml"):
    return mpikit("fit", "-", "--cluster", cluster, *flags, stdin=text)


def verdict(text, *flags, **options):
    (judged,) = fit(text, "--format", "json", *flags, **options).json["jobs"]
    return judged["verdict"], judged["placedWorkers"]


def written(folder, content, name="cluster.yaml"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("format", ["text", "json", "github"])
def test_reports(format, snapshot):
    over_quota = MODEST.replace("replicas: 2", "replicas: 4")
    outcome = fit("---\n".join([MODEST, LATER, over_quota]), "--format", format)
    assert (outcome.status, outcome.stdout) == (1, snapshot)


@pytest.mark.parametrize("format", ["sarif", "gitlab", "junit"])
def test_never_shows_in_every_ci_format(format):
    outcome = fit(TOO_BIG, "--format", format)
    assert outcome.status == 1
    assert "needs 96 cpu, 95.69 free" in outcome.stdout


def test_fail_on_takes_in_the_verdicts_before_it():
    levels = ("never", "later", "may-fit", "unknown")
    assert [fit(LATER, "--fail-on", level).status for level in levels] == [0, 1, 1, 1]
    assert fit(MODEST, "--fail-on", "unknown").status == 0


def test_an_invalid_job_fails_and_has_no_verdict():
    outcome = fit(TOO_BIG.replace("cpu: 96", "cpu: lots"), "--format", "json")
    assert (outcome.status, outcome.json["jobs"]) == (1, [])
    assert outcome.json["findings"][0]["severity"] == "error"


def test_the_job_is_resolved_first():
    assert verdict(TOO_BIG, "--set", "Worker.requests.cpu=95") == ("fits", 2)
    assert verdict((EXAMPLES / "jobs" / "resnet.yaml").read_text()) == ("never", 0)


@pytest.mark.parametrize(
    ("written", "unfilled", "expected"),
    [
        ("example.com/climate:3.0", "${IMAGE}", "fits"),
        ("key: nvidia.com/gpu,", "key: '${TAINT}',", "unknown"),
    ],
)
def test_a_placeholder_leaves_it_unknown_only_where_it_matters(written, unfilled, expected):
    assert verdict(MODEST.replace(written, unfilled))[0] == expected


def test_what_may_hold_up_a_job_that_fits_is_remarked_on(tmp_path):
    own = pod("train-worker-0", "one", "default", owner=("MPIJob", "train"))
    cluster = written(tmp_path, yaml.dump_all([node("one"), own]))
    manifest = job(2, pod_spec(hostNetwork=True), namespace=None, runPolicy={"suspend": True})
    told = fit(json.dumps(manifest), cluster=cluster).stdout
    for remark in ("fits,", "is suspended", "has 1 pod", "share a node", "--namespace gives one"):
        assert remark in told


def test_a_selector_on_an_old_operators_label_is_not_guessed_at():
    beside = {"podAffinity": {REQUIRED: [term(HOST, {"mpi-job-name": "train"})]}}
    manifest = job(2, pod_spec(affinity=beside)) | {"apiVersion": "kubeflow.org/v1"}
    assert verdict(json.dumps(manifest)) == ("unknown", None)


def test_a_claim_that_comes_with_the_job_is_not_missing(tmp_path):
    claims = [stored("PersistentVolumeClaim", name, "team") for name in ("other", "data")]
    cluster = written(tmp_path, yaml.dump_all([node("one"), claims[0]]))
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    manifest = job(2, pod_spec(volumes=volumes))
    assert verdict(yaml.dump(manifest), cluster=cluster) == ("never", 0)
    assert verdict(yaml.dump_all([claims[1], manifest]), cluster=cluster) == ("fits", 2)


@pytest.mark.parametrize(
    ("owner", "labels", "expected"),
    [
        (("MPIJob", "train"), None, "fits"),
        (("StatefulSet", "train-worker"), None, "fits"),
        (None, {"mpi-job-name": "train"}, "fits"),
        (("PyTorchJob", "train"), {"training.kubeflow.org/job-name": "train"}, "later"),
    ],
)
def test_a_submitted_job_is_not_counted_against_itself(tmp_path, owner, labels, expected):
    objects = [*CLUSTER[:2], pod("train-worker-0", "two", labels=labels, owner=owner, cpu=5)]
    assert verdict(JOB, cluster=written(tmp_path, yaml.dump_all(objects)))[0] == expected


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(LIST, indent=4),
        json.dumps(CLUSTER),
        json.dumps(LIST).encode("utf-16"),
        json.dumps(LIST, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
        "\n".join(map(json.dumps, CLUSTER)),
        json.dumps({**LIST, "items": CLUSTER[:2]}) + json.dumps(POD_LIST),
        yaml.dump_all([*CLUSTER[:2], POD_LIST], default_flow_style=True),
        yaml.dump(LIST),
        yaml.dump(LIST).replace("\n", "\r\n").encode("utf-8-sig"),
        yaml.dump({**LIST, "items": CLUSTER[:2]}) + yaml.dump({**LIST, "items": CLUSTER[2:]}),
        yaml.dump_all([None, stored("ConfigMap", "other"), *CLUSTER]).replace(
            "labels: {}", "labels:"
        ),
        yaml.dump_all([*CLUSTER, stored("Node", "two", api="longhorn.io/v1beta2")]),
    ],
    ids=[
        *("json", "array", "utf-16", "windows-json", "json-lines", "appended-json", "flow"),
        *("list", "windows", "appended", "documents", "namesake"),
    ],
)
def test_every_form_of_a_cluster_reads_alike(tmp_path, content):
    assert verdict(JOB, cluster=written(tmp_path, content)) == ("later", 1)


@pytest.mark.parametrize("chunk", [1, 2, 7, 100])
def test_json_reads_alike_wherever_its_chunks_end(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(streams, "_CHUNK", chunk)
    stored = FIXTURES / "released" / "cluster-snapshot.json"
    mpikit("fit", "--cluster", stored, "--save", tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == stored.read_text()


def test_a_later_file_replaces_an_object_and_an_empty_list_is_no_mistake(tmp_path):
    files = [
        written(tmp_path, json.dumps(content), f"{index}.json")
        for index, content in enumerate([LIST, node("two", 16), {**LIST, "items": []}])
    ]
    flags = ["--cluster", files[1], "--cluster", files[2]]
    assert verdict(JOB, *flags, cluster=files[0]) == ("fits", 2)


def test_a_dump_that_lacks_some_nodes_is_remarked_on(tmp_path):
    cluster = written(tmp_path, yaml.dump_all([node("one"), pod("notebook", "two")]))
    assert (
        "nodes that pods are on, but that the snapshot lacks: two"
        in fit(JOB, cluster=cluster).stdout
    )


DAMAGED = {
    "empty": "",
    "prose": "error: the server doesn't have a resource type\n",
    "table": "NAME   STATUS   AGE\none    Ready    4d\n",
    "a job": TOO_BIG,
    "an empty list": json.dumps({**LIST, "items": []}),
    "cut yaml": yaml.dump(LIST).removesuffix("kind: List\n"),
    "cut json": json.dumps(LIST)[:200],
    "json cut between objects": json.dumps(LIST).partition(', {"apiVersion"')[0],
    "edited json": json.dumps(LIST, indent=4).replace('"8"', "8 cores"),
    "latin-1 json": json.dumps(LIST).replace("notebook", "caf\xe9").encode("latin-1"),
    "no separator": yaml.dump(node("one")) + yaml.dump(node("two")),
    "mistyped kind": yaml.dump_all([node("one"), stored("Resourcequota", "gpus")]),
    "bad quantity": yaml.dump(node("one", "8 cores")),
    "wrong type": json.dumps({**LIST, "items": [node("one", taints="none")]}),
    "bad indentation": "kind: Node\n  metadata: {}\n",
    "binary": b"\x1f\x8b\x08\x00",
    "too deep": "[" * 5000,
    "from the future": '{"kind": "MpikitSnapshot", "version": 2, "items": [7]}',
}


@pytest.mark.parametrize("case", DAMAGED)
def test_a_damaged_or_irrelevant_cluster_is_refused(tmp_path, case, snapshot):
    written(tmp_path, DAMAGED[case])
    outcome = mpikit("fit", "-", "--cluster", "cluster.yaml", stdin=JOB, cwd=tmp_path)
    assert outcome == (2, "", snapshot)


def test_a_saved_snapshot_judges_alike_and_keeps_nothing_private(tmp_path):
    private = pod("notebook", "two", cpu=6)
    private["metadata"]["annotations"] = {"note": "hunter2"}
    private["spec"]["containers"][0] |= {"args": ["hunter2"], "env": [{"value": "hunter2"}]}
    secret = stored("Secret", "hunter2", "team")
    dump, saved = (
        written(tmp_path, yaml.dump_all([*CLUSTER[:2], private, secret])),
        tmp_path / "saved",
    )
    assert fit(JOB, "--save", saved, cluster=dump).stdout == fit(JOB, cluster=saved).stdout
    assert "hunter2" not in saved.read_text()
    assert "example.com/app" not in saved.read_text()


def test_save_replaces_only_a_snapshot(tmp_path):
    dump, saved = written(tmp_path, yaml.dump(LIST)), tmp_path / "saved.json"
    statuses = [
        mpikit("fit", "--cluster", dump, "--save", to).status for to in (saved, saved, dump)
    ]
    assert statuses == [0, 0, 2]
    assert dump.read_text() == yaml.dump(LIST)


def test_save_takes_no_dash_for_a_file(tmp_path):
    outcome = mpikit("fit", "--cluster", EXAMPLES / "cluster.yaml", "--save", "-", cwd=tmp_path)
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])


def test_a_snapshot_of_version_1_opens_whole(tmp_path):
    stored = FIXTURES / "released" / "cluster-snapshot.json"
    assert verdict(LATER, "--save", tmp_path / "again.json", cluster=stored) == ("later", 0)
    assert (tmp_path / "again.json").read_text() == stored.read_text()


@given(st.data())
def test_any_value_anywhere_in_a_cluster_gives_a_verdict_or_a_message(data):
    objects = json.loads((FIXTURES / "released" / "cluster-snapshot.json").read_text())["items"]
    path, _ = data.draw(st.sampled_from(list(leaves(objects))))
    path = path[: data.draw(st.integers(1, len(path)))]
    value = data.draw(st.sampled_from([None, "", "x", 0, -1, 1e30, True, [], {}, [{}]]))
    with suppress(api.MpikitError):
        assert api.fit(yaml.safe_load(LATER), with_value(objects, path, value)).workers == 3
