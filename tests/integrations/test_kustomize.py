import pytest
import yaml

FUNCTION = "Run as a kustomize function"
CONFIGURATION = "overlay/mpikit.yaml"
PATCH = """\
patches:
  - target: {kind: MPIJob}
    patch: |
      - {op: replace, path: /spec/gpus, value: 12}
"""


@pytest.fixture(autouse=True)
def kustomize(project):
    project.needs("kustomize")


def patch_overlay(project):
    project.write("overlay/kustomization.yaml", project.read("overlay/kustomization.yaml") + PATCH)


def test_lint_finds_a_fault_that_only_the_build_has(project):
    [script] = project.follow("Lint what kustomize builds")
    assert "Checked 1 job" in project.output(script)

    patch_overlay(project)
    done = project.run(script)
    assert done.returncode == 1
    assert "overlay/kustomization.yaml:7:48: error[units-not-divisible]" in done.stdout


def test_the_function_converts_and_resolves(project):
    untouched = project.objects("kustomize build overlay")
    [script] = project.follow(FUNCTION)
    built = project.objects(script)

    job = built["MPIJob"]
    assert job["apiVersion"] == "kubeflow.org/v2beta1"
    assert job["metadata"] == {"name": "prod-legacy"}
    worker = job["spec"]["mpiReplicaSpecs"]["Worker"]
    assert (worker["replicas"], job["spec"]["slotsPerWorker"]) == (2, 8)
    assert worker["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"] == "8Gi"
    assert built["ConfigMap"] == untouched["ConfigMap"]


def test_an_error_fails_the_build_and_is_shown(project):
    [script] = project.follow(FUNCTION)
    patch_overlay(project)
    done = project.run(script)
    assert (done.returncode, done.stdout) == (1, "")
    assert "error[units-not-divisible]" in done.stderr
    assert "job: prod-legacy" in done.stderr


def test_without_settings_the_function_changes_nothing(project):
    untouched = project.output("kustomize build overlay")
    [script] = project.follow(FUNCTION)
    project.write(CONFIGURATION, project.read(CONFIGURATION).partition("data:\n  to")[0])
    done = project.run(script)
    assert done.stdout == untouched, done.stderr
    assert "warning[unserved-version]" in done.stderr


def test_an_overlay_may_patch_what_the_function_converted(project):
    [script] = project.follow(FUNCTION)
    project.output(script)
    patch = {"op": "replace", "path": "/spec/mpiReplicaSpecs/Worker/replicas", "value": 3}
    patches = [{"target": {"version": "v2beta1"}, "patch": yaml.safe_dump([patch])}]
    top = {"resources": ["../overlay"], "patches": patches}
    project.write("top/kustomization.yaml", yaml.safe_dump(top))
    job = project.objects("kustomize build --enable-alpha-plugins --enable-exec top")["MPIJob"]
    assert job["spec"]["mpiReplicaSpecs"]["Worker"]["replicas"] == 3
