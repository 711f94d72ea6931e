"""Linting templates as they stand."""

import pytest

import mpikit as api
from mpikit.sources import read_file
from mpikit.text.limits import MAX_CONDITIONS, MAX_PROBES
from tests.support.command import mpikit
from tests.support.shared import SHARED, corpus_index, needs_shared
from tests.support.texts import changed

JOB = """\
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: train
spec:
  slotsPerWorker: 2
  runPolicy: {cleanPodPolicy: Running}
  mpiReplicaSpecs:
    Launcher:
      template:
        spec:
          containers:
          - name: launcher
            image: example.com/launcher:1
            command: [mpirun, --allow-run-as-root, -np, "4", ./train]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
          - name: worker
            image: example.com/worker:1
"""
IMAGE = "            image: example.com/worker:1\n"
STRAY = "            stray: 1\n"


def job(*replacements, tail=""):
    return changed(*replacements, text=JOB) + tail


def when(condition, lines):
    return f"{{{{- if {condition} }}}}\n{lines}{{{{- end }}}}\n"


def lint(text):
    return mpikit("lint", "--format", "json", "-", stdin=text).json


def said(text):
    """Return each finding's severity, its rule, and the text that it points at."""
    report, lines = lint(text), text.splitlines()
    assert not report["skipped"]
    found = report["findings"]
    return [(f["severity"], f["rule"], lines[f["line"] - 1][f["column"] - 1 :]) for f in found]


