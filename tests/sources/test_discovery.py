"""Which objects are jobs: headers, lists, templates, and jobs inside other objects."""

import json

import pytest

from mpikit.conversion.header import check_header
from mpikit.model.edit import apply_edits
from mpikit.model.fields import value_at
from mpikit.model.placeholder import as_written
from mpikit.sources import read_file, versions_named
from tests.support.manifests import (
    JOB,
    REPLICAS,
    document,
    indented,
    pointed_at,
    read,
    rules_and_lines,
)


def with_replicas(text):
    return JOB.replace("replicas: 4", f"replicas: {text}")


@pytest.mark.parametrize(
    ("right", "wrong", "safe"),
    [
        ("MPIJob", "MpiJob", True),
        ("MPIJob", "MIPJob", True),
        ("MPIJob", "mpi-job", True),
        ("MPIJob", "\uff2d\uff30\uff29\uff2a\uff4f\uff42", True),
        ("kind:", "Kind:", True),
        ("kind: MPIJob\n", "", True),
        ("apiVersion", "piVersion", True),
        ("kubeflow.org", "ubeflow.org", True),
        ("kubeflow.org", "kubeflow.io", True),
        ("kubeflow.org", "kubeflow.ai", True),
        ("kubeflow.org", "training.kubeflow.org", True),
        ("kubeflow.org", "batch", True),
        ("MPIJob", "Job", True),
        ("MPIJob", "MPI", True),
        ("v2beta1", "V2Beta1", True),
        ("v2beta1", "v2", False),
        ("kubeflow.org/v2beta1", "2", False),
        ("apiVersion: kubeflow.org/v2beta1\n", "", False),
    ],
)
def test_a_near_miss_is_one_finding_whose_fix_mends_it(tmp_path, right, wrong, safe):
    (tmp_path / "job.yaml").write_text(JOB.replace(right, wrong))
    (job,) = read_file(tmp_path / "job.yaml").sources
    (finding,) = check_header(job.manifest)
    assert (finding.rule, finding.fix.safe) == ("misspelt-header", safe)
    assert apply_edits(job.manifest, finding.fix.edits).data == document(JOB).data


@pytest.mark.parametrize(
    ("right", "other"),
    [
        ("MPIJob", "MXJob"),
        ("MPIJob", "TFJob"),
        ("kubeflow.org", "training.example.com"),
        ("kubeflow.org", "kubeflow.example.com"),
    ],
)
def test_what_only_resembles_a_job_is_skipped(right, other):
    file = read(JOB.replace(right, other))
    assert (file.sources, file.findings) == ([], [])
    assert [(each.line, other in each.reason) for each in file.skipped] == [(1, True)]


def test_a_job_without_a_header_is_skipped():
    (skipped,) = read(JOB.partition("MPIJob\n")[2]).skipped
    assert "add `apiVersion` and `kind`" in skipped.reason


def test_another_of_kubeflows_kinds_is_passed_over():
    file = read(JOB.replace("MPIJob", "TFJob").replace("mpiReplica", "tfReplica"))
    assert (file.sources, file.findings, file.skipped) == ([], [], [])


def test_a_list_as_kubectl_prints_it():
    applied = json.dumps(document(JOB).data)
    live = JOB.replace("train\n", f"train\n  annotations:\n    applied: |\n      {applied}\n")
    file = read(f"apiVersion: v1\nitems:\n- kind: Pod\n- {indented(live, 2).lstrip()}kind: List\n")
    (job,) = file.sources
    assert (job.prefix, job.context.host, file.skipped) == (("items", 1), "", [])
    assert pointed_at(job.locate(REPLICAS)) == (15, "4")


def test_items_of_an_mpijob_list_take_its_header():
    (job,) = read("apiVersion: kubeflow.org/v1\nkind: MPIJobList\nitems:\n- spec: {}\n").sources
    assert job.manifest == {"apiVersion": "kubeflow.org/v1", "kind": "MPIJob", "spec": {}}


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (with_replicas("<%= workers %>") + "<% end %>\n", 9, "a language that is not read"),
        (JOB.replace("v2beta1", "${VERSION}"), 1, "placeholder"),
        (f"- {indented(JOB, 2).lstrip()}", 1, "bare list"),
    ],
)
def test_what_is_not_yet_a_job_is_skipped_with_the_way_out(text, line, words):
    file = read(text)
    (skipped,) = file.skipped
    assert not file.sources
    assert not file.findings
    assert skipped.line == line
    assert words in skipped.reason


def test_braces_in_a_script_make_no_template_and_excuse_no_error():
    text = f"{JOB}      command:\n      - docker ps --format '{{{{.ID}}}}'\n"
    assert len(read(text).sources) == 1
    assert rules_and_lines(read(f"{text}a: b: c\n").findings) == [("invalid-yaml", 12)]


@pytest.mark.parametrize(
    "text", [f"# In the chart: {{{{ .Values.a }}}}\n{JOB}", with_replicas("4  # {{ .Values.n }}\n")]
)
def test_a_comment_makes_no_template_and_excuses_no_error(text):
    assert len(read(text).sources) == 1
    assert rules_and_lines(read(f"{text}a: b: c\n").findings) == [("invalid-yaml", 11)]


