"""Rendering, with the real kustomize and Helm."""

import os
import re
import shutil

import pytest

from mpikit.model.errors import MpikitError
from mpikit.model.fields import value_at
from mpikit.sources import find_files
from mpikit.sources.building import Builder, build_chart, build_kustomization
from tests.support.command import mpikit
from tests.support.manifests import JOB, REPLICAS, pointed_at, write_files
from tests.support.texts import CLEAN, TOO_MANY_RANKS

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("helm", "kustomize", "kubectl"))),
    reason="needs helm, kustomize and kubectl on PATH; conda-forge has them",
)

FILES = {
    "base/kustomization.yaml": "resources: [jobs.yaml]\n",
    "base/jobs.yaml": f"{JOB.replace('train', 'other')}---\n{JOB}",
    "prod/kustomization.yaml": """\
resources: [../base]
namePrefix: prod-
patches:
- path: workers.yaml
- target: {kind: MPIJob}
  patch: |
    - op: add
      path: /spec/runPolicy
      value: {backoffLimit: 3}
""",
    "prod/workers.yaml": JOB.replace("replicas: 4", "replicas: 16"),
    "chart/Chart.yaml": "apiVersion: v2\nname: training\nversion: 1.0.0\n",
    "chart/values.yaml": "workers: 2\nlabels: {a: b, c: d}\n",
    "chart/templates/job.yaml": """\
{{- /* One job. */ -}}
{{- if .Values.workers }}
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: train
  namespace: {{ .Release.Namespace }}
  labels:
    {{- toYaml .Values.labels | nindent 4 }}
spec:
  slotsPerWorker: 2  # why
  mpiReplicaSpecs:
    Worker:
      replicas: {{ .Values.workers }}
{{- end }}
""",
    "chart/charts/sub/Chart.yaml": "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
    "chart/charts/sub/templates/job.yaml": JOB.replace("train", "sub"),
    "loose.yaml": JOB,
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write_files(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)


def named(file, name):
    return next(job for job in file.sources if job.manifest["metadata"]["name"] == name)


def place(job, path):
    location = job.locate(path)
    return location.file, *pointed_at(location)


@pytest.mark.parametrize("program", ["kustomize", "kubectl"])
def test_a_built_field_is_traced_to_the_file_that_set_it(program, tmp_path, monkeypatch):
    os.mkdir("bin")
    os.symlink(shutil.which(program), f"bin/{program}")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    job = named(build_kustomization("prod"), "prod-train")
    assert job.manifest["metadata"] == {"name": "prod-train"}
    assert place(job, ("spec", "slotsPerWorker")) == ("base/jobs.yaml", 16, "2")
    assert place(job, ("metadata", "name")) == ("base/jobs.yaml", 14, "train")
    assert place(job, REPLICAS) == ("prod/workers.yaml", 9, "16")
    assert place(job, ("spec", "runPolicy", "backoffLimit")) == ("prod/kustomization.yaml", 9, "3")


def test_a_rendered_line_is_traced_to_its_template():
    file = build_chart("chart")
    job, template = named(file, "train"), "chart/templates/job.yaml"
    assert place(job, ("spec", "slotsPerWorker")) == (template, 11, "2")
    assert place(job, REPLICAS) == (template, 14, "{{ .Values.workers }}")
    assert place(job, ("metadata", "labels", "c"))[:2] == (template, 9)
    assert job.places.comments[11].text == "# why"
    assert place(named(file, "sub"), REPLICAS) == ("chart/charts/sub/templates/job.yaml", 9, "4")


def test_helm_gets_the_users_values(tmp_path):
    write_files(tmp_path, {"-a,b.yaml": "workers: 8\n"})
    job = named(build_chart("chart", ["-a,b.yaml"], ["labels.a=z"], "research"), "train")
    assert value_at(job.manifest, REPLICAS) == 8
    assert job.manifest["metadata"]["labels"]["a"] == "z"
    assert job.manifest["metadata"]["namespace"] == "research"


def test_only_outermost_projects_are_rendered_and_other_files_remain():
    rendered, remaining = Builder().build(find_files(["."]).files)
    assert [(file.content.name, len(file.sources)) for file in rendered] == [
        ("chart", 2),
        ("prod", 2),
    ]
    assert remaining == [
        "chart/Chart.yaml",
        "chart/charts/sub/Chart.yaml",
        "chart/values.yaml",
        "loose.yaml",
    ]


def test_a_function_in_a_kustomization_is_not_run(tmp_path):
    function = "config.kubernetes.io/function: 'exec: {path: ./run.sh}'"
    metadata = f"metadata:\n  name: a\n  annotations:\n    {function}\n"
    files = {
        "base/kustomization.yaml": "resources: [jobs.yaml]\ntransformers: [function.yaml]\n",
        "base/function.yaml": f"apiVersion: a/v1\nkind: A\n{metadata}",
        "base/run.sh": f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n",
    }
    write_files(tmp_path, files)
    os.chmod("base/run.sh", 0o755)
    with pytest.raises(MpikitError, match="plugins disabled"):
        build_kustomization("base")
    assert not os.path.exists("ran")


def test_a_failed_render_passes_on_the_programs_words(tmp_path):
    write_files(tmp_path, {"chart/templates/bad.yaml": '{{ fail "set a queue" }}'})
    with pytest.raises(MpikitError, match=r"(?s)chart: helm could not render it: .*set a queue"):
        build_chart("chart")


@pytest.mark.parametrize(
    ("render", "folder"), [(build_chart, "chart"), (build_kustomization, "prod")]
)
def test_a_missing_program_is_named(render, folder, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(MpikitError, match=r"needs (helm|kustomize).*not on PATH"):
        render(folder)


def chart(name, template, values=""):
    return {
        f"{name}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n",
        f"{name}/values.yaml": values,
        f"{name}/templates/job.yaml": template,
    }


def linted(*arguments):
    outcome = mpikit("lint", "--format=json", *arguments)
    findings = [(each["file"], each["rule"], each["severity"]) for each in outcome.json["findings"]]
    return outcome.status, findings, outcome.json["skipped"]


NEEDS_A_QUEUE = '# {{ required "set a queue" .Values.queue }}\n'
WORKERS = re.sub(r"(Worker:\s+replicas:) \d+", r"\1 {{ .Values.workers }}", CLEAN)


def test_a_chart_that_does_not_build_stops_no_other(tmp_path):
    files = chart("all/a", NEEDS_A_QUEUE + CLEAN) | chart("all/b", WORKERS, "workers: 1")
    files = {name: text.replace("all/", "") for name, text in files.items()}
    write_files(tmp_path, files | {"all/d/kustomization.yaml": "resources: [absent.yaml]"})
    status, findings, skipped = linted("--render", "all")
    assert (status, findings) == (1, [("all/b/templates/job.yaml", "ranks-exceed-slots", "error")])
    assert [each["file"] for each in skipped] == ["all/a/Chart.yaml", "all/d/kustomization.yaml"]
    assert "set a queue; give it values" in skipped[0]["reason"]


def test_a_chart_without_a_job_gets_no_finding_and_fails_no_run(tmp_path):
    write_files(tmp_path, chart("a", "kind: Pod\nkind: Pod\n") | chart("b", NEEDS_A_QUEUE))
    status, findings, [skipped] = linted("--render", "--fail-on-skipped", "a", "b")
    assert (status, findings, skipped["file"]) == (0, [], "b/Chart.yaml")
    assert "set a queue; none of its files names an MPIJob" in skipped["reason"]
    write_files(tmp_path, chart("b", NEEDS_A_QUEUE + CLEAN))
    assert linted("--render", "--fail-on-skipped", "a", "b")[0] == 1


def test_a_job_that_only_a_setting_names_is_found(tmp_path):
    old = "apiVersion: kubeflow.org/v1alpha1\nkind: {{ .Values.what }}\nmetadata: {name: a}\n"
    write_files(tmp_path, chart("a", old))
    findings = linted("--render", "--helm-set=what=MPIJob", "a")[1]
    assert ("a/templates/job.yaml", "unserved-version", "warning") in findings


def test_the_configuration_turns_building_on_and_gives_sets_of_values(tmp_path):
    sets = "- {path: a, values: [many.yaml]}\n- {path: a, values: [many.yaml], set: [workers=1]}"
    files = {".mpikit.yaml": f"render: true\ncharts:\n{sets}", "many.yaml": "workers: 8"}
    write_files(tmp_path, chart("a", WORKERS, "workers: 8") | files)
    failed = (1, [("a/templates/job.yaml", "ranks-exceed-slots", "error")], [])
    assert linted("--select=ranks-exceed-slots", "a") == failed
    assert linted("--select=ranks-exceed-slots", "a/values.yaml") == failed
    assert linted("--select=ranks-exceed-slots", "--helm-set=workers=8", "a") == (0, [], [])
    assert linted("--no-render", "a") == (0, [], [])
    os.remove("many.yaml")
    assert "many.yaml: no such file" in mpikit("lint", "a").stderr
    os.rename("a", "b")
    assert "a: it is listed under `charts`, but has no Chart.yaml" in mpikit("lint", "b").stderr


@pytest.mark.parametrize(
    ("pattern", "template"),
    [
        (r"image: \S+", "image: {{ .Values.given }}"),
        (r"image: \S+", "image: {{ .Values.given | quote }}"),
        (r"image: \S+", "{{ with .Values.given }}image: {{ . }}{{ end }}"),
        (r"(?m)^  name: \S+", "  name: {{ .Values.given }}-train"),
        (r"(?m)^  name: \S+", "  name: {{ .Values.marked }}"),
    ],
)
def test_what_is_given_at_install_time_is_no_error(tmp_path, pattern, template):
    write_files(tmp_path, chart("a", re.sub(pattern, template, CLEAN), "given: ''\nmarked: <name>"))
    status, _, skipped = linted("--render", "a")
    assert (status, skipped) == (0, [])


def test_a_job_that_the_values_turn_off_is_checked_as_it_stands(tmp_path):
    write_files(tmp_path, chart("a", f"{{{{ if .Values.wanted }}}}\n{TOO_MANY_RANKS}{{{{ end }}}}"))
    assert linted("--render", "a")[1] == [("a/templates/job.yaml", "ranks-exceed-slots", "error")]
