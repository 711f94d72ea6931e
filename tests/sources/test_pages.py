"""Jobs in Markdown, and in files that no adapter reads."""

import json
import textwrap

import pytest

from mpikit.model.context import Part
from mpikit.sources import read_sources
from mpikit.text import TextFile
from tests.support.command import mpikit
from tests.support.manifests import JOB, REPLICAS, document, pointed_at, write_files
from tests.support.texts import CLEAN, TOO_MANY_RANKS

FENCE = f"```yaml\n{JOB}```\n"


def read(page):
    return read_sources(TextFile("README.md", page))


@pytest.mark.parametrize(
    "page",
    [
        f"# Title\n{FENCE}",
        f"~~~\n{JOB}~~~",
        f"```\n{JOB}",
        f"1. Apply:\n\n{textwrap.indent(FENCE, '   ')}",
        f"- Apply:\n{textwrap.indent(FENCE, chr(9))}",
        textwrap.indent(FENCE, "> "),
        f'=== "Tab"\n\n{textwrap.indent(FENCE, "    ")}',
        f"<details>\n{FENCE}</details>",
        f"```console\n$ cat job.yaml\n{JOB}```\n",
        f"```bash\nN=1\ncat <<EOF | kubectl apply -f -\n{JOB}EOF\n```\n",
        f"```console\n$ kubectl apply -f - <<EOF\n{JOB}EOF\n```\n",
        FENCE.replace("\n", "\r\n"),
    ],
)
def test_a_fenced_job_has_true_lines_and_columns(page):
    file = read(page)
    (job,) = file.sources
    line = page[: page.index("replicas: 4")].count("\n") + 1
    assert (job.manifest, file.skipped) == (document(JOB).data, [])
    assert pointed_at(job.locate(REPLICAS)) == (line, "4")
    assert (job.context.part, job.context.example) == (Part.WHOLE, True)


@pytest.mark.parametrize(
    "gap", ["...", "      ...", "      [...]", "      template: ...", "  …", "      # ..."]
)
def test_an_abridged_example_is_checked_for_what_it_states(tmp_path, gap):
    job = f"{JOB}{gap}\n  runPolicy: {{cleanPodPolicy: never}}\n"
    write_files(tmp_path, {"page.md": f"```yaml\n{job}```\n"})
    report = mpikit("lint", "--format=json", cwd=tmp_path).json
    assert [(each["line"], each["severity"]) for each in report["findings"]] == [(12, "warning")]
    assert "a fragment" in report["partlyChecked"][0]["reason"]


@pytest.mark.parametrize(
    ("name", "host", "severity"),
    [
        ("page.md", "```yaml\n{}```\n", "warning"),
        ("test.yaml", "kind: Test\nsteps:\n{indented}", "warning"),
        ("play.yaml", "- k8s:\n{indented}", "warning"),
        ("jobs.yaml", "kind: ConfigMap\ndata:\n  job: |\n{indented}", "error"),
        ("submit.sh", "cat <<A\n{}A\n", "error"),
        ("edited.sh", "cat <<A | sed s/8/4/\n{}A\n", "warning"),
        ("submit.sh.j2", "cat <<A\n{}A\n", "error"),
        ("job.in", "{}", "error"),
    ],
)
def test_only_a_job_that_is_meant_to_run_has_errors(tmp_path, name, host, severity):
    text = host.format(TOO_MANY_RANKS, indented=textwrap.indent(TOO_MANY_RANKS, "    "))
    write_files(tmp_path, {name: text})
    for path in (".", name):
        outcome = mpikit("lint", "--format=json", path, cwd=tmp_path)
        (finding,) = outcome.json["findings"]
        assert (finding["severity"], outcome.status) == (severity, severity == "error")


def test_an_ignore_comment_counts_inside_a_fence(tmp_path):
    typo = CLEAN.replace("spec:\n", "spec:\n  typo: 1  # mpikit: ignore[unknown-field]\n", 1)
    write_files(tmp_path, {"page.md": f"Text\n\n```yaml\n{typo}```\n"})
    assert "Checked 1 job in 1 file: no problems" in mpikit("lint", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("page.md", f"Text\n\n{textwrap.indent(JOB, '    ')}", 4),
        ("page.md", "```yaml\nspec:\n  mpiReplicaSpecs:\n    Worker: {}\n```\n", 2),
        ("page.rst", f".. code-block:: yaml\n\n{textwrap.indent(JOB, '   ')}", 4),
        ("submit.py", f'JOB = """\n{JOB}"""\n', 3),
        ("submit.py", f"import os\njob = {document(JOB).data}\n", 2),
        ("main.tf", f'resource "a" "b" {{\n  yaml_body = <<YAML\n{JOB}YAML\n}}\n', 4),
        ("run.ipynb", json.dumps({"cells": [{"source": JOB.splitlines(True)}]}, indent=1), 6),
        ("run.ipynb", json.dumps({"metadata": {}, "cells": [JOB.splitlines(True)]}), 1),
        ("main.tf", 'apiVersion = "kubeflow.org/v1"\nkind       = "MPIJob"\nspec       = {}', 2),
        ("job.jsonnet", "{ apiVersion: 'kubeflow.org/v1', kind: 'MPIJob', spec: a + b }", 1),
        ("submit.go", "job := v2beta1.MPIJob{\n\tSpec: v2beta1.MPIJobSpec{\n\t\tRunPolicy: a,", 2),
        ("job.yaml", JOB.replace("replicas: 4", "replicas: #@ data.values.workers"), 9),
        ("job.yaml.j2", f"{{% filter trim %}}\n{JOB}{{% endfilter %}}\n", 3),
        ("job.yaml", f"{{{{ tpl `\n{JOB}` . }}}}\n", 3),
        ("spec.yaml", '{{ define "a" }}\nmpiReplicaSpecs:\n  Worker: {}\n{{ end }}\n', 2),
    ],
)
def test_a_job_that_is_not_read_is_listed(tmp_path, name, text, line):
    write_files(tmp_path, {name: text})
    outcome = mpikit("lint", "--format=json", "--fail-on-skipped", cwd=tmp_path)
    assert [(each["file"], each["line"]) for each in outcome.json["skipped"]] == [(name, line)]
    assert outcome.status == 1


def test_a_script_with_a_binary_payload_is_listed(tmp_path):
    write_files(tmp_path, {"install.sh": f"cat <<A\n{JOB}A\nexit\n\0"})
    (skipped,) = mpikit("lint", "--format=json", cwd=tmp_path).json["skipped"]
    assert "the file is binary" in skipped["reason"]


def test_files_that_only_speak_of_jobs_pass_even_when_named(tmp_path):
    files = {
        "README.md": "Set `kind: MPIJob`.\n```\nkind: MPIJob\n  is: [what\n```\n",
        "wait.sh": "kubectl get mpijob -o jsonpath='{.spec.mpiReplicaSpecs.Worker}' # it's\n",
        "owner.py": 'OWNER = {"apiVersion": "kubeflow.org/v1", "kind": "MPIJob"}\n',
        "model.bin": b"\0" + JOB.encode() * 1000,
        "notes.txt": "kubeflow: [",
        "pod.yaml-template": "kind: Pod\n$MORE\na: [\n",
    }
    write_files(tmp_path, files)
    for paths in (["."], files):
        outcome = mpikit("lint", "--fail-on-skipped", *paths, cwd=tmp_path)
        assert outcome == (0, "No MPIJob found in 6 files.\n", "")
