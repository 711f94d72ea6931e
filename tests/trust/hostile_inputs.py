"""Inputs that are built to exhaust mpikit. Each function fills a folder, and `job.yaml` in it."""

import json
import os
from random import Random

import yaml

from mpikit.model.fields import with_value
from tests.support.jobs import MPIRUN, job, script
from tests.support.texts import CLEAN

WORKER = ("spec", "mpiReplicaSpecs", "Worker")
POD = (*WORKER, "template", "spec")
MAIN = (*POD, "containers", 0)


def text(content):
    return lambda folder: (folder / "job.yaml").write_text(content())


def job_with(path, value, policy=None):
    """The job is JSON, which is the quickest to read: the work falls on the later stages."""

    def fill(folder):
        (folder / "job.yaml").write_text(json.dumps(with_value(job(), path, value())))
        if policy:
            (folder / "policy.yaml").write_text(yaml.safe_dump({"version": 1, **policy}))
            (folder / ".mpikit.yaml").write_text("policy: policy.yaml\n")

    return fill


def alias_bomb():
    levels = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
    return CLEAN + "a0: &a0 x\n" + "".join(levels)


def gigabyte(folder):
    with open(folder / "job.yaml", "w") as file:
        file.write(CLEAN)
        file.truncate(2**30)


def link_loop(folder):
    (folder / "job.yaml").symlink_to("other.yaml")
    (folder / "other.yaml").symlink_to("job.yaml")
    (folder / "here").symlink_to(".")


def containers(count, **fields):
    return [{"name": f"c{n}", "image": "train:1", **fields} for n in range(count)]


def variables(count):
    return [{"name": f"V{n}", "value": f"$(V{n - 1})" if n else "x"} for n in range(count)]


def cel(expression):
    rule = {"name": "costly", "require": expression, "message": "no"}
    return job_with((*MAIN, "env"), lambda: variables(100), {"rules": [rule]})


def nested(template, depth, innermost):
    """Wrap `innermost` in `template`, whose %s is the hole and whose N is the level."""
    for level in reversed(range(depth)):
        innermost = template.replace("N-", str(level)).replace("N", str(level + 1)) % innermost
    return innermost


TEN = "[0,1,2,3,4,5,6,7,8,9]"
QUICK = {
    "alias bomb": text(alias_bomb),
    "deep flow nesting": text(lambda: CLEAN + "x: " + "[" * 100_000 + "]" * 100_000),
    "deep block nesting": text(lambda: CLEAN + "x:\n" + "- " * 100_000 + "x\n"),
    "deep JSON nesting": text(lambda: json.dumps(job())[:-1] + ', "x": ' + "[" * 100_000),
    "1 GB file": gigabyte,
    "huge quantity": job_with((*MAIN, "resources", "limits", "cpu"), lambda: "1e999999999"),
    "huge number": text(lambda: CLEAN + "x: " + "9" * 1_000_000),
    "two billion workers": job_with((*WORKER, "replicas"), lambda: 2_000_000_000),
    "megabyte command": text(lambda: json.dumps(job(script(f"{MPIRUN} ./p;" * 35_000)))),
    "symlink loop": link_loop,
    "FIFO": lambda folder: os.mkfifo(folder / "job.yaml"),
    "binary file": lambda folder: (folder / "job.yaml").write_bytes(Random(0).randbytes(10**6)),
    "CEL loops": cel(nested(f"{TEN}.all(xN, %s)", 9, "true")),
    "CEL doubling": cel("['ab'].all(x0, " + nested("[xN-+xN-].all(xN, %s)", 30, "true") + ")"),
    "CEL replacing": cel("'a'" + ".replace('a', 'aaaaaaaaaaaaaaaa')" * 9 + ".size() > 0"),
}
LARGE = {
    "2 million values, flow": text(lambda: CLEAN + "x:\n" + f"- [{'1,' * 990}1]\n" * 2000),
    "2 million values, block": text(lambda: CLEAN + "x:\n" + ("- k:\n" + "  - 1\n" * 990) * 2000),
    "2 million values, List": text(
        lambda: "# kubeflow\nkind: List\nitems:\n" + f"- [{'1,' * 990}1]\n" * 2000
    ),
    "2 million values, JSON": job_with(
        (*POD, "containers"), lambda: containers(2000, args=["x"] * 990)
    ),
    "50,000 containers": job_with((*POD, "containers"), lambda: containers(50_000)),
    "50,000 variables": job_with((*MAIN, "env"), lambda: variables(50_000)),
    "50,000 unknown fields": job_with(MAIN, lambda: {f"field{n}": 1 for n in range(50_000)}),
    "largest job: containers": job_with((*POD, "containers"), lambda: containers(6500)),
    "largest job: variables": job_with((*MAIN, "env"), lambda: variables(6500)),
    "largest job: unknown fields": job_with(MAIN, lambda: {f"field{n}": 1 for n in range(19_000)}),
    "largest job: mistakes": job_with(
        (*POD, "containers"), lambda: [{"x": 1}, {"name": "?"}] * 4900
    ),
    "largest job: placeholders": job_with(
        (*POD, "containers"), lambda: containers(4900, name="?", workingDir="${X}")
    ),
    "largest job: mounts": job_with(
        (*MAIN, "volumeMounts"), lambda: [{"name": f"v{n}", "mountPath": "/a"} for n in range(6500)]
    ),
    "largest job: claims": job_with(
        (*MAIN, "resources", "claims"), lambda: [{"name": f"c{n}"} for n in range(9900)]
    ),
    "largest job: fixes": job_with((*MAIN, "args"), lambda: list(range(19_000))),
    "100,000 small documents": text(lambda: CLEAN + "---\na: &a 1\n" * 99_000),
}
