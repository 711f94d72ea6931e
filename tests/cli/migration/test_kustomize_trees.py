"""Trees that move as a whole. Real kustomize builds each before and after."""

import json
import shutil
import subprocess
from textwrap import indent

import pytest
import yaml

from tests.cli.migration.samples import CURRENT, V1
from tests.support.command import mpikit
from tests.support.texts import write

pytestmark = pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")

ALPHA = """\
apiVersion: kubeflow.org/v1alpha1
kind: MPIJob
metadata:
  name: tune
  labels: {tier: gpu}
spec:
  gpus: 16
  gpusPerNode: 8
  template:
    spec:
      containers:
      - name: main
        image: tune:1
        command: [mpirun, tune, --epochs, "1"]
        env:
        - {name: NCCL_DEBUG, value: WARN}
"""
MAIN = "/spec/template/spec/containers/0"
WORKERS = "/spec/mpiReplicaSpecs/Worker"
SETTINGS = (
    "configMapGenerator: [{name: settings, literals: [image=tune:9, policy=All, restart=Always]}]\n"
)


def merge_patch(version, spec):
    return (
        f"apiVersion: kubeflow.org/{version}\nkind: MPIJob\nmetadata:\n  name: tune\nspec:\n{spec}"
    )


def inline(text, target=None):
    entry = f"- target: {target}\n  " if target else "- "
    return f"patches:\n{entry}patch: |-\n{indent(text, '    ')}"


def operations(*steps, target="{kind: MPIJob}"):
    keys = ("op", "path", "value")
    steps = [dict(zip(keys, step, strict=False)) for step in steps]
    return inline(yaml.safe_dump(steps, sort_keys=False), target)


def replacement(key, *paths, select="{kind: MPIJob}"):
    return (
        f"{SETTINGS}replacements:\n- source: {{kind: ConfigMap, fieldPath: data.{key}}}\n"
        f"  targets:\n  - select: {select}\n    fieldPaths: {json.dumps(paths)}\n"
    )


def tree(folder, job, overlay, **others):
    files = {
        "base/kustomization.yaml": "resources: [job.yaml]\n",
        "base/job.yaml": job,
        "prod/kustomization.yaml": f"resources: [../base]\n{overlay}",
    }
    return write(
        folder, files | {f"prod/{name.replace('_', '.')}": text for name, text in others.items()}
    )


def build(folder):
    return subprocess.run(
        ["kustomize", "build", folder], capture_output=True, text=True, check=True
    ).stdout


def texts(folder):
    return {path: path.read_text() for path in folder.rglob("*") if path.is_file()}


def migrate(folder, *words):
    return mpikit("migrate", "--to=v2beta1", *(words or ["."]), cwd=folder)


def in_an_experiment(job):
    return f"apiVersion: a/v1\nkind: Trials\nmetadata: {{name: a}}\ntrial:\n{indent(job, '  ')}"


