"""Folders of manifests to time tools on. No two files are alike, so that no cache flatters."""

import csv
import random
import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORPUS = ROOT.parent / "shared" / "corpus"

_FILES_A_FOLDER = 200


@cache
def samples() -> list[str]:
    """Return the corpus's finished manifests, of all versions; without it, the examples."""
    if not CORPUS.is_dir():
        return [path.read_text() for path in sorted((ROOT / "examples" / "jobs").glob("*.yaml"))]
    with (CORPUS / "INDEX.tsv").open(newline="") as index:
        entries = list(csv.DictReader(index, delimiter="\t"))
    finished = (entry["file"] for entry in entries if entry["form"] in ("plain", "multi-doc"))
    return [(CORPUS / file).read_text(encoding="utf-8") for file in finished]


@cache
def _samples_of(version: str) -> list[str]:
    return [text for text in samples() if not version or f"kubeflow.org/{version}" in text]


def job(number: int, version: str = "") -> str:
    """Return a sample with names, image tags and a comment of its own."""
    texts = _samples_of(version)
    text = texts[number % len(texts)]
    text = re.sub(r"(?m)^(  name: [a-z][a-z0-9-]{0,30})[a-z0-9-]*$", rf"\1-n{number}", text)
    text = re.sub(r"(?m)^([ -]*image: [\w./-]+:[\w.-]+)$", rf"\1-r{number}", text)
    return f"# Revision {number}\n{text}"


def other_kind(number: int) -> str:
    """Return what most of a GitOps repository holds: a Deployment, its Service or its settings."""
    generator = random.Random(number)
    name = f"service-{number}"
    header = f"metadata:\n  name: {name}\n  namespace: team-{number % 40}\n"
    settings = {f"OPTION_{generator.randrange(10**6)}": generator.random() for _ in range(12)}
    if number % 3 == 0:
        data = "".join(f'  {key}: "{value}"\n' for key, value in settings.items())
        return f"apiVersion: v1\nkind: ConfigMap\n{header}data:\n{data}"
    if number % 3 == 1:
        spec = f"  selector:\n    app: {name}\n  ports:\n  - port: {1024 + number % 9000}\n"
        return f"apiVersion: v1\nkind: Service\n{header}spec:\n{spec}"
    env = "".join(f'        - name: {k}\n          value: "{v}"\n' for k, v in settings.items())
    return f"""\
apiVersion: apps/v1
kind: Deployment
{header}spec:
  replicas: {generator.randrange(1, 9)}
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      containers:
      - name: main
        image: example.com/{name}:{generator.randrange(100)}
        resources:
          limits:
            memory: {generator.randrange(64, 4096)}Mi
        env:
{env}"""


def script(number: int) -> str:
    """Return a deployment script. One in ten speaks of MPIJobs, and holds none."""
    kind = "mpijob" if number % 10 == 0 else "deployment"
    wait = f'kubectl wait --for=condition=Ready "{kind}/service-{number}" -n "$NAMESPACE"\n'
    return f"#!/bin/bash\nset -eu\nkubectl apply -f - <<EOF\n{other_kind(number)}EOF\n{wait * 10}"


def page(number: int) -> str:
    """Return a runbook. One in ten speaks of Kubeflow, and holds no job."""
    subject = "Kubeflow's MPIJob operator" if number % 10 == 0 else f"service {number}"
    prose = f"Restart {subject} only once its queue is empty, and tell the team on call.\n" * 30
    return f"# Runbook {number}\n\n{prose}\n```yaml\n{other_kind(number)}```\n"


def write_folder(
    folder: Path, jobs: int, others: int = 0, hosts: int = 0, version: str = ""
) -> Path:
    """`hosts` is the number of scripts and pages. A `version` is that of all jobs."""
    # One file alone is a clean job of today's version, as most commits are.
    first = [(ROOT / "examples" / "jobs" / "pi.yaml").read_text()]
    texts = first if jobs == 1 else (job(number, version) for number in range(jobs))
    files = [(".yaml", text) for text in (*texts, *map(other_kind, range(others)))]
    files += [(".md", page(n // 2)) if n % 2 else (".sh", script(n // 2)) for n in range(hosts)]
    for number, (ending, text) in enumerate(files):
        file = folder / f"team-{number // _FILES_A_FOLDER}" / f"manifest-{number}{ending}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    return folder


def write_stream(file: Path, jobs: int) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n---\n".join(map(job, range(jobs))), encoding="utf-8")
    return file
