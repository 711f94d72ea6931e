import cProfile
import json
import pickle
import pstats
import subprocess
import sys

import jsonschema
import pytest
import yaml

from mpikit.model.errors import MpikitError
from mpikit.policies import load_policy, parse_policy
from tests.resolver.jobs import errors, manifest, resolved
from tests.support.command import mpikit
from tests.support.shared import ROOT

READY_MADE = sorted((ROOT / "policies").glob("*.yaml"))
SCHEMA = ROOT / "schemas" / "policy.json"

V1 = "version: 1\n"
BY_LABEL = "scopes:\n- match: {labels: {size: large}}\n  "
MISTAKES = {
    "empty": "# nothing yet\n",
    "not a mapping": "- version: 1\n",
    "no version": "max: {cpu: 1}\n",
    "quoted version": "version: '1'\n",
    "later version": "version: 2\n",
    "misspelt version": "verison: 1\n",
    "a kubernetes object": "apiVersion: v1\nkind: LimitRange\n",
    "broken yaml": V1 + "max: {cpu: 1\n",
    "duplicate key": V1 + "max: {cpu: 1}\nmax: {cpu: 2}\n",
    "two documents": V1 + "---\n" + V1,
    "misspelt keys": V1 + "defualts: {}\nscopes:\n- match: {namespace: [a]}\n",
    "unknown key": V1 + "defaults: {cpu: 1}\n",
    "no value": V1 + "max:\n",
    "quantities": V1 + "max:\n  memory: 8GB\n  cpu: -1\n  ephemeral-storage: [1]\n",
    "resource names": V1 + "max: {gpu: 8}\njobMax: {replicas: 2}\nrequired: {limits: [memroy]}\n",
    "words": V1 + "onExceed: clip\nmissingLimit: {cpu: none}\n",
    "types": V1 + "scopes:\n- match: {namespaces: dev, labels: {tier: 1}, roles: [worker]}\n",
    "units per node": V1 + "processing: {unitsPerNode: 0}\n",
    "fractions": V1 + "max: {nvidia.com/gpu: 0.5}\njobMax: {workers: 1.5}\nmaxRatio: {cpu: 0.5}\n",
    "default above the max": V1 + "defaults: {requests: {cpu: 4}}\nmax: {cpu: 2}\n",
    "default above an inherited max": V1
    + "max: {cpu: 2}\n"
    + BY_LABEL
    + "defaults: {limits: {cpu: 4}}\n",
    "default request above its limit": V1 + "defaults: {requests: {cpu: 4}, limits: {cpu: 2}}\n",
    "min above the max": V1 + "min: {cpu: 4}\nmax: {cpu: 2}\n",
    "label loosens a max": V1 + "max: {cpu: 2}\n" + BY_LABEL + "max: {cpu: 4}\n",
    "label loosens a min": V1 + "min: {cpu: 2}\n" + BY_LABEL + "min: {cpu: 1}\n",
    "label loosens a total": V1 + "jobMax: {cpu: 2}\n" + BY_LABEL + "jobMax: {limits.cpu: 4}\n",
    "name loosens a namespace": V1
    + "max: {cpu: 8}\nscopes:\n- {name: dev, match: {namespaces: [dev]}, max: {cpu: 2}}\n"
    + "- {match: {names: [big-*], roles: [Worker]}, max: {cpu: 4}}\n",
    "job max for the launcher": V1 + "scopes:\n- {match: {roles: [Launcher]}, jobMax: {pods: 1}}\n",
    "scopes": V1 + "scopes:\n- {name: a, match: {}}\n- {name: a, match: {names: [a]}}\n",
    "rules": V1
    + "rules:\n- {name: syntax, require: 'job.workers >'}\n- {name: type, require: 1 + 1}\n"
    + "- {name: variable, require: jbo.workers > 1}\n- {name: field, require: has(job.lables.a)}\n",
    "what rules read": V1
    + "rules:\n- {name: role, require: has(job.roles.worker)}\n"
    + "- {name: run, require: has(job.runPolicy.deadline)}\n"
    + "- {name: amount, require: job.total.limits.memory < quantity('8GB')}\n",
    "rule too long": V1 + f"rules:\n- {{name: long, require: {'true && ' * 600}true}}\n",
}


def test_each_mistake_is_told_with_its_line_and_the_way_out(snapshot):
    messages = {}
    for name, text in MISTAKES.items():
        with pytest.raises(MpikitError, match=r"^policy\.yaml:\d+") as caught:
            parse_policy("policy.yaml", text.encode())
        messages[name] = str(caught.value).split("\n")
    assert messages == snapshot