SIZE = merge_patch("v1alpha1", "  gpus: 32  # four nodes\n")
MOVING = {
    "no patch": (V1, "namePrefix: prod-\n", {}),
    "a total": (ALPHA, "patches: [path: size.yaml]\n", {"size_yaml": SIZE}),
    "an old list of patches": (ALPHA, "patchesStrategicMerge: [size.yaml]\n", {"size_yaml": SIZE}),
    "a template": (
        ALPHA,
        inline(merge_patch("v1alpha1", "  template:\n    spec:\n      nodeSelector: {pool: a}\n")),
        {},
    ),
    "a stray field": (V1, inline(merge_patch("v1", "  slotsPerWorker: 8\n  queue: a\n")), {}),
    "a deleted field": (V1, inline(merge_patch("v1", "  cleanPodPolicy: null\n")), {}),
    "a deleted job": (V1, inline(merge_patch("v1", "  {}\n$patch: delete\n")), {}),
    "a base without a size": (
        V1.replace("      replicas: 4\n", ""),
        operations(("add", f"{WORKERS}/replicas", 2)),
        {},
    ),
    "a base without an image": (
        ALPHA.replace("        image: tune:1\n", ""),
        operations(("add", f"{MAIN}/image", "tune:2")),
        {},
    ),
    "operations on a template": (
        ALPHA,
        operations(
            ("replace", "/spec/gpus", 64),
            ("replace", f"{MAIN}/command/3", "9"),
            ("add", f"{MAIN}/env/-", {"name": "SEED", "value": "1"}),
            ("add", f"{MAIN}/resources", {"limits": {"memory": "1Gi"}}),
            target="{version: v1alpha1, labelSelector: 'tier in (gpu, big)'}",
        ),
        {},
    ),
    "operations on policies": (
        V1,
        operations(
            ("test", "/spec/cleanPodPolicy", "Running"),
            ("replace", "/spec/cleanPodPolicy", "None"),
            ("add", "/spec/runPolicy", {"activeDeadlineSeconds": 60}),
            ("add", f"{WORKERS}/restartPolicy", "Always"),
        ),
        {},
    ),
    "operations in JSON": (
        ALPHA,
        "namePrefix: prod-\npatchesJson6902:\n- path: ops.json\n"
        "  target: {group: kubeflow.org, version: v1alpha1, kind: MPIJob, name: tune}\n",
        {"ops_json": json.dumps([{"op": "add", "path": f"{MAIN}/workingDir", "value": "/w"}])},
    ),
    "a component": (
        ALPHA,
        "components: [big]\n",
        {
            "big/kustomization_yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\n"
            "kind: Component\n" + inline(SIZE)
        },
    ),
    "a transformer": (
        ALPHA,
        "transformers: [t.yaml]\n",
        {
            "t_yaml": "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: t}\n"
            "target: {version: v1alpha1}\n"
            'patch: \'[{"op": "add", "path": "/spec/backoffLimit", "value": 1}]\'\n'
        },
    ),
    "a replacement": (
        ALPHA,
        replacement(
            "image", "spec.template.spec.containers.[name=main].image", select="{version: v1alpha1}"
        ),
        {},
    ),
    "a replacement of a moved field": (
        V1.replace("/v1", "/v1alpha2"),
        replacement("policy", "spec.cleanPodPolicy"),
        {},
    ),
    "a field spec": (
        ALPHA,
        "commonAnnotations: {team: a}\nconfigurations: [fields.yaml]\n",
        {
            "fields_yaml": "commonAnnotations:\n- kind: MPIJob\n"
            "  path: spec/template/metadata/annotations\n  create: true\n"
        },
    ),
    "a job in another object": (
        in_an_experiment(V1),
        operations(("replace", f"/trial{WORKERS}/replicas", 2), target="{kind: Trials}"),
        {},
    ),
    "a host name under a prefix": (
        V1.replace("[mpirun,", "[mpirun, -H, tune-worker-0,"),
        "namePrefix: prod-\n" + operations(("add", "/spec/slotsPerWorker", 1)),
        {},
    ),
}


@pytest.mark.parametrize(("job", "overlay", "others"), MOVING.values(), ids=MOVING)
def test_the_new_build_is_the_migration_of_the_old(tmp_path, assert_accepted, job, overlay, others):
    folder = tree(tmp_path / "tree", job, overlay, **others)
    built = write(tmp_path, {"built.yaml": build(folder / "prod")}) / "built.yaml"
    assert migrate(tmp_path, "built.yaml").status == 0
    result = migrate(folder)
    assert (result.status, "unproven" in result.stderr) == (0, False), result.stderr
    new, wanted = (list(yaml.safe_load_all(t)) for t in (build(folder / "prod"), built.read_text()))
    assert new == wanted
    before = texts(folder)
    assert migrate(folder, "--check", ".").status == 0
    assert migrate(folder).status == 0
    assert texts(folder) == before
    assert_accepted(new)


@pytest.mark.parametrize(
    "case",
    [
        "a total",
        "a stray field",
        "operations on a template",
        "operations on policies",
        "a field spec",
    ],
)
def test_patches_read_as_if_their_owner_had_rewritten_them(tmp_path, case, snapshot):
    job, overlay, others = MOVING[case]
    migrate(tree(tmp_path, job, overlay, **others))
    assert "\n".join(text for _, text in sorted(texts(tmp_path / "prod").items())) == snapshot


