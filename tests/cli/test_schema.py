import json
import subprocess
import sys

import pytest
from jsonschema import validators

from mpikit.model.shape import Shape
from tests.schemas.test_agreement import live_job
from tests.support.command import mpikit
from tests.support.shared import FIXTURES, ROOT
from tests.support.templates import template_with

EXPORT = ROOT / "schemas"


def files_in(folder):
    return {file.relative_to(folder): file.read_text() for file in folder.rglob("*.json")}


def check_jsonschema(schema, *files):
    command = [sys.executable, "-m", "check_jsonschema", "--schemafile", schema, *files]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_committed_export_is_current(tmp_path):
    assert mpikit("schema", "--export", tmp_path / "new").status == 0
    exported, committed = files_in(tmp_path / "new"), files_in(EXPORT)
    stale = [name for name in exported | committed if exported.get(name) != committed.get(name)]
    assert stale == [], "run `mpikit schema --export schemas`"


@pytest.mark.parametrize("name", [*Shape, "configuration", "policy"])
def test_a_printed_schema_is_valid_and_is_the_exported_one(name):
    outcome = mpikit("schema", name)
    validators.validator_for(outcome.json, default=None).check_schema(outcome.json)
    assert outcome.stdout == (EXPORT / f"{name}.json").read_text()


@pytest.mark.parametrize("shape", Shape)
def test_kubeconforms_catalogue_has_each_shape_under_its_api_version(shape):
    group, version = shape.api_version.split("/")
    schema = json.loads((EXPORT / group / f"mpijob_{version}.json").read_text())
    validator = validators.validator_for(schema)(schema)
    job = live_job(shape, template_with())
    assert validator.is_valid(job)
    assert not validator.is_valid({**job, "spec": {**job["spec"], "colour": "blue"}})


def test_the_proposal_excludes_replicas_beside_a_total():
    schema = mpikit("schema", "v1alpha2").json
    validator, job = (
        validators.validator_for(schema)(schema),
        live_job(Shape.V1ALPHA2, template_with()),
    )
    assert not validator.is_valid({**job, "spec": {**job["spec"], "replicas": 2}})
    assert validator.is_valid({**job, "spec": {**job["spec"], "replicas": None}})


def test_check_jsonschema_can_use_the_export():
    folder = FIXTURES / "rules" / "unknown-field"
    result = check_jsonschema(EXPORT / "v2beta1.json", folder / "good.yaml", folder / "bad.yaml")
    assert result.returncode == 1
    assert "'imagePullPolicy' was unexpected" in result.stdout
    assert "good.yaml" not in result.stdout


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "taken").write_text("")
    outcome = mpikit("schema", "--export", "taken", cwd=tmp_path)
    assert outcome.status == 2
    assert "cannot write taken" in outcome.stderr


def test_an_unset_variable_does_not_export_into_the_working_folder(tmp_path):
    assert mpikit("schema", "--export", "", cwd=tmp_path).status == 2
    assert list(tmp_path.iterdir()) == []
