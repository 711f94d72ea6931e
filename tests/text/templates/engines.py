"""Real Helm and real Jinja2, as the judges of what a template prints."""

import json
import shutil
import subprocess

import jinja2
import pytest

from mpikit.text import TextFile, read_documents
from tests.support.texts import write

needs_helm = pytest.mark.skipif(not shutil.which("helm"), reason="helm is not on PATH")

_PRINT_EACH = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: printed}
texts:
{{- range .Values.cases }}
- {{ tpl .text (dict "Values" .values "Template" $.Template) | toJson }}
{{- end }}
"""


def objects(text):
    documents, findings = read_documents(TextFile("printed.yaml", text))
    assert not findings, (findings, text)
    return [document.data for document in documents]


def helm_template(chart, values, folder):
    (folder / "given.json").write_text(json.dumps(values))
    command = ["helm", "template", "train", str(chart), "-f", str(folder / "given.json")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert not done.returncode, done.stderr
    return done.stdout


def print_with_helm(cases, folder):
    """Print each (text, values) pair, all in one run of Helm."""
    chart = "apiVersion: v2\nname: printer\nversion: 1.0.0\n"
    write(folder, {"printer/Chart.yaml": chart, "printer/templates/all.yaml": _PRINT_EACH})
    given = {"cases": [{"text": text, "values": values} for text, values in cases]}
    return objects(helm_template(folder / "printer", given, folder))[0]["texts"]


def print_with_jinja(cases, _folder):
    """Print each pair, by turns with Jinja's own settings and with Ansible's."""
    engines = [jinja2.Environment(trim_blocks=trims) for trims in (False, True)]
    for engine in engines:
        engine.filters["to_yaml"] = _as_yaml
    compiled = {(text, n): engines[n].from_string(text) for text in dict(cases) for n in (0, 1)}
    return [compiled[text, n % 2].render(values) for n, (text, values) in enumerate(cases)]


def _as_yaml(value):
    if isinstance(value, list):
        return "\n".join(f"- {json.dumps(item)}" for item in value)
    return "\n".join(f"{key}: {json.dumps(item)}" for key, item in value.items())


ENGINES = [
    pytest.param("helm", print_with_helm, marks=needs_helm, id="helm"),
    pytest.param("jinja", print_with_jinja, id="jinja"),
]
