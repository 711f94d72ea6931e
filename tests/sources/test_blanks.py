"""Markers that sed fills in, and values for variables."""

import os
import shutil
import subprocess

import pytest

from mpikit import load
from mpikit.sources import read_file
from tests.support.command import mpikit
from tests.support.manifests import write_files
from tests.support.texts import CLEAN

JOB = """\
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: {name}
  labels: {{team: {team}}}
spec:
  slotsPerWorker: 2
  mpiReplicaSpecs:
    Launcher:
      template:
        spec:
          containers:
          - {{name: main, image: "a:1", command: [mpirun, -np, "{ranks}", ./solve]}}
    Worker:
      replicas: {workers}
      template:
        spec:
          containers:
          - {{name: main, image: "a:1"}}
"""


def job(**values):
    return JOB.format(**{"name": "solve", "team": "a", "ranks": 4, "workers": 2} | values)


@pytest.fixture
def lint(tmp_path):
    def run(text, *flags, name="job.yaml", **others):
        write_files(tmp_path, {name: text, **others})
        report = mpikit("lint", "--format=json", *flags, cwd=tmp_path).json
        assert report["skipped"] == []
        return [(each["rule"], each["line"]) for each in report["findings"]], report[
            "partlyChecked"
        ]

    return run


@pytest.mark.parametrize("field", ["name", "workers", "ranks"])
@pytest.mark.parametrize(
    "marker", ["JOB_PLACEHOLDER", "__N__", "<your value>", "@N_2@", "@@N@@", "%NAME%"]
)
def test_a_marker_is_unknown_and_hides_no_other_fault(lint, field, marker):
    text = job(**{field: marker}).replace("slotsPerWorker", "slotPerWorker")
    assert lint(text)[0] == [("unknown-field", 7)]


@pytest.mark.parametrize("field", ["name", "workers"])
@pytest.mark.parametrize(
    "marker",
    ["__n__", "a_placeholder", "<<N>>", "<n, e.g. 2>", "<%= n %>", "%(n)d", "a-%s", "$((N - 1))"],
)
def test_more_spellings_are_markers_in_a_value_of_one_word(lint, field, marker):
    text = job(**{field: marker}).replace("slotsPerWorker", "slotPerWorker")
    assert lint(text)[0] == [("unknown-field", 7)]


def test_those_spellings_are_text_in_a_command(tmp_path):
    text = job().replace("./solve", '"date +%s", __main__')
    write_files(tmp_path, {"job.yaml": text.replace("name: solve", "name: __NAME__")})
    (source,) = read_file(tmp_path / "job.yaml").sources
    launcher = source.manifest["spec"]["mpiReplicaSpecs"]["Launcher"]["template"]
    assert launcher["spec"]["containers"][0]["command"][-2:] == ["date +%s", "__main__"]


def test_an_error_on_what_may_be_a_marker_says_how_to_declare_it():
    assert "`markers:`" in mpikit("lint", "-", stdin=job(workers="NUM_NODES")).stdout
    assert "`markers:`" not in mpikit("lint", "-", stdin=job(workers="many")).stdout


def test_a_marker_that_is_valid_where_it_stands_is_text(lint):
    assert lint(job(team="PLACEHOLDER", ranks=5)) == ([("ranks-exceed-slots", 13)], [])
    assert lint(job(team="__TEAM__"))[1]
    assert lint(job(name="two <words>"))[0] == [("invalid-job-name", 4)]


def test_a_variable_whose_name_looks_like_a_marker_is_left_alone(lint, tmp_path):
    assert lint(job(name="${JOB_PLACEHOLDER}", workers="<n>"))[0] == []
    (manifest,) = load(tmp_path / "job.yaml")
    assert manifest["metadata"]["name"] == "${JOB_PLACEHOLDER}"
    assert manifest["spec"]["mpiReplicaSpecs"]["Worker"]["replicas"] == "<n>"


