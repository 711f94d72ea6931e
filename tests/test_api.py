import copy
import dataclasses
import inspect
import json
from decimal import Decimal

import pytest
from ruamel.yaml import YAML

import mpikit
from tests.support.command import mpikit as run
from tests.support.shared import ROOT
from tests.support.texts import CLEAN, changed, write

EXAMPLES = ROOT / "examples"


@pytest.fixture
def old_job():
    (job,) = mpikit.load(EXAMPLES / "jobs" / "resnet.yaml")
    before = copy.deepcopy(job)
    yield job
    assert job == before


def test_the_public_surface_changes_only_on_purpose(snapshot):
    def described(member):
        is_error = isinstance(member, type) and issubclass(member, Exception)
        return "error" if is_error else list(inspect.signature(member).parameters)

    assert {name: described(getattr(mpikit, name)) for name in mpikit.__all__} == snapshot


def test_lint_locates_findings_in_a_file_and_only_names_their_path_in_data():
    in_file = mpikit.lint(EXAMPLES / "faulty.yaml")
    in_data = mpikit.lint(mpikit.load(EXAMPLES / "faulty.yaml")[0])
    assert [each.path for each in in_file] == [each.path for each in in_data]
    first = in_file[0]
    assert (first.rule, first.severity, first.line, first.column) == (
        "unknown-field",
        "error",
        8,
        3,
    )
    assert in_data[0].line is None


def test_convert_goes_there_and_back(old_job):
    there = mpikit.convert(old_job, "v2beta1")
    assert there.manifest["spec"]["mpiReplicaSpecs"]["Worker"]["replicas"] == 2
    assert "review" in {note.grade for note in there.notes}
    assert mpikit.convert(there.manifest, "v1alpha1").manifest == old_job


def test_resolve_agrees_with_the_command_line(old_job):
    job = mpikit.resolve(old_job, policy=mpikit.load_policy(EXAMPLES / "policy.yaml"))
    words = [
        "resolve",
        "--policy",
        EXAMPLES / "policy.yaml",
        "--format",
        "json",
        "jobs/resnet.yaml",
    ]
    (printed,) = run(*words, cwd=EXAMPLES).json["jobs"]
    assert (job.workers, job.slots_per_worker) == (2, 8)
    assert (job.roles, job.total) == (printed["roles"], printed["total"])
    assert job.decisions == printed["decisions"]


def test_render_returns_the_objects(old_job):
    kinds = [each["kind"] for each in mpikit.render(old_job)]
    assert kinds == ["Service", "ConfigMap", "Secret", "Pod", "Pod", "Job"]


@pytest.mark.parametrize(
    "work", [mpikit.resolve, mpikit.render, lambda job: mpikit.convert(job, "v1")]
)
def test_an_invalid_job_raises_with_its_findings(work, old_job):
    with pytest.raises(mpikit.InvalidJobError) as refusal:
        work({**old_job, "spec": {**old_job["spec"], "gpus": 12}})
    assert [each.rule for each in refusal.value.findings] == ["units-not-divisible"]


def test_a_mistake_that_the_policy_copies_is_one_finding():
    policy = mpikit.load_policy(EXAMPLES / "policy.yaml")
    findings = mpikit.lint(EXAMPLES / "faulty.yaml", policy=policy)
    paths = [each.path[-2:] for each in findings if each.rule == "implausible-quantity"]
    assert paths == [("limits", "memory")]


@pytest.mark.parametrize("manifest", [{}, {"apiVersion": "v1", "kind": "Pod"}])
def test_what_is_no_job_is_a_finding(manifest):
    assert {each.rule for each in mpikit.lint(manifest)} == {"misspelt-header"}
    with pytest.raises(mpikit.InvalidJobError):
        mpikit.resolve(manifest)


@pytest.mark.parametrize(
    "work", [mpikit.lint, mpikit.resolve, mpikit.render, lambda job: mpikit.convert(job, "v1")]
)
def test_a_list_of_jobs_is_not_taken_for_one(work, old_job):
    with pytest.raises(mpikit.MpikitError, match="one item from load; found list"):
        work([old_job])


@pytest.mark.parametrize(
    "arguments",
    [
        {"units_per_node": 0},
        {"v1_operator": "mine"},
        {"served": "v1"},
        {"served": 1},
        {"served": [["v1"]]},
        {"namespace": 7},
        {"policy": "policy.yaml"},
    ],
)
def test_a_wrong_argument_is_named(arguments, old_job):
    with pytest.raises(mpikit.MpikitError, match=next(iter(arguments))):
        mpikit.lint(old_job, **arguments)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (CLEAN + "  b: [\n", r"job.yaml:\d+:\d+: error"),
        (changed(("replicas: 2", "replicas: {{ .Values.workers }}")), "template"),
    ],
)
def test_load_never_passes_over_a_job_that_it_cannot_read(text, complaint, tmp_path):
    with pytest.raises(mpikit.MpikitError, match=complaint):
        mpikit.load(write(tmp_path, {"job.yaml": text}) / "job.yaml")


