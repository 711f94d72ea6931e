"""Whatever links and kustomizations point at, only the paths given are written to."""

import os

import pytest

from tests.support.command import mpikit
from tests.support.shared import ROOT
from tests.support.texts import UNQUOTED_NUMBER, changed, write

WRITERS = {
    "migrate": (["migrate", "--to", "v1"], changed()),
    "fix": (["lint", "--fix"], UNQUOTED_NUMBER),
    "resolve": (["resolve", "--write", "--policy", ROOT / "policies/cpu-cluster.yaml"], changed()),
}
KUSTOMIZATION = """\
resources: [listed.yaml, ../outside/resource.yaml, folder/through.yaml]
patches:
- path: ../outside/patch.yaml
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "paths", [["."], ["own.yaml", "listed.yaml", "kustomization.yaml"]], ids=" ".join
)
@pytest.mark.parametrize("writer", WRITERS)
def test_nothing_outside_is_written(writer, paths, tmp_path):
    words, text = WRITERS[writer]
    names = ("linked", "hard", "through", "resource", "patch")
    outside = write(tmp_path / "outside", {f"{name}.yaml": text for name in names})
    inside = write(
        tmp_path / "inside",
        {"own.yaml": text, "listed.yaml": text, "kustomization.yaml": KUSTOMIZATION},
    )
    (inside / "link.yaml").symlink_to("../outside/linked.yaml")
    (inside / "chain.yaml").symlink_to("link.yaml")
    (inside / "folder").symlink_to("../outside")
    os.link(outside / "hard.yaml", inside / "hard.yaml")
    before, listed = contents(outside), sorted(os.listdir(inside))

    mpikit(*words, *paths, cwd=inside)
    assert (inside / "own.yaml").read_text() != text
    assert contents(outside) == before
    assert sorted(os.listdir(inside)) == listed


@pytest.mark.parametrize("writer", WRITERS)
def test_a_folder_whose_name_only_starts_the_same_is_outside(writer, tmp_path):
    words, text = WRITERS[writer]
    write(tmp_path, {"jobs-old/job.yaml": text, "jobs/README": ""})
    (tmp_path / "jobs/job.yaml").symlink_to("../jobs-old/job.yaml")
    outcome = mpikit(*words, "jobs", cwd=tmp_path)
    assert (tmp_path / "jobs-old/job.yaml").read_text() == text
    assert "outside the paths given" in outcome.stdout + outcome.stderr