@pytest.mark.parametrize(
    "text",
    [
        job(("replicas: 2", "replicas: {{ .Values.workers }}")),
        job(("replicas: 2", 'replicas: {{ index . "a}}" | default\n 2 }}')),
        job(("replicas: 2", "replicas: {{.Workers}}")),
        job(("replicas: 2", 'replicas: "{{ workers | int }}"')),
        job(("replicas: 2", "replicas: {{ workers }}"), ("./train", '"${#a[@]}"')),
        job(("replicas: 2", "replicas: {workers:d}"), ("{clean", "{{clean"), ("ing}", "ing}}")),
        job(("replicas: 2", 'replicas: {{ printf "%d"\n  .Values.workers | int }}')),
        job(("replicas: 2", "replicas: {{ .Values.n }}"), ("./train", '"{% if a %}b{% endif %}"')),
        job(("name: train", "name: train-{run}")),
        job(("replicas: 2", "replicas: {0}"), ("{clean", "{{clean"), ("ing}", "ing}}")),
        job(tail='            resources:\n              limits:\n                cpu: "{cpus}"\n'),
        job(("- name: worker", '- {{ include "name" . | indent 12 | trim }}')),
        job(("- name: worker", "- {{ name() | indent(12) }}")),
        job(("  name: train", '  {{- include "metadata" . | nindent 2 }}')),
        job((IMAGE, '{{ include "image" . }}\n')),
        job((IMAGE, '            {{- template "image" . }}\n')),
        job(tail="            env:\n{{ toYaml .Values.env | indent 12 }}\n"),
        job(tail="            env:\n${MORE}\n"),
        job(tail="            env: {{- toYaml .Values.env | nindent 12 }}\n"),
        job(tail="            resources:\n              {{ .Values.kind }}: {cpu: 1}\n"),
        job(tail="            args:\n            - |\n              a: b\n")
        + "              {{ .Values.c }}\n",
        job(tail='            args: ["{% raw %}{{.ID}}{% endraw %}"]\n{% set a = 1 %}\n'),
        '{{- define "other" }}\n: : [\n{{- end }}\n' + JOB,
        "{% macro other() %}\n: : [\n{% endmacro %}\n" + JOB,
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_is_written_beside_a_hole_is_checked_and_nothing_else(text, line_end):
    assert said(text.replace("\n", line_end)) == []
    faulty = (text + STRAY).replace("\n", line_end)
    assert said(faulty) == [("error", "unknown-field", "stray: 1")]


def test_each_branch_is_checked_and_the_job_is_counted_once():
    chain = "{{ if .a }}Al{{ else if .b }}None{{ else }}Runing{{ end }}"
    text = when(".Values.on", job(("Running", chain), tail=STRAY))
    assert [(rule, words[:6]) for _, rule, words in said(text)] == [
        ("invalid-value", "Al{{ e"),
        ("invalid-value", "Runing"),
        ("unknown-field", "stray:"),
    ]
    assert lint(text)["summary"]["jobs"] == 1


def test_a_fault_that_one_condition_decides_names_it():
    sizes = "{{- if .Values.big }}\n      replicas: 2\n{{- else }}\n      replicas: 1\n{{- end }}\n"
    (finding,) = lint(job(("      replicas: 2\n", sizes)))["findings"]
    assert (finding["rule"], finding["severity"]) == ("ranks-exceed-slots", "error")
    assert finding["message"].endswith(", when `.Values.big` is false")


def test_a_branch_that_nobody_wrote_gives_at_most_a_warning():
    text = job((IMAGE, when(".Values.image", IMAGE)))
    assert said(text) == [("warning", "invalid-container", "name: worker")]


MOUNT = "            volumeMounts: [{name: data, mountPath: /data}]\n"
VOLUME = "          volumes: [{name: data, emptyDir: {}}]\n"


@pytest.mark.parametrize(
    "text",
    [
        job((IMAGE, when('eq .Values.os "a"', IMAGE) + when('eq .Values.os "b"', IMAGE))),
        job((IMAGE, when(".Values.own", IMAGE) + when("not $.Values.own", IMAGE))),
        job(tail=when("and .Values.a .Values.b", MOUNT) + when(".Values.a", VOLUME)),
        job(("          - name: worker\n", "{{- range .Values.all }}\n          - name: {{ . }}\n"))
        + "{{- end }}\n",
    ],
)
def test_a_combination_that_no_values_may_give_is_no_fault(text):
    assert said(text) == []


def test_helm_cannot_make_a_number_of_what_is_in_quotes():
    for written in ('"{{ .Values.n }}"', "{{ .Values.n | quote }}"):
        assert said(job(("replicas: 2", f"replicas: {written}"))) == [
            ("error", "wrong-type", written)
        ]


@pytest.mark.parametrize(
    ("tail", "place", "words"),
    [
        ("{{ if .Values.a }}\n", "{{ if", "never ended"),
        ("{{ end }}\n", "{{ end", "ends no block"),
        ("{{ if .a }}\n{{ else }}\n{{  else }}\n{{ end }}\n", "{{  else", "belongs to no `if`"),
        ("x: {{ .Values.a }\ny: {{ .Values.b }}\n", "{{ .Values.a", "not closed"),
        ('x: {{ .Values.a | default "b }}\n', "{{ .Values.a", "not closed"),
        ("x: {{ add (.Values.a 1 }}\n", "{{ add", "parentheses"),
        ("{% for a in b %}\n", "{% for", "never ended"),
        ("{% if a %}\n{% endfor %}\n", "{% endfor", "Jinja refuses"),
        ("x: {a}\ny: b}\n", "}", "Python cannot format"),
    ],
)
def test_a_broken_template_is_told_where_and_why(tail, place, words):
    ((severity, rule, text),) = said(JOB + tail)
    assert (severity, rule) == ("error", "invalid-template")
    assert text.startswith(place)
    assert words in lint(JOB + tail)["findings"][0]["message"]


def test_broken_yaml_is_an_error_unless_a_hole_may_mend_it():
    named = ("name: train", "name: {{ .Values.name }}")
    assert [rule for _, rule, _ in said(job(named, ("  replicas", " replicas")))] == [
        "invalid-yaml"
    ]
    report = lint(job(("name: train", 'name: "a"{{ .Values.rest }}')))
    assert (report["findings"], [each["line"] for each in report["skipped"]]) == ([], [4])


@pytest.mark.parametrize(
    "lines",
    [
        when("not .Values.a", f"{STRAY[:-1]}  # mpikit: ignore[unknown-field]\n"),
        f"            {{{{- /* mpikit: ignore[unknown-field] */}}}}\n{STRAY}",
        f"{{% set a = 1 %}}\n{{# mpikit: ignore[unknown-field] #}}\n{STRAY}",
    ],
)
def test_an_ignore_comment_speaks_for_its_line(lines):
    assert said(job(tail=f"{lines}            other: 1\n")) == [
        ("error", "unknown-field", "other: 1")
    ]


def test_the_summary_says_how_much_was_unknown():
    text = job(
        ("replicas: 2", "replicas: {{ .Values.n }}"), ("worker:1", "worker:{{ .Values.tag }}")
    )
    assert (
        "In templates, 2 of 15 values could not be known." in mpikit("lint", "-", stdin=text).stdout
    )


@pytest.mark.parametrize("command", [["resolve"], ["render"], ["convert", "--to", "v1"]])
def test_a_template_has_no_final_answer(tmp_path, command):
    file = tmp_path / "job.yaml"
    file.write_text(job(("name: train", "name: {{ .Release.Name }}")))
    outcome = mpikit(*command, file)
    assert "a Helm template has no final values" in outcome.stderr
    assert "kind:" not in outcome.stdout
    with pytest.raises(api.MpikitError, match="a Helm template has no final values"):
        api.load(file)


def test_braces_in_a_command_make_no_template(tmp_path):
    file = tmp_path / "job.yaml"
    tail = "            resources:\n              limits:\n"
    file.write_text(job(("./train", "awk, '{print}'"), tail=tail))
    assert len(api.load(file)) == 1


def test_many_branches_take_few_readings(tmp_path):
    def port(n):
        return when(f".Values.p{n}", f"            - containerPort: {70000 + n}\n")

    file = tmp_path / "job.yaml"
    file.write_text(job(tail="            ports:\n" + "".join(map(port, range(80)))))
    (source,) = read_file(file).sources
    assert len(source.variants.template.covering) == 1
    assert source.variants.read.cache_info().currsize <= 1 + MAX_PROBES
    assert len({each.line for each in api.lint(file) if each.severity == "error"}) == 80


def test_conditions_past_the_limit_are_refused():
    chain = "".join(f"{{{{ else if .a{n} }}}}" for n in range(MAX_CONDITIONS))
    assert [rule for _, rule, _ in said(f"{{{{ if .a }}}}{chain}{{{{ end }}}}\n{JOB}")] == [
        "input-too-large"
    ]


@needs_shared
def test_every_public_template_is_checked_and_each_error_is_true():
    files = [each["location"] for each in corpus_index() if each["form"] in ("helm", "jinja")]
    report = mpikit("lint", "--format", "json", *files).json
    assert (report["summary"]["jobs"], report["skipped"]) == (len(files), [])
    errors = {
        (each["file"].removeprefix(f"{SHARED}/corpus/").partition("/")[0], each["rule"])
        for each in report["findings"]
        if each["severity"] == "error"
    }
    assert errors == {
        ("kubeflow__arena", "unknown-field"),  # Fields of a forked operator.
        ("aws-samples__awsome-distributed-training", "invalid-mount"),  # Its volume was renamed.
    }