def test_a_label_scope_may_tighten_what_a_role_scope_loosened():
    text = (
        "max: {cpu: 2}\nscopes:\n- {match: {roles: [Worker]}, max: {cpu: 64}}\n"
        "- {match: {roles: [Worker], labels: {size: small}}, max: {cpu: 8}}\n"
    )
    selection = parse_policy("p", (V1 + text).encode()).select({"labels": {"size": "small"}}, None)
    assert str(selection.terms["Worker"].get("max", "cpu").value) == "8"


@pytest.mark.parametrize("command", ["resolve", "lint"])
@pytest.mark.parametrize("content", [None, "version: 1\nmax: {memory: 8GB}\n"])
def test_a_policy_that_cannot_be_read_is_never_ignored(command, content, tmp_path):
    if content:
        (tmp_path / "policy.yaml").write_text(content)
    outcome = mpikit(
        command, "--policy", "policy.yaml", "-", stdin=json.dumps(manifest()), cwd=tmp_path
    )
    assert (outcome.status, outcome.stdout) == (2, "")
    assert "policy.yaml:" in outcome.stderr


def test_check_reports_every_file(tmp_path):
    (tmp_path / "bad.yaml").write_text("version: 2\n")
    (tmp_path / "good.yaml").write_text(V1)
    outcome = mpikit("policy", "check", "bad.yaml", "good.yaml", cwd=tmp_path)
    assert outcome.status == 1
    assert [line.partition(":")[0] for line in outcome.stderr.splitlines()] == [
        "bad.yaml",
        "good.yaml",
    ]


def test_check_cannot_run_on_a_missing_file(tmp_path):
    assert mpikit("policy", "check", "missing.yaml", cwd=tmp_path).status == 2


def test_the_published_schema_is_current():
    assert SCHEMA.read_text() == mpikit("schema", "policy").stdout, (
        "mpikit schema policy > schemas/policy.json"
    )


@pytest.mark.parametrize("path", READY_MADE, ids=lambda path: path.name)
def test_a_ready_made_policy_fits_the_schema_and_admits_a_plain_job(path):
    jsonschema.validate(yaml.safe_load(path.read_text()), json.loads(SCHEMA.read_text()))
    job = manifest(namespace="research-vision", labels={"team": "vision"})
    travelled = pickle.loads(pickle.dumps(load_policy(path)))
    assert errors(resolved(job, travelled)) == []


@pytest.mark.parametrize("name", ["later version", "misspelt keys", "quantities", "words", "types"])
def test_the_schema_shows_these_mistakes_in_an_editor(name):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(MISTAKES[name]), json.loads(SCHEMA.read_text()))


@pytest.mark.parametrize(("name", "status"), [("minimal", 0), ("multi-team", 1)])
def test_only_a_policy_with_rules_needs_the_cel_extra(name, status):
    script = (
        "import sys; sys.modules['cel_expr_python'] = None\n"
        "from mpikit.cli.main import main; sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", script, "policy", "check", ROOT / "policies" / f"{name}.yaml"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == status
    assert ("pip install 'mpikit[cel] @ git+URL'" in result.stderr) == bool(status)


def test_a_default_may_use_the_room_that_another_scope_of_its_namespace_makes():
    text = V1 + (
        "max: {cpu: 2}\nscopes:\n- {match: {namespaces: [big-*]}, max: {cpu: 64}}\n"
        "- {match: {namespaces: [NAME]}, defaults: {requests: {cpu: 8}}}\n"
    )
    assert parse_policy("p", text.replace("NAME", "big-vision").encode())
    with pytest.raises(MpikitError, match="8 is above 2"):
        parse_policy("p", text.replace("NAME", "small").encode())


@pytest.mark.parametrize("pattern", ["team-{}", "team-{}-*"])
def test_loading_is_not_quadratic_in_the_scopes(pattern):
    def calls(teams):
        scopes = []
        for team in range(teams):
            match = {"namespaces": [pattern.format(f"{team:04}")]}
            scopes += [{"match": match, "defaults": {"requests": {"cpu": 8}}}]
            scopes += [{"match": match, "name": f"t{team}", "max": {"cpu": 64}}]
        scopes += [{"match": {"labels": {"size": "small"}}, "max": {"cpu": 1}}] * teams
        text = json.dumps({"version": 1, "max": {"cpu": 2}, "scopes": scopes}, indent=1)
        with cProfile.Profile() as profile:
            parse_policy("p", text.encode())
        return pstats.Stats(profile).total_calls

    calls(1)
    assert calls(160) < 6 * calls(40)