TWO_SIZES = ALPHA + "---\n" + ALPHA.replace("name: tune", "name: small").replace(": 8", ": 4")
STAYING = {
    "cannot work out from gpus": (ALPHA, replacement("image", "spec.gpus")),
    "no one patch does to each": (TWO_SIZES, operations(("replace", "/spec/gpus", 32))),
    "also applies to MPIJob new": (
        V1 + "---\n" + CURRENT.replace("name: tune", "name: new"),
        operations(("add", "/spec/cleanPodPolicy", "None")),
    ),
    "the job has no /spec/nothing": (V1, operations(("remove", "/spec/nothing"))),
    "in a job that another object holds": (
        in_an_experiment(ALPHA),
        operations(("replace", "/trial/spec/gpus", 32), target="{kind: Trials}"),
    ),
    "with another spec.cleanPodPolicy": (
        V1,
        "transformers:\n- |\n  apiVersion: builtin\n  kind: PatchTransformer\n"
        "  metadata: {name: t}\n  target: {kind: MPIJob}\n"
        """  patch: '[{"op": "add", "path": "/spec/cleanPodPolicy", "value": "All"}]'\n""",
    ),
    "containers[0] has no image": (ALPHA.replace("        image: tune:1\n", ""), ""),
    "with another spec.mpiReplicaSpecs.Worker.restartPolicy": (
        V1.replace("replicas: 4", "replicas: 4\n      restartPolicy: Never"),
        replacement("restart", "spec.mpiReplicaSpecs.Worker.restartPolicy"),
    ),
}


@pytest.mark.parametrize("reason", STAYING)
def test_a_tree_that_cannot_move_stays_whole(tmp_path, reason):
    before = texts(tree(tmp_path, *STAYING[reason]))
    result = migrate(tmp_path)
    assert (result.status, texts(tmp_path)) == (1, before)
    assert reason in result.stderr


def test_a_base_does_not_move_without_its_overlays(tmp_path):
    before = texts(tree(tmp_path, ALPHA, "patches: [path: size.yaml]\n", size_yaml=SIZE))
    result = migrate(tmp_path, "base/job.yaml")
    assert (result.status, texts(tmp_path)) == (1, before)
    assert "not among the paths given\n" in result.stderr
    assert "at prod/size.yaml" in result.stderr
    assert "repairs" not in mpikit("lint", "--select=unserved-version", cwd=tmp_path).stdout
    assert (
        "kustomize-tree" in mpikit("lint", "--fix", "--unsafe-fixes", "base", cwd=tmp_path).stderr
    )
    assert "v1alpha1" in (tmp_path / "base/job.yaml").read_text()


@pytest.mark.usefixtures("without_root")
def test_one_read_only_file_keeps_all_as_they_are(tmp_path):
    before = texts(tree(tmp_path, ALPHA, "patches: [path: size.yaml]\n", size_yaml=SIZE))
    (tmp_path / "prod/size.yaml").chmod(0o444)
    assert (migrate(tmp_path).status, texts(tmp_path)) == (1, before)


def test_without_kustomize_the_tree_moves_and_a_note_says_so(tmp_path, monkeypatch):
    tree(tmp_path, ALPHA, "patches: [path: size.yaml]\n", size_yaml=SIZE)
    monkeypatch.setenv("PATH", "")
    result = migrate(tmp_path)
    assert (result.status, "[kustomize-unproven]" in result.stderr) == (0, True)
    assert "replicas: 4" in (tmp_path / "prod/size.yaml").read_text()


def test_nothing_remote_is_fetched_for_the_proof(tmp_path, monkeypatch):
    overlay = "patches: [path: size.yaml, path: 'https://example.invalid/patch.yaml']\n"
    tree(tmp_path, ALPHA, overlay, size_yaml=SIZE)
    monkeypatch.setenv("PATH", "")
    assert "it names something that is remote" in migrate(tmp_path).stderr
