"""No runner is at hand, so the scripts that GitHub and GitLab would run are run here."""

import json
import re
import shutil
import sys
import textwrap

import pytest
import yaml
from junitparser import JUnitXml
from sarif_pydantic import Sarif

from tests.integrations.recipes import recipe
from tests.support.shared import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
_, INSTALL, CACHE, LINT = ACTION["runs"]["steps"]
WORKFLOW = (ROOT / "examples/ci/github-workflow.yaml").read_text(encoding="utf-8")
GITLAB = (ROOT / "examples/ci/gitlab-ci.yaml").read_text(encoding="utf-8")
[STEPS] = recipe("GitHub Actions", "yaml")
TYPO = ("jobs/train.yaml", "slotsPerWorker", "slotsPerWoker")


def run_step(project, step, inputs, **environment):
    values = {f"inputs.{name}": each["default"] for name, each in ACTION["inputs"].items()}
    values |= {f"inputs.{name}": value for name, value in inputs.items()}
    values["steps.python.outputs.python-path"] = sys.executable
    for name, expression in step["env"].items():
        environment[name] = values[re.fullmatch(r"\$\{\{ (.*) \}\}", expression)[1]]
    return project.run(step["run"], RUNNER_TEMP=str(project.folder / "runner"), **environment)


@pytest.fixture
def lint_step(project):
    installed = project.folder / "runner/mpikit/bin/mpikit"
    installed.parent.mkdir(parents=True)
    installed.symlink_to(shutil.which("mpikit", path=project.environment["PATH"]))
    return lambda inputs: run_step(project, LINT, inputs)


def test_the_action_installs_itself_and_annotates(project):
    line = project.edit(*TYPO)
    installed = run_step(project, INSTALL, {}, GITHUB_ACTION_PATH=str(project.copy_of_mpikit()))
    assert installed.returncode == 0, installed.stderr

    done = run_step(project, LINT, yaml.safe_load(STEPS)[-1]["with"])
    assert done.returncode == 1
    assert done.stdout.startswith(f"::error file=jobs/train.yaml,line={line},endLine={line},col=3,")


def test_the_example_workflow_leaves_sarif_to_upload(project, lint_step):
    project.edit(*TYPO)
    _, lint, upload = yaml.safe_load(WORKFLOW)["jobs"]["lint"]["steps"]
    assert lint_step(lint["with"]).returncode == 1
    [run] = Sarif.model_validate_json(project.read(upload["with"]["sarif_file"])).runs
    assert [result.rule_id for result in run.results if result.level == "error"] == [
        "unknown-field"
    ]


def test_the_inputs_of_the_action_stay_text(project, lint_step):
    folder = "-my jobs; $(touch ran)"
    project.write(f"{folder}/job.yaml", project.read("jobs/train.yaml"))
    done = lint_step({"paths": f"{folder}\n\njobs\n", "args": "--output 'json=$(touch ran) *'"})
    assert done.returncode == 0, done.stderr
    assert json.loads(project.read("$(touch ran) *"))["summary"]["jobs"] == 2
    assert not (project.root / "ran").exists()


def test_the_action_keeps_the_folder_that_lint_writes_its_cache_to(project, lint_step):
    project.environment["MPIKIT_NO_CACHE"] = ""
    lint_step({})
    kept = CACHE["with"]["path"].replace("${{ runner.temp }}", "runner")
    assert any((project.folder / kept).glob("*.sqlite3"))


def test_an_open_quote_in_args_fails_the_step(lint_step):
    assert lint_step({"args": "--fail-on 'warning"}).returncode != 0


def test_actionlint_accepts_the_workflows_against_the_action(project):
    project.needs("actionlint")
    head = "on: push\njobs:\n  lint:\n    runs-on: ubuntu-latest\n    steps:\n"
    workflows = {"example": WORKFLOW, "recipe": head + textwrap.indent(STEPS, "      ")}
    for name, text in workflows.items():
        project.write(f".github/workflows/{name}.yaml", text.replace("OWNER/mpikit@main", "./"))
    shutil.copy(ROOT / "action.yml", project.root)
    project.commit()
    assert project.output("actionlint") == ""

    project.edit("action.yml", "  sarif-file:", "  renamed:")
    assert 'input "sarif-file" is not defined' in project.run("actionlint").stdout


def test_actionlint_accepts_the_expressions_of_the_cache_step(project):
    project.needs("actionlint")
    trigger = {"workflow_dispatch": {"inputs": {"cache": {"type": "string"}}}}
    workflow = {"on": trigger, "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": [CACHE]}}}
    project.write("workflow.yaml", yaml.safe_dump(workflow))
    assert project.output("actionlint workflow.yaml") == ""


def test_shellcheck_accepts_the_scripts_of_the_action(project):
    project.needs("shellcheck")
    project.write("steps.sh", INSTALL["run"] + LINT["run"])
    assert project.output("shellcheck --shell=bash --exclude=SC2153 steps.sh") == ""


@pytest.mark.parametrize(
    ("schema", "file"),
    [("github-actions", "action.yml"), ("gitlab-ci", "examples/ci/gitlab-ci.yaml")],
)
def test_the_vendors_schemas_accept_our_files(project, schema, file):
    script = f'check-jsonschema --builtin-schema vendor.{schema} "$FILE"'
    assert project.output(script, FILE=str(ROOT / file)).startswith("ok")


def test_the_gitlab_job_writes_the_reports_that_it_declares(project):
    assert yaml.safe_load(recipe("GitLab CI", "yaml")[0]) == yaml.safe_load(GITLAB)
    line = project.edit(*TYPO)
    job = yaml.safe_load(GITLAB)["mpikit"]
    assert project.run("\n".join(job["script"])).returncode == 1

    reports = job["artifacts"]["reports"]
    issues = json.loads(project.read(reports["codequality"]))
    assert [each["location"] for each in issues if each["severity"] == "major"] == [
        {"path": "jobs/train.yaml", "lines": {"begin": line, "end": line}}
    ]
    junit = JUnitXml.fromfile(str(project.root / reports["junit"]))
    assert (junit.tests, junit.failures, junit.skipped) == (3, 1, 0)


def test_the_gitlab_job_keeps_the_folder_that_lint_writes_its_cache_to(project):
    [addition] = recipe("Keep the cache in CI", "yaml")
    job = yaml.safe_load(GITLAB)["mpikit"] | yaml.safe_load(addition)["mpikit"]
    project.write("gitlab.yaml", yaml.safe_dump({"mpikit": job}))
    project.output("check-jsonschema --builtin-schema vendor.gitlab-ci gitlab.yaml")
    project.commit()
    project.output("\n".join(job["script"]), MPIKIT_NO_CACHE="", **job["variables"])
    [kept] = job["cache"]["paths"]
    assert any((project.root / kept).glob("*.sqlite3"))
