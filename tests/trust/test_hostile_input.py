"""Hostile input gets a clear answer within the cap, and a job within the limits is still read."""

import json

import pytest

from mpikit.model.fields import with_value
from mpikit.sources import read_sources
from mpikit.text import TextFile, limits
from tests.support.command import mpikit
from tests.support.jobs import job
from tests.support.texts import CLEAN, write
from tests.trust.capped import COMMANDS, run_capped
from tests.trust.hostile_inputs import LARGE, MAIN, QUICK, link_loop

REFUSED = {
    "alias bomb": "aliases expand too far",
    "deep flow nesting": "more than 100 levels",
    "deep block nesting": "more than 100 levels",
    "deep JSON nesting": "more than 100 levels",
    "1 GB file": "larger than 64 MiB",
    "huge quantity": "exponent exceeds 1000",
    "huge number": "more than 1,000 digits",
    "symlink loop": "a link that leads to no file",
    "FIFO": "nothing was written to this pipe",
    "binary file": "the file is binary",
    "50,000 containers": "the job has more than 20,000 values",
}
ANSWERED = [
    ("two billion workers", "lint", 0, "no problems"),
    ("two billion workers", "convert", 0, "replicas: 2000000000"),
    ("two billion workers", "migrate", 0, "train"),
    ("two billion workers", "resolve", 0, "2,000,000,000 workers"),
    ("two billion workers", "render", 1, "does not fit in a ConfigMap"),
    ("megabyte command", "lint", 0, "longer than the 128 KiB"),
    ("megabyte command", "migrate", 0, "train"),
    ("megabyte command", "render", 0, "kind: Job"),
    ("CEL loops", "resolve", 1, "Iteration budget exceeded"),
    ("CEL doubling", "lint", 1, "it ran out of memory"),
    ("largest job: placeholders", "lint", 1, "invalid-container"),
]


@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "fix"])
@pytest.mark.parametrize("name", REFUSED)
def test_every_command_refuses_and_says_why(name, command):
    run = run_capped(command, (QUICK | LARGE)[name])
    assert run.survived
    assert run.status != 0
    assert "job.yaml" in run.output
    assert REFUSED[name] in run.output


@pytest.mark.parametrize(("name", "command", "status", "said"), ANSWERED)
def test_an_extreme_job_gets_an_answer(name, command, status, said):
    run = run_capped(command, (QUICK | LARGE)[name])
    assert (run.survived, run.status) == (True, status)
    assert said in run.output


@pytest.mark.parametrize("fill", [link_loop, QUICK["FIFO"]], ids=["symlink loop", "FIFO"])
def test_a_search_passes_over_what_is_no_file(fill):
    run = run_capped("migrate", fill, path=".")
    assert run.survived
    assert "remove or exclude it" in run.output


@pytest.mark.parametrize("name", ["FIFO", "1 GB file", "alias bomb", "deep JSON nesting"])
@pytest.mark.parametrize("setting", ["policy: %s", "baseline: %s", "schemas: [%s]"])
def test_a_file_that_the_configuration_names_is_no_way_in(setting, name):
    def fill(folder):
        QUICK[name](folder)
        write(folder, {"fine.yaml": CLEAN, ".mpikit.yaml": setting % "job.yaml"})

    run = run_capped("lint", fill, path="fine.yaml")
    assert (run.survived, run.status) == (True, 2)
    assert "job.yaml" in run.output


def test_aliases_count_towards_the_size_of_a_job():
    row = "[" + "1," * 400 + "]"
    text = CLEAN + f"a: &a {row}\nb: [{'*a,' * 60}]\n"
    file = read_sources(TextFile("job.yaml", text))
    assert (file.sources, [each.rule for each in file.findings]) == ([], ["input-too-large"])


def test_too_large_a_job_does_not_hide_the_next_one():
    large = with_value(job(), (*MAIN, "args"), ["x"] * limits.MAX_JOB_VALUES)
    outcome = mpikit("lint", "-", stdin=json.dumps(large) + json.dumps(job()))
    assert "input-too-large" in outcome.stdout
    assert "Checked 1 job" in outcome.stdout


@pytest.mark.parametrize("anchor", ["", " &read-by-libyaml"])
def test_only_a_list_of_objects_may_have_very_many_values(anchor, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNLISTED_VALUES", 10)
    for key, rules in (("items", []), ("rows", ["input-too-large"])):
        file = read_sources(TextFile("a.yaml", f"{key}:{anchor}\n" + "- 1\n" * 10))
        assert [finding.rule for finding in file.findings] == rules


def test_past_200_mistakes_a_stray_field_is_reported_without_a_guess():
    stray = {f"field{number}": 1 for number in range(200)} | {"imagee": "x"}
    text = json.dumps(with_value(job(), MAIN, {"name": "main", "image": "a:1", **stray}))
    output = mpikit("lint", "-", stdin=text).stdout
    assert output.count("[unknown-field]") == 201
    assert output.count("remove or rename it") == 1