def test_a_template_that_another_object_carries_does_not_hide_a_job():
    file = read(f"kind: ConfigMap\ndata:\n  a: |\n    image: {{{{ .Values.image }}}}\n---\n{JOB}")
    assert (len(file.sources), file.skipped) == (1, [])


def test_a_variable_may_stand_between_brackets():
    (job,) = read(with_replicas("[${A:-1}, {${B}: x}]")).sources
    assert value_at(job.manifest, REPLICAS) == ["${A:-1}", {"${B}": "x"}]
    assert pointed_at(job.locate((*REPLICAS, 1, "${B}"))) == (9, "x")


def test_a_template_tells_which_versions_its_jobs_have():
    template = with_replicas("{{ n }}").replace("v2beta1", "v1alpha2")
    assert versions_named(f"apiVersion: kubeflow.org/v1\nkind: TFJob\n---\n{template}") == [
        "v1alpha2"
    ]


def argo(job, action="create"):
    head = f"kind: Workflow\nspec:\n  templates:\n  - resource:\n      action: {action}\n"
    return f"{head}      manifest: |\n{indented(job, 8)}"


@pytest.mark.parametrize(
    ("kind", "opening", "indent", "placeholder"),
    [
        ("CronWorkflow", "spec:\n  resource:\n    manifest: |", 6, "{{inputs.parameters.n}}"),
        ("Workflow", "spec:\n  resource:\n    manifest: |", 6, "{{=a['b'] > 1 ? 2 : 1}}"),
        ("Experiment", "spec:\n  trialTemplate:\n    trialSpec:", 6, "${trialParameters.n}"),
        ("AppWrapper", "spec:\n  components:\n  - template:", 6, "$N"),
        ("ConfigMap", "data:\n  other: x\n  job.yaml: |", 4, "$(N)"),
    ],
)
def test_an_embedded_job_has_true_lines_and_its_hosts_placeholders(
    kind, opening, indent, placeholder
):
    file = read(f"kind: {kind}\n{opening}\n{indented(with_replicas(placeholder), indent)}")
    (job,) = file.sources
    assert (job.context.host, job.context.is_patch, file.findings, file.skipped) == (
        kind,
        False,
        [],
        [],
    )
    assert as_written(value_at(job.manifest, REPLICAS)) == placeholder
    assert pointed_at(job.locate(REPLICAS)) == (13, placeholder)


def test_a_job_in_an_escaped_string_is_located_within_the_line():
    (job,) = read(json.dumps({"kind": "ConfigMap", "data": {"job": JOB}}, indent=1)).sources
    assert pointed_at(job.locate(REPLICAS, on_key=True)) == (4, "replicas")


@pytest.mark.parametrize("kind", ["kind: MPIJob", "kind:\\\n          \\ MPIJob"])
def test_escapes_and_folds_hide_no_job(tmp_path, kind):
    job = f"apiVersion: kubeflow.org/v1alpha1\\n{kind}\\nspec: {{}}"
    for host, is_example in (("ConfigMap", False), ("Test", True)):
        (tmp_path / "host.yaml").write_text(f'kind: {host}\ndata:\n  job: "{job}"\n')
        file = read_file(tmp_path / "host.yaml")
        assert [each.context.example for each in file.sources] == [is_example]


def test_hosts_may_nest_and_keep_their_comments():
    workflow = argo(with_replicas("4  # why"))
    (job,) = read(f"kind: ConfigMap\ndata:\n  flow: |\n{indented(workflow, 4)}").sources
    assert pointed_at(job.locate(REPLICAS)) == (18, "4")
    assert job.places.comments[18].text == "# why"


def test_katib_names_its_trials():
    nameless = JOB.replace("metadata:\n  name: train\n", "")
    (job,) = read(f"kind: Experiment\nspec:\n{indented(nameless, 2)}").sources
    assert "generateName" in job.manifest["metadata"]


def test_a_job_that_argo_only_patches_is_partial():
    assert read(argo(JOB, "patch")).sources[0].context.is_patch


def test_faults_in_an_embedded_text_have_true_lines():
    assert rules_and_lines(read(argo(with_replicas("a: b"))).findings) == [("invalid-yaml", 15)]
    assert rules_and_lines(read(argo(f"{JOB}kind: MPIJob\n")).findings) == [("duplicate-key", 16)]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"kind: ConfigMap\ndata:\n  a: |\n    echo '\n{indented(JOB, 4)}    '\n", 6),
        (f"kind: ConfigMap\ndata:\n  a: |\n    {{% if a %}}\n{indented(JOB, 4)}", 4),
    ],
)
def test_a_job_that_cannot_be_extracted_is_skipped(text, line):
    file = read(text)
    assert (file.sources, file.findings) == ([], [])
    assert [skipped.line for skipped in file.skipped] == [line]


def test_a_parameter_may_stand_for_whole_lines():
    file = read(argo(f"{JOB}{{{{inputs.parameters.more}}}}\n"))
    assert (len(file.sources), file.findings, file.skipped) == (1, [], [])


def test_a_reference_to_a_job_is_no_job():
    file = read("kind: Role\ntarget: {apiVersion: kubeflow.org/v1, kind: MPIJob, name: a}\n")
    assert (file.sources, file.skipped) == ([], [])