def test_the_configuration_declares_more_markers(lint):
    text = job(name="MY_NAME", workers="NUM_NODES")
    assert len(lint(text)[0]) == 2
    assert len(lint(text, **{".mpikit.yaml": "markers: [NUM_NODES, MY]"})[0]) == 1
    assert lint(text, **{".mpikit.yaml": "markers: [NUM_NODES, MY_*]"})[0] == []


@pytest.mark.parametrize(
    ("name", "host", "line"), [("job.yaml", "{}", 13), ("run.sh", "cat <<A\n{}A\n", 14)]
)
def test_variables_bring_findings_on_the_templates_lines(lint, name, host, line):
    text = host.format(job(name="${NAME}", workers="$NODES", ranks="${RANKS:-4}"))
    assert lint(text, name=name)[0] == []
    env = "export NODES=2  # few\nMANY=5\nRANKS=${MANY}\nNAME='a'\n"
    found = lint(text, "--env-file=.env", name=name, **{".env": env})
    assert found == ([("ranks-exceed-slots", line)], [])
    assert lint(text, "--env-file=.env", "--var=NODES=3", name=name) == ([], [])
    assert lint(text, "--env-file=.env", "--var=MANY=4", name=name) == ([], [])


def test_a_value_of_several_lines_moves_no_finding(lint):
    text = job(ranks=5).replace("spec:\n", "${MORE}\nspec:\n", 1)
    assert lint(text, "--var=MORE=  annotations:\n    a: b")[0] == [("ranks-exceed-slots", 14)]


def test_what_a_shell_would_compute_stays_unknown(lint):
    assert lint(job(workers="$N"), "--env-file=e", e="N=1\nN=$(nproc --all)\n")[0] == []


@pytest.mark.parametrize(
    "block",
    [
        'if [ "$A" == "fi" ]; then\n  export N=1\nelse\n  echo no # fi\nfi',
        "if true; then N=1; fi",
        "case $A in\n  a) if true; then\n  B=1\n  fi\n  N=1;;\nesac",
    ],
)
def test_what_an_env_file_sets_under_a_condition_stays_unknown(lint, block):
    text = job(name="$NAME", workers="$N")
    found = lint(text, "--env-file=e", e=f"N=1\n{block}\nNAME=A\n")[0]
    assert found == [("invalid-job-name", 4)]


@pytest.mark.skipif(not shutil.which("envsubst"), reason="needs envsubst, from gettext")
def test_resolve_gives_what_it_gives_after_envsubst():
    text, values = job(name="a-$NAME", workers="${N}"), {"NAME": "b", "N": "3"}
    filled = subprocess.check_output("envsubst", input=text, text=True, env=os.environ | values)
    flags = [f"--var={name}={value}" for name, value in values.items()]
    ours = mpikit("resolve", "--format=json", *flags, "-", stdin=text)
    assert ours == mpikit("resolve", "--format=json", "-", stdin=filled)
    assert ours.json["jobs"][0]["name"] == "a-b"
    assert "replicas: 3" in mpikit("resolve", "--format=yaml", *flags, "-", stdin=text).stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["lint", "--var=N"], "--var: expected NAME=VALUE; found 'N'"),
        (["lint", "--env-file=bad.env"], "bad.env:3: expected NAME=VALUE; found 'if true; then'"),
        (["lint", "--env-file=absent"], "absent"),
        (["lint", "--fix", "--var=N=1"], "--fix would put the variables' values in the files"),
        (["resolve", "--write", "--var=N=1"], "--write would put"),
    ],
)
def test_a_mistake_in_giving_values_is_named(tmp_path, words, said):
    write_files(tmp_path, {"job.yaml": CLEAN, "bad.env": "A=1\n\nif true; then\n"})
    outcome = mpikit(*words, cwd=tmp_path)
    assert (outcome.status, said in outcome.stderr) == (2, True), outcome.stderr
