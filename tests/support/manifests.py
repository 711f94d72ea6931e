"""Small manifests, and short ways to read them."""

import textwrap

from mpikit.sources import read_sources
from mpikit.text import TextFile, read_documents

JOB = """\
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: train
spec:
  slotsPerWorker: 2
  mpiReplicaSpecs:
    Worker:
      replicas: 4
"""
REPLICAS = ("spec", "mpiReplicaSpecs", "Worker", "replicas")


def read(text):
    return read_sources(TextFile("job.yaml", text))


def document(text):
    (only,), findings = read_documents(TextFile("job.yaml", text))
    assert findings == []
    return only


def indented(text, spaces):
    return textwrap.indent(text, " " * spaces)


def pointed_at(location):
    """Return the line's number, and the text that a report would underline on it."""
    line, column, end_line, end_column = location.span
    return line, location.source_line[column - 1 : end_column - 1 if end_line == line else None]


def rules_and_lines(findings):
    return [(finding.rule, finding.location.span.line) for finding in findings]


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
