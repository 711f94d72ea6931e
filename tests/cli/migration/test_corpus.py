"""Every finished manifest of an old version in the corpus, migrated as its owner would."""

import json
import re
import shutil
from typing import NamedTuple

import pytest

from mpikit.model.shape import Shape
from mpikit.sources import read_file
from tests.support.command import mpikit
from tests.support.published import jsonschema_errors
from tests.support.shared import SHARED, corpus_index, needs_shared

pytestmark = needs_shared

NODE_SIZE = "--units-per-node=8"
OLD_VERSIONS = ("kubeflow.org/v1alpha1", "kubeflow.org/v1alpha2", "kubeflow.org/v1")
REFUSED = {"mlops_multi-node_mpi-job-cfefc2f.yaml": {"invalid-container"}}  # It has no image.


class Run(NamedTuple):
    migrated: list
    """Each file before and after."""
    refusals: dict


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    originals = {
        entry["file"].replace("/", "--"): entry["location"]
        for entry in corpus_index()
        if entry["form"] in ("plain", "multi-doc") and entry["apiVersion"] in OLD_VERSIONS
    }
    for name, original in originals.items():
        shutil.copyfile(original, folder / name)
    mpikit("migrate", "--to=v2beta1", NODE_SIZE, "--report=report.json", *originals, cwd=folder)
    report = json.loads((folder / "report.json").read_text())
    refusals = {}
    for note in report["notes"]:
        if note["kind"] == "refused":
            refusals.setdefault(originals[note["file"]].name, []).append(note)
    migrated = [
        (original, folder / name)
        for name, original in originals.items()
        if original.name not in refusals
    ]
    return Run(migrated, refusals)


def test_only_jobs_with_a_fault_of_their_own_are_refused_and_the_repair_is_named(run):
    topics = {name: {note["topic"] for note in notes} for name, notes in run.refusals.items()}
    assert topics == REFUSED
    assert all(note["hint"] for notes in run.refusals.values() for note in notes)


def test_all_others_become_valid_v2beta1(run):
    assert len(run.migrated) >= 30
    for _, after in run.migrated:
        jobs = read_file(after).sources
        assert jobs, after
        assert [
            error for job in jobs for error in jsonschema_errors(job.manifest, Shape.V2BETA1)
        ] == []


def test_no_comment_is_lost(run):
    for before, after in run.migrated:
        comments, text = re.findall(r"(?m)(?:^|\s)(#.*)", before.read_text()), after.read_text()
        assert [comment for comment in comments if comment not in text] == [], before


def test_each_job_resolves_to_what_it_did(run):
    def resolved(file):
        jobs = mpikit("resolve", NODE_SIZE, "--format=json", file).json["jobs"]
        return [(job["workers"], job["slotsPerWorker"], job["roles"]) for job in jobs]

    sound = [pair for pair in run.migrated if mpikit("lint", NODE_SIZE, pair[0]).status == 0]
    assert len(sound) >= 20
    for before, after in sound:
        assert resolved(after) == resolved(before) != [], before


def test_the_api_server_takes_each_job_and_its_pods(run, cluster):
    cluster.install_crd(SHARED / "crds" / "v2beta1.yaml")
    namespace = "migrated-corpus"
    cluster.create_namespace(namespace)
    accounts, refused, kinds = {"default"}, [], set()
    for _, after in run.migrated:
        filled_in = re.sub(r"\$[{(][A-Z_]+[})]", "value", after.read_text())
        jobs = mpikit("convert", "--to=v2beta1", "--format=json", "-", stdin=filled_in).stdout
        rendered = mpikit("render", "--format=json", "-", stdin=filled_in).stdout
        for obj in map(json.loads, (jobs + rendered).splitlines()):
            if obj["kind"] == "Job":
                obj = {"apiVersion": "v1", "kind": "Pod", **obj["spec"]["template"]}
                obj["metadata"]["name"] = "launcher"
            if obj["kind"] not in ("MPIJob", "Pod"):
                continue
            obj["metadata"]["namespace"] = namespace
            account = obj["spec"].get("serviceAccountName", "default")
            if account not in accounts:
                accounts.add(account)
                metadata = {"name": account, "namespace": namespace}
                cluster.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
            status, answer = cluster.dry_run(obj)
            kinds.add((after, obj["kind"]))
            if status != 201:
                refused.append((after.name, answer["message"]))
    assert refused == []
    assert len(kinds) == 2 * len(run.migrated)