def test_another_products_job_does_not_keep_a_file_from_being_read(tmp_path):
    foreign = CLEAN.replace("kubeflow.org/v2beta1", "training.kubedl.io/v1alpha1")
    write(tmp_path, {"both.yaml": f"{CLEAN}---\n{foreign}", "foreign.yaml": foreign})
    assert len(mpikit.load(tmp_path / "both.yaml")) == 1
    assert mpikit.load(tmp_path / "foreign.yaml") == mpikit.lint(tmp_path / "foreign.yaml") == []


def test_what_ruamel_loads_is_taken_as_plain_data():
    text = (
        (ROOT / "examples/jobs/pi.yaml")
        .read_text()
        .replace("\nspec:", "\nspec:\n  runLauncherAsWorker: &on true")
    )
    loader = YAML()
    loader.preserve_quotes = True
    job, plain = loader.load(text), YAML(typ="safe").load(text)
    assert mpikit.lint(job) == mpikit.lint(plain)
    assert json.dumps(mpikit.convert(job, "v1").manifest) == json.dumps(
        mpikit.convert(plain, "v1").manifest
    )
    assert mpikit.render(job) == mpikit.render(plain)


@pytest.mark.parametrize("function", [mpikit.lint, mpikit.resolve, mpikit.render])
def test_a_value_without_end_is_an_error(function):
    cyclic = {"spec": {}}
    cyclic["spec"]["template"] = cyclic
    deep = wide = []
    for _ in range(5000):
        deep = [(deep,)]
    for _ in range(40):
        wide = [wide, wide]
    for job, cause in (
        (cyclic, "contains itself"),
        ({"a": deep}, "levels deep"),
        ({"a": wide}, "values"),
        ({"a": [10**5000]}, r"the number at a\[0\] has more than 1,000 digits"),
    ):
        with pytest.raises(mpikit.MpikitError, match=cause):
            function(job)


@pytest.mark.parametrize("value", [b"2", {2}, Decimal(2)])
def test_what_json_cannot_hold_is_named_by_its_type(value, old_job):
    findings = mpikit.lint({**old_job, "spec": {**old_job["spec"], "gpus": value}})
    message = f"gpus must be a whole number, but it is of Python's type {type(value).__name__}"
    assert message in [each.message for each in findings]


def test_any_iterable_names_the_served_versions(old_job):
    assert mpikit.lint(old_job, served=iter(["v1"])) == mpikit.lint(old_job, served=["v1"])


def test_a_tuple_is_a_list():
    job = YAML(typ="safe").load(CLEAN)
    pod = job["spec"]["mpiReplicaSpecs"]["Launcher"]["template"]["spec"]
    rendered = mpikit.render(job)
    pod["containers"] = tuple(pod["containers"])
    assert mpikit.render(job) == rendered


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (mpikit.lint, [CLEAN]),
        (mpikit.load, [None]),
        (mpikit.load_policy, ["a\0"]),
        (mpikit.migrate, [{"kind": "MPIJob"}, "v1"]),
        (mpikit.migrate, [[{"kind": "MPIJob"}], "v1"]),
    ],
)
def test_what_is_no_path_is_told_so(function, arguments):
    with pytest.raises(mpikit.MpikitError, match="must name a file; found"):
        function(*arguments)


def test_migrate_tells_in_a_dry_run_what_it_then_does(tmp_path):
    old = (ROOT / "examples/jobs/resnet.yaml").read_text()
    write(tmp_path, {"old.yaml": old, "broken.yaml": old.replace("gpus: 16", "gpus: 12")})
    planned = mpikit.migrate(tmp_path, "v2beta1", dry_run=True, units_per_node=8)
    assert (tmp_path / "old.yaml").read_text() == old
    assert [(job.shape, job.state) for job in planned.jobs] == [
        ("v1alpha1", "refused"),
        ("v1alpha1", "migrated"),
    ]
    assert "+apiVersion: kubeflow.org/v2beta1\n" in planned.diff
    assert [note.topic for note in planned.notes if note.kind == "refused"] == [
        "units-not-divisible"
    ]

    done = mpikit.migrate([tmp_path], "v2beta1", units_per_node=8, report=tmp_path / "m.json")
    assert done == dataclasses.replace(planned, written=True)
    assert (done.failed, done.changed_files) == (True, (str(tmp_path / "old.yaml"),))
    assert mpikit.load(tmp_path / "old.yaml")[0]["apiVersion"] == "kubeflow.org/v2beta1"
    assert json.loads((tmp_path / "m.json").read_text())["summary"]["migrated"] == 1
