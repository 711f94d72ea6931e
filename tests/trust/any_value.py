"""Any JSON value at any field of a valid job gets an answer from every command and function.

`python -m tests.trust.any_value 1000` tries that many jobs of each shape.
"""

import argparse
import json
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from random import Random

import mpikit
from mpikit.model.fields import with_value
from mpikit.model.shape import Shape
from mpikit.reporting import FORMATS
from tests.support import command
from tests.support.damage import VALUES, paths_in
from tests.support.shared import ROOT
from tests.support.strategies import random_manifest
from tests.support.templates import random_template

POLICY = ROOT / "policies" / "multi-team.yaml"
POD_KEYS = ("template", "workerSpec")


def damaged_job(random, shape):
    """Depths are equally likely, or nearly every value would land deep inside a pod."""
    job = random_manifest(random, shape, richness=random.uniform(0.1, 0.6))
    templates = [at for at in paths_in(job) if at and at[-1] in POD_KEYS]
    if templates and random.random() < 0.4:
        job = with_value(job, random.choice(templates), random_template(random))
    paths = list(paths_in(job))[1:]
    depth = random.choice(sorted({len(path) for path in paths}))
    path = random.choice([path for path in paths if len(path) == depth])
    return with_value(job, path, random.choice(VALUES))


def check_commands(job, random, folder):
    to = ["--to", random.choice(list(Shape))]
    policy = random.choice([[], ["--policy", POLICY, "--namespace", "sandbox"]])
    units = random.choice([[], ["--units-per-node", "8"]])
    text = json.dumps(job, indent=1)
    for words in (
        ["lint", "--hints", "--format", random.choice(FORMATS), *policy],
        ["lint", "--fix", "--unsafe-fixes", *policy],
        ["convert", *to],
        ["migrate", *to, "--allow-loss", "--report", random.choice(["out.md", "out.json"])],
        ["resolve", "--explain", "--format", random.choice(["text", "json", "yaml"]), *policy],
        ["resolve", "--write", *policy],
        ["render", *policy, *random.choice([[], ["--gang-scheduling", "volcano"]])],
    ):
        (folder / "job.yaml").write_text(text)
        _expect_an_answer(command.mpikit(*words, *units, "job.yaml", cwd=folder))
    listed = {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": [job]}
    for name, stdin in (("post-render", text), ("krm", json.dumps(listed))):
        words = [name, *to, "--resolve", *policy, *units]
        _expect_an_answer(command.mpikit(*words, stdin=stdin, cwd=folder))


def _expect_an_answer(outcome):
    assert outcome.status in (0, 1), outcome.stderr
    assert outcome.stdout or outcome.stderr or outcome.status == 0


def check_functions(job, random):
    text = json.dumps(job)
    policy = random.choice([None, mpikit.load_policy(POLICY)])
    units = {"units_per_node": random.choice([None, 8])}
    assert all(finding.message for finding in mpikit.lint(job, policy=policy, **units))
    with suppress(mpikit.InvalidJobError):
        mpikit.convert(job, random.choice(list(Shape)), **units)
    for function in (mpikit.resolve, mpikit.render):
        with suppress(mpikit.InvalidJobError):
            function(job, policy=policy, **units)
    assert json.dumps(job) == text


def check(shape, seed, folder):
    random = Random(f"{shape} {seed}")
    job = damaged_job(random, shape)
    check_commands(job, random, folder)
    check_functions(job, random)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", type=int, help="of each shape")
    parser.add_argument("--seed", type=int, default=0, help="that of the first job")
    arguments, failures = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(arguments.seed, arguments.seed + arguments.jobs):
            for shape in Shape:
                try:
                    check(shape, seed, Path(folder))
                except Exception:
                    failures += 1
                    print(f"FAILED: {shape} {seed}\n{traceback.format_exc(-3)}", flush=True)
    print(f"{arguments.jobs * len(Shape)} jobs, {failures} failed")
    return failures > 0


if __name__ == "__main__":
    raise SystemExit(main())
