"""Encodings, odd files, files that are passed over, and kustomize patches."""

import codecs
import os
import threading

import pytest

from mpikit.model.context import Part
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import find_inputs
from mpikit.operations.lint import lint
from mpikit.sources import Kustomizations, read_file, read_patches
from mpikit.text import limits, read_text
from tests.support.manifests import JOB, REPLICAS, indented, pointed_at, write_files
from tests.support.shared import corpus_index, needs_shared

ACCENTED = f"# é\n{JOB}"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        write_files(tmp_path, {"job.yaml": content})
        return tmp_path / "job.yaml"

    return save


@pytest.mark.parametrize(
    "content",
    [
        ACCENTED.encode(),
        ACCENTED.rstrip().encode("utf-8-sig"),
        ACCENTED.encode("latin-1"),
        ACCENTED.replace("\n", "\r").encode(),
        codecs.BOM_UTF16_LE + ACCENTED.replace("\n", "\r\n").encode("utf-16-le"),
        codecs.BOM_UTF16_BE + ACCENTED.encode("utf-16-be"),
    ],
    ids=["UTF-8", "BOM", "Latin-1", "CR", "UTF-16LE", "UTF-16BE"],
)
def test_every_encoding_reads_alike_and_can_be_written_back(saved, content):
    (job,) = read_file(saved(content)).sources
    assert pointed_at(job.locate(REPLICAS)) == (10, "4")
    source = read_text(saved(content))
    assert source.encode(source.text) == content


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (JOB.encode("utf-16-le"), "UTF-16 without a byte order mark"),
        (JOB.encode("utf-32"), "UTF-32"),
        (JOB.encode("utf-16")[:-1], "damaged UTF-16"),
        (bytes(range(256)), "binary"),
    ],
    ids=["bare UTF-16", "UTF-32", "cut UTF-16", "binary"],
)
def test_what_is_no_text_for_kubectl_is_a_finding(saved, content, words):
    (finding,) = read_file(saved(content)).findings
    assert finding.rule == "unreadable-file"
    assert words in finding.message


def test_lines_are_counted_right_far_into_a_file(saved):
    jobs = read_file(saved("---\n".join([JOB] * 1000))).sources
    places = [pointed_at(job.locate(REPLICAS)) for job in jobs]
    assert places == [(line, "4") for line in range(9, 10_000, 10)]


def test_a_huge_file_is_refused_unread(saved):
    path = saved(JOB)
    os.truncate(path, 16 * limits.MAX_FILE_BYTES)
    assert [finding.rule for finding in read_file(path).findings] == ["input-too-large"]


def test_a_huge_data_file_is_skipped(saved):
    file = read_file(saved(b"1" * (limits.MAX_FILE_BYTES + 1)))
    assert not file.findings
    assert "larger than 64 MiB" in file.skipped[0].reason


def test_a_large_data_file_that_a_hook_names_passes(saved):
    file = read_file(saved('{"ids": [' + "1234, " * 3 * limits.MAX_ENTRIES + "0]}"), named=True)
    assert (file.findings, file.skipped) == ((), ())


def test_a_pipe_without_a_writer_does_not_hang(tmp_path):
    os.mkfifo(tmp_path / "job.yaml")
    assert "nothing was written" in read_file(tmp_path / "job.yaml").findings[0].message


def test_process_substitution_is_read():
    reading, writing = os.pipe()

    def write():
        with open(writing, "w") as stream:
            stream.write(JOB)

    threading.Timer(0.05, write).start()
    assert len(read_file(f"/dev/fd/{reading}").sources) == 1
    os.close(reading)


@pytest.mark.parametrize(
    ("text", "in_folder", "when_named"),
    [
        ("a: [1\n", False, True),
        ("kind: MPIJob\na: [1\n", True, True),
        ("kind MPIJob\na: 1\n", True, True),
        ("apiVersion: kubeflow.org/v1\na: [1\n", True, True),
        ("apiVersion: kubeflow.org/v1\nkind: TFJob\na: [1\n", False, True),
        ("%YAML 1.1\n--- !unity &1\n? [a]\n: .inf\nb: 1\nb: 2\n", False, False),
        ("a: {{ .Values.a }}\n{{- end }}\n", False, False),
        ('{\n  // Why: because\n  "a": 1\n}\n', False, False),
    ],
)
def test_when_broken_yaml_is_an_error(saved, text, in_folder, when_named):
    for named, is_error in ((False, in_folder), (True, when_named)):
        file = read_file(saved(text), named=named)
        assert [finding.rule for finding in file.findings] == ["invalid-yaml"] * is_error
        assert not file.skipped


