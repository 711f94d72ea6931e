import json

import pytest

from tests.cli.migration.samples import CURRENT
from tests.support.command import mpikit

OLD = """\
resources: [job.yaml]
patches:
- path: size.yaml
- target: {group: kubeflow.org, version: v1alpha1, kind: MPIJob}
  patch: |-
    - {op: replace, path: /spec/template/spec/containers/0/image, value: x}
    - {op: move, from: /spec/cleanPodPolicy, path: /spec/runPolicy/cleanPodPolicy}
- patch: |-
    apiVersion: kubeflow.org/v1
    kind: MPIJob
    metadata: {name: tune}
replacements:
- source: {kind: ConfigMap, name: sizes}
  targets:
  - select: {kind: MPIJob, version: v1}
    fieldPaths: [spec.replicas]
"""
FINE = """\
resources: [job.yaml]
patches:
- target: {kind: MPIJob, version: v1|v2beta1}
  patch: |-
    - {op: add, path: /spec/slotsPerWorker, value: 8}
    - {op: add, path: /spec/runPolicy/backoffLimit, value: 8}
    - {op: add, path: /spec/mpiReplicaSpecs/Worker/replicas, value: 8}
    - {op: add, path: /metadata/labels/a, value: b}
- target: {kind: Deployment, version: v1}
  patch: |-
    - {op: add, path: /spec/template/spec/hostIPC, value: true}
"""
SIZE = "apiVersion: kubeflow.org/v1alpha1\nkind: MPIJob\nmetadata: {name: a}\nspec:\n  gpus: 32\n"


def check(folder, kustomization):
    (folder / "job.yaml").write_text(CURRENT)
    (folder / "kustomization.yaml").write_text(kustomization)
    result = mpikit("migrate", "--to=v2beta1", "--check", "--report=r.json", ".", cwd=folder)
    notes = json.loads((folder / "r.json").read_text())["notes"]
    return result.status, sorted((note["file"], note["line"], note["message"]) for note in notes)


def test_all_that_names_the_old_version_or_its_paths_is_listed_once(tmp_path):
    (tmp_path / "size.yaml").write_text(SIZE)
    status, notes = check(tmp_path, OLD)
    assert status == 1
    assert notes == [
        ("kustomization.yaml", 4, "this target selects v1alpha1, so it will match no migrated job"),
        ("kustomization.yaml", 6, "v2beta1 has no spec.template"),
        ("kustomization.yaml", 7, "v2beta1 has no spec.cleanPodPolicy"),
        ("kustomization.yaml", 9, "this patch names kubeflow.org/v1"),
        ("kustomization.yaml", 15, "this target selects v1, so it will match no migrated job"),
        ("kustomization.yaml", 16, "v2beta1 has no spec.replicas"),
        ("size.yaml", 1, "this patch names kubeflow.org/v1alpha1"),
        ("size.yaml", 5, "v2beta1 has no spec.gpus"),
    ]


def test_a_target_with_only_a_name_is_judged_if_a_job_has_that_name(tmp_path):
    patch = "- target: {name: NAME}\n  patch: '[{op: remove, path: /spec/template}]'\n"
    patches = "".join(patch.replace("NAME", name) for name in ("web", "tu.*"))
    _, notes = check(tmp_path, f"resources: [job.yaml]\npatches:\n{patches}")
    assert notes == [("kustomization.yaml", 6, "v2beta1 has no spec.template")]


def test_variables_and_the_files_of_replacements_and_field_specs_are_read(tmp_path):
    replacement = "{targets: [{select: {kind: MPIJob}, fieldPaths: [spec.gpus]}]}"
    (tmp_path / "one.yaml").write_text(replacement)
    (tmp_path / "many.yaml").write_text(f"- {{}}\n- {replacement}\n")
    (tmp_path / "fields.yaml").write_text(
        "images:\n"
        "- {kind: MPIJob, path: spec/template/spec/containers/image}\n"
        "- {kind: MPIJob, path: spec/mpiReplicaSpecs/Worker/template/spec/containers/image}\n"
        "- {kind: Job, path: spec/template/spec/containers/image}\n"
    )
    _, notes = check(
        tmp_path,
        "replacements: [{path: one.yaml}, {path: many.yaml}]\n"
        "configurations: [fields.yaml]\n"
        "vars:\n"
        "- objref: {apiVersion: kubeflow.org/v1alpha1, kind: MPIJob, name: tune}\n"
        "  fieldref: {fieldpath: spec.replicas}\n",
    )
    assert notes == [
        ("fields.yaml", 2, "v2beta1 has no spec.template"),
        ("kustomization.yaml", 4, "this variable reads a kubeflow.org/v1alpha1 job"),
        ("kustomization.yaml", 5, "v2beta1 has no spec.replicas"),
        ("many.yaml", 2, "v2beta1 has no spec.gpus"),
        ("one.yaml", 1, "v2beta1 has no spec.gpus"),
    ]


@pytest.mark.parametrize(
    "kustomization",
    [
        FINE,
        "",
        "[",
        'configurations: [3, "\\0", .]\nvars: [1, {objref: 2}]\nreplacements: [{path: 1}]',
        "patches: [{path: missing.yaml}, 3, {target: {kind: '('}, patch: '[1]'}]",
        "replacements: [1, {targets: [{select: {kind: MPIJob}, fieldPaths: [2, spec]}]}]",
    ],
)
def test_what_still_fits_or_makes_no_sense_is_passed_over(tmp_path, kustomization):
    assert check(tmp_path, kustomization) == (0, [])
