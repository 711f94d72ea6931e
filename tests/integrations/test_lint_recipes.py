"""The lint command as the recipes use it."""

import json

import pytest
from junitparser import JUnitXml
from sarif_pydantic import Sarif

from mpikit import __version__
from mpikit.reporting import FORMATS
from tests.support.command import mpikit

TYPO = ("jobs/train.yaml", "slotsPerWorker", "slotsPerWoker")


def test_one_run_writes_several_reports(project):
    line = project.edit(*TYPO)
    [script] = project.follow("Reports")
    done = project.run(script)
    assert done.returncode == 1
    assert done.stdout.startswith(f"jobs/train.yaml:{line}:3: error[unknown-field]")
    [result] = Sarif.model_validate_json(project.read("mpikit.sarif")).runs[0].results
    assert result.locations[0].physical_location.region.start_line == line
    assert JUnitXml.fromfile(str(project.root / "mpikit.xml")).failures == 1


@pytest.mark.parametrize("format", FORMATS)
def test_the_verdict_does_not_depend_on_the_format(project, format):
    project.write("a.py", f'JOB = """{project.read("jobs/train.yaml")}"""')
    runs = ["jobs", "base", "base --fail-on warning", "a.py", "a.py --fail-on-skipped", "absent"]
    outcomes = [mpikit("lint", "--format", format, *run.split(), cwd=project.root) for run in runs]
    assert [outcome.status for outcome in outcomes] == [0, 0, 1, 0, 1, 2]


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_names_stay_text_from_end_to_end(project, format):
    name = "a\x1b[31m\n::warning::<b>%0A"
    project.edit("jobs/train.yaml", "name: train", f"name: {json.dumps(name)}")
    (project.root / "jobs/train.yaml").rename(project.root / "jobs" / f"{name}.yaml")
    done = mpikit("lint", "--format", format, "jobs", cwd=project.root)
    assert done.status == 1
    assert "\x1b" not in done.stdout
    assert "\n::warning::" not in done.stdout


def test_an_organisations_schema_adds_to_the_checks(project):
    [script] = project.follow("Add your own schema")
    assert "no problems" in project.output(script)
    project.edit("jobs/train.yaml", "team: vision", "owner: vision")
    done = project.run(script)
    assert done.returncode == 1
    assert done.stdout.startswith("jobs/train.yaml:5:3: error[")


def test_a_job_inside_a_workflow_is_reported_at_its_own_line(project):
    [script] = project.follow("Jobs inside other objects")
    assert "(1 only in part)" in project.output(script)
    line = project.edit("workflow.yaml", "slotsPerWorker", "slotsPerWoker")
    assert project.run(script).stdout.startswith(f"workflow.yaml:{line}:13: error[unknown-field]")


def test_the_schema_of_the_configuration_catches_a_misspelt_key(project):
    [script] = project.follow("One configuration for all of them")
    project.output(script)
    schema = project.read(".mpikit.yaml").split("\n")[1].partition("$schema=")[2]
    check = f"check-jsonschema --schemafile {schema} .mpikit.yaml"
    assert project.output(f"mpikit lint jobs >&2; {check}").startswith("ok")
    project.edit(".mpikit.yaml", "exclude", "excluded")
    assert "'excluded' was unexpected" in project.run(check).stdout


@pytest.mark.parametrize(
    ("environment", "colored"),
    [
        ({}, False),
        ({"FORCE_COLOR": "1"}, True),
        ({"FORCE_COLOR": "1", "NO_COLOR": ""}, True),
        ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, False),
    ],
)
def test_colour(project, environment, colored):
    shown = project.output("mpikit lint base --output text=report.txt", **environment)
    assert ("\x1b[" in shown) == colored
    assert "\x1b[" not in project.read("report.txt")


def test_the_kubectl_plugin_is_the_same_program(project):
    project.needs("kubectl")
    assert project.output("kubectl mpikit --version") == f"mpikit {__version__}\n"
    project.edit(*TYPO)
    plugin, direct = project.run("kubectl mpikit lint jobs"), project.run("mpikit lint jobs")
    assert (plugin.returncode, plugin.stdout) == (1, direct.stdout)
