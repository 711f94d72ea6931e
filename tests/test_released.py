"""What users stored with the first release, and the reports that their scripts read from it."""

import json
import shutil

import pytest

from mpikit.model.fields import leaves, value_at
from tests.support.command import mpikit
from tests.support.shared import FIXTURES

REPOSITORY = FIXTURES / "released" / "repository"
WORDING = ("message", "hint", "reason")


def released(report):
    return json.loads((REPOSITORY / report).read_text())


def what_changed(old, new):
    """A later report may add keys, and reword what is written for people."""
    return {
        path: (value, value_at(new, path, "absent"))
        for path, value in leaves(old)
        if (
            value_at(new, path) is None if path[-1] in WORDING else value_at(new, path, "") != value
        )
    }


@pytest.mark.parametrize("command", ["lint", "resolve jobs/annotations.yaml"])
def test_configuration_policy_baseline_comments_and_annotations_mean_the_same(command):
    name, *paths = command.split()
    report = mpikit(name, "--format=json", *paths, cwd=REPOSITORY).json
    assert what_changed(released(f"{name}.json"), report) == {}
    assert len(report["findings"]) == len(released(f"{name}.json")["findings"])


def test_the_migration_report_keeps_its_keys(tmp_path):
    folder = shutil.copytree(REPOSITORY, tmp_path / "repository")
    mpikit("migrate", "--to=v2beta1", "--check", "--report=new.json", "archive", cwd=folder)
    old, new = released("migrate.json"), json.loads((folder / "new.json").read_text())
    assert what_changed({**old, "notes": []}, new) == {}
    assert all(note.keys() >= old["notes"][0].keys() for note in new["notes"])
