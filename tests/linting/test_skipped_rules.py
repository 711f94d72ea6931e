"""A rule that is `about` some keys is skipped for jobs without them, which must change nothing."""

from random import Random

import pytest

from mpikit.linting import engine
from mpikit.model.shape import Shape
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from mpikit.sources import find_files, read_file
from tests.support.shared import FIXTURES, SHARED, needs_shared
from tests.support.strategies import SETTINGS, random_manifest
from tests.support.templates import corners, job_with, random_template


def jobs_in(folder):
    return [job.manifest for file in find_files([folder]).files for job in read_file(file).sources]


def generated():
    random = Random(1)
    templates = corners() + [random_template(random) for _ in range(600)]
    jobs = [job_with(each, version=random.choice(["v1", "v2beta1"])) for each in templates]
    return jobs + [random_manifest(random, shape) for shape in Shape for _ in range(40)]


@pytest.mark.parametrize(
    "jobs",
    [
        pytest.param(lambda: jobs_in(FIXTURES), id="fixtures"),
        pytest.param(lambda: jobs_in(SHARED / "corpus"), id="corpus", marks=needs_shared),
        pytest.param(generated, id="generated"),
    ],
)
def test_running_every_rule_finds_no_more(jobs, monkeypatch):
    manifests, options = jobs(), Configuration(SETTINGS)
    skipping = [Analysis(manifest, options).findings for manifest in manifests]
    every_key = frozenset(key for rule in engine.all_rules() for key in rule.about)
    monkeypatch.setattr(engine, "keys_of", lambda job: every_key)
    assert any(skipping)
    for manifest, findings in zip(manifests, skipping, strict=True):
        assert Analysis(manifest, options).findings == findings