def test_a_file_that_cannot_hold_a_job_is_not_parsed(saved):
    assert read_file(saved("kind: Pod\n")).documents == ()


@pytest.mark.parametrize(
    "entry",
    [
        "patches:\n- path: patches/job.yaml",
        "patchesStrategicMerge: [./patches/job.yaml]",
        "transformers: [one.yaml]",
        "transformers: [many.yaml]",
    ],
)
def test_a_patch_is_partial_and_a_resource_is_not(tmp_path, entry):
    kustomization = f"resources: [job.yaml]\n{entry}\n"
    files = {"kustomization.yaml": kustomization, "job.yaml": JOB, "patches/job.yaml": JOB}
    files["one.yaml"] = "kind: PatchTransformer\npath: patches/job.yaml\n"
    files["many.yaml"] = "kind: PatchStrategicMergeTransformer\npaths: [patches/job.yaml]\n"
    write_files(tmp_path, files)
    assert Kustomizations().part_of(tmp_path / "patches/job.yaml") is Part.PATCH
    assert Kustomizations().part_of(tmp_path / "job.yaml") is Part.BASE


def test_a_patch_inside_a_transformer_is_partial(saved):
    (job,) = read_file(saved(f"kind: PatchTransformer\npatch: |\n{indented(JOB, 2)}")).sources
    assert job.context.is_patch


def test_a_patch_may_lie_far_below_its_kustomization(tmp_path):
    patch = tmp_path / "a/b/c/d/job.yaml"
    write_files(tmp_path, {patch: JOB, "a/b/kustomization.yaml": "resources: []\n"})
    assert Kustomizations().part_of(patch) is Part.UNLISTED

    write_files(tmp_path, {"Kustomization": "patches:\n- path: a/b/c/d/job.yaml\n"})
    assert Kustomizations().part_of(patch) is Part.PATCH


def test_an_inline_patch_is_partial_even_without_a_header_on_the_kustomization(tmp_path):
    write_files(tmp_path, {"kustomization.yaml": f"patches:\n- patch: |\n{indented(JOB, 4)}"})
    (job,) = read_file(tmp_path / "kustomization.yaml").sources
    assert (job.context.is_patch, job.context.host) == (True, "Kustomization")
    assert pointed_at(job.locate(REPLICAS)) == (11, "4")


def test_patches_are_offered_with_their_places(tmp_path):
    kustomization = (
        "patches:\n"
        "- target: {kind: MPIJob, version: v1alpha1}\n"
        "  patch: |\n"
        "    - op: replace\n"
        "      path: /spec/gpus\n"
        "- path: job.yaml\n"
        "- path: missing.yaml\n"
    )
    write_files(tmp_path, {"kustomization.yaml": kustomization, "job.yaml": JOB})
    inline, in_file, missing = read_patches(str(tmp_path / "kustomization.yaml"))
    assert inline.target == {"kind": "MPIJob", "version": "v1alpha1"}
    assert pointed_at(inline.target_location) == (2, "v1alpha1")
    assert pointed_at(inline.documents[0].locate((0, "path"))) == (5, "/spec/gpus")
    assert in_file.documents[0].locate(REPLICAS).file == str(tmp_path / "job.yaml")
    assert missing.documents == []


@needs_shared
def test_real_templates_and_real_jobs_are_read():
    for entry in corpus_index():
        file = read_file(entry["location"])
        if entry["form"] in ("helm", "jinja"):
            assert (len(file.sources), file.skipped, file.findings) == (1, [], []), entry["file"]
        elif entry["form"] != "embedded" and "kustomization" not in entry["file"]:
            assert (file.findings, file.skipped) == ([], []) or not file.sources, entry["file"]
            assert file.sources or "kubeflow.org" not in file.content.text, entry["file"]


@pytest.mark.parametrize("jobs", [2, 302])
def test_only_files_that_may_hold_a_job_are_handed_on_and_all_are_counted(tmp_path, jobs):
    files = {f"a{number}.md": "Kubeflow's MPIJob" for number in range(400)}
    write_files(tmp_path, files | {f"b{number}.yaml": JOB for number in range(jobs)})
    handed = []

    def mapper(work, items):
        handed.extend(items)
        return map(work, items)

    configuration = Configuration()
    linted = lint(find_inputs([str(tmp_path)], configuration), configuration, mapper)
    assert len(handed) == sum(len(file.jobs) for file in linted) == jobs
    assert len(linted) == 400 + jobs
