import re

import pytest

from tests.support.shared import ROOT

HELM_4 = "Install an old chart with Helm 4"


@pytest.fixture(params=["helm3", "helm4"])
def post_rendering(request, project):
    """The recipe's `helm template` command, ready to run."""
    if request.param == "helm3":
        project.needs("helm3", called="helm")
        [script] = project.follow("Install an old chart with Helm 3")
    else:
        project.needs("helm")
        install, script, _ = project.follow(HELM_4)
        (project.root / "mpikit").symlink_to(ROOT)
        project.output(install)
    assert project.output("helm version --short").startswith(f"v{request.param[-1]}.")
    return script.strip()


def test_lint_names_the_line_of_the_template(project):
    project.needs("helm")
    [script] = project.follow("Lint what Helm renders")
    assert "Checked 1 job" in project.output(script)

    line = project.edit("chart/templates/job.yaml", "gpus: {{", "gpus: {{")
    project.write("chart/production.yaml", "gpus: 12\n")
    done = project.run(script)
    assert done.returncode == 1
    assert f"chart/templates/job.yaml:{line}:9: error[units-not-divisible]" in done.stdout


def test_an_old_chart_comes_out_converted(project, post_rendering):
    rendered = project.objects(f"{post_rendering} --set gpus=24")
    job = rendered["MPIJob"]
    assert job["apiVersion"] == "kubeflow.org/v2beta1"
    assert job["metadata"]["name"] == "train"
    assert not job["metadata"].get("annotations")
    assert job["spec"]["mpiReplicaSpecs"]["Worker"]["replicas"] == 3
    assert rendered["ConfigMap"] == project.objects("helm template train chart")["ConfigMap"]


def test_the_policy_is_written_in(project, post_rendering):
    flags = "--post-renderer-args --resolve --post-renderer-args --policy=policy.yaml"
    job = project.objects(f"{post_rendering} {flags}")["MPIJob"]
    for role in job["spec"]["mpiReplicaSpecs"].values():
        assert role["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"] == "2"


def test_an_error_stops_helm_and_names_the_template(project, post_rendering):
    screen = project.typed_into(["sh", "-i"], f"{post_rendering} --set gpus=12; echo status $?\n")
    assert "status 1" in screen
    assert re.search(r"chart/templates/job.yaml \(rendered\):\d+:9: error\[units-not", screen)


def test_an_error_stops_helm_without_a_terminal_too(project, post_rendering):
    done = project.run(f"{post_rendering} --set gpus=12")
    assert (done.returncode, done.stdout) == (1, "")


def test_a_chart_that_renders_nothing_passes(project, post_rendering):
    for template in ("job", "settings"):
        project.write(f"chart/templates/{template}.yaml", "{{ if false }}{{ end }}\n")
    assert project.objects(post_rendering) == {}


def test_the_notes_can_be_read_beforehand(project):
    project.needs("helm")
    *_, script = project.follow(HELM_4)
    done = project.run(script)
    assert done.returncode == 0
    assert "review[" in done.stderr
    assert "sshd" in done.stderr
