"""The cache makes lint quicker, and never anything else."""

import json
import multiprocessing
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from mpikit.caching import cache as on_disk
from mpikit.operations import lint
from tests.support.command import mpikit
from tests.support.shared import ROOT, SHARED, needs_shared
from tests.support.texts import CLEAN, OLD_VERSION, TOO_MANY_RANKS, UNQUOTED_NUMBER, changed, write

NO_IMAGE = CLEAN.replace("image:", "workingDir:")
JOBS = [CLEAN, OLD_VERSION, TOO_MANY_RANKS, UNQUOTED_NUMBER, NO_IMAGE, "kind: MPIJob\n\t["]
DANGLING = OLD_VERSION + "        volumeMounts: [{name: data, mountPath: /data}]\n"
JOBS += [
    DANGLING,
    changed(("replicas: 2", "replicas: ${N}")),
    changed(("name: pi", "name: NAME_HERE")),
]
RULE = "rules: [{name: small, require: job.workers < %d, message: too large}]"
STATES = {
    "a.yaml": JOBS,
    "team/b.yaml": JOBS,
    "team/kustomization.yaml": ["", "resources: [b.yaml]", "patches: [path: b.yaml]"],
    "kustomization.yaml": ["", "patches: [path: team/b.yaml]", "patches: [path: a.yaml]"],
    "policy.yaml": [
        "version: 1",
        "version: 1\njobMax: {workers: 1}",
        "\nversion: 1\njobMax: {workers: 1}",
        "version: 1\nmax: {cpu: 100m}\nonExceed: clamp\nprocessing: {unitsPerNode: 5}",
        "version: 1\nscopes: [{match: {namespaces: [lab]}, required: {limits: [hugepages-2Mi]}}]",
        "version: 1\n" + RULE % 1,
        "version: 1\n" + RULE % 9,
        "version: 2",
    ],
    "own.json": ["{}", '{"required": ["status"]}', '{"required": ["data"]}'],
    "job.env": ["", "N=1", "N=2"],
    "known.json": [
        '{"version": 1, "findings": []}',
        '{"version": 1, "findings": [{"file": "a.yaml", "job": "research/resnet", "count": 1,'
        '"rule": "unserved-version", "field": "apiVersion", "severity": "warning"}]}',
    ],
    ".mpikit.yaml": [
        "",
        "policy: policy.yaml",
        "policy: policy.yaml\nnamespace: lab",
        "schemas: [own.json]\nbaseline: known.json",
        "partial: [a.yaml]\nunitsPerNode: 3",
        "exclude: [team/]\nserved: [v1alpha1]",
        "severities: {unserved-version: error}\nignore: [ranks-exceed-slots]",
        "ignoreByPath: [{paths: [team/], rules: [unserved-version, invalid-container]}]",
        "ignoreByPath: [{paths: ['*'], rules: [invalid-mount]}]",
        "select: [unquoted-value]\nfailOn: hint",
        "ignore: [no-such-rule]",
    ],
}
FLAGS = [
    *("", "--hints", "--units-per-node 5", "--served v1", "--select ranks-exceed-slots"),
    *("--ignore unserved-version", "--policy policy.yaml", "--policy ./policy.yaml"),
    *("--namespace lab", "--schema own.json", "--baseline known.json", "team/b.yaml", "a.yaml"),
    *("--var N=1", "--var N=3", "--env-file job.env", "--format json", "--format sarif"),
]
changes = st.sampled_from([(file, text) for file, texts in STATES.items() for text in texts])
runs = st.tuples(st.lists(changes, max_size=2), st.lists(st.sampled_from(FLAGS), max_size=2))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("MPIKIT_NO_CACHE")
    monkeypatch.setenv("MPIKIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def repository(tmp_path):
    files = {f"{number}.yaml": text for number, text in enumerate(JOBS)}
    files |= {file: STATES[file][1] for file in ("policy.yaml", "known.json")}
    files[".mpikit.yaml"] = "policy: policy.yaml\nbaseline: known.json\nignore: [shm-not-mounted]"
    return write(tmp_path / "repository", files)


@pytest.fixture
def checked(monkeypatch):
    """The names of the files that were linted, and not found in the cache."""
    names, check_file = [], lint.check_file

    def noted(file, *rest):
        names.append(file.content.name)
        return check_file(file, *rest)

    monkeypatch.setattr(lint, "check_file", noted)
    return names


def agrees(folder, *words):
    return mpikit("lint", *words, cwd=folder) == mpikit("lint", "--no-cache", *words, cwd=folder)


@settings(max_examples=20)
@given(runs=st.lists(runs, min_size=8, max_size=8))
def test_whatever_changes_between_runs_the_output_is_that_without_a_cache(runs):
    with TemporaryDirectory() as name:
        folder = write(Path(name), {file: texts[1] for file, texts in STATES.items()})
        for files, flags in runs:
            assert agrees(write(folder, dict(files)), *" ".join(flags).split())


@needs_shared
def test_real_files_come_back_as_they_went_in():
    words = ["--hints", "--format=json", "--policy", ROOT / "policies" / "multi-team.yaml"]
    mpikit("lint", *words, cwd=SHARED / "corpus")
    assert agrees(SHARED / "corpus", *words)


def test_a_line_with_many_findings_is_kept_once(repository, cache):
    job = yaml.safe_load(CLEAN)
    job["spec"] |= {f"field{number}": "x" * 1000 for number in range(300)}
    write(repository, {"minified.json": json.dumps(job)})
    mpikit("lint", cwd=repository)
    assert sum(file.stat().st_size for file in cache.iterdir()) < 2**20
    assert agrees(repository)


def test_only_an_edited_file_is_checked_again(repository, checked):
    mpikit("lint", cwd=repository)
    assert len(checked) == len(JOBS)
    checked.clear()
    mpikit("lint", "--format=json", cwd=write(repository, {"2.yaml": CLEAN + "\n"}))
    assert checked == ["2.yaml"]


def test_a_hit_imports_neither_the_rules_nor_pydantic(repository):
    script = "import sys; from mpikit.cli.main import main; main(['lint']); print(*sys.modules)"
    words = [sys.executable, "-c", script]
    cold, warm = (subprocess.check_output(words, cwd=repository, text=True) for _ in range(2))
    slow = {"mpikit.linting.rules", "pydantic"}
    assert (slow & set(cold.split()), slow & set(warm.split())) == (slow, set())


def test_a_change_to_the_code_counts_and_a_new_installation_does_not(repository, tmp_path):
    def lint_with(folder):
        script = "import sys; from mpikit.cli.main import main; main(['lint']); print(*sys.modules)"
        environment = {**os.environ, "PYTHONPATH": str(folder)}
        words = [sys.executable, "-c", script]
        return subprocess.check_output(words, cwd=repository, env=environment, text=True)

    mpikit_source = shutil.copytree(ROOT / "src", tmp_path / "source")
    lint_with(mpikit_source)
    moved = mpikit_source.rename(tmp_path / "moved")
    assert "mpikit.linting.rules" not in lint_with(moved).split()
    module = moved / "mpikit" / "linting" / "served.py"
    module.write_text(module.read_text().replace("is not among", "is nix among"))
    assert "is nix among" in lint_with(moved)


@pytest.mark.parametrize("variable", ["MPIKIT_CACHE_DIR", "XDG_CACHE_HOME"])
@pytest.mark.parametrize("place", ["repository/.cache", "repository/way-out", "way-in/.cache"])
def test_it_is_never_in_the_repository(variable, place, repository, tmp_path, monkeypatch):
    for folder in (repository / ".git", tmp_path / "outside"):
        folder.mkdir()
    (repository / "way-out").symlink_to(tmp_path / "outside")
    (tmp_path / "way-in").symlink_to(repository)
    monkeypatch.delenv("MPIKIT_CACHE_DIR")
    monkeypatch.setenv(variable, str(tmp_path / place))
    for cwd, path in ((repository, "-"), (tmp_path, "repository/0.yaml")):
        said = mpikit("lint", path, cwd=cwd, stdin=CLEAN).stderr
        assert ("inside the repository" in said) == (variable == "MPIKIT_CACHE_DIR")
    assert list(tmp_path.rglob("*.sqlite3")) == []


def test_it_may_be_where_no_commit_can_write(repository, monkeypatch):
    (repository / ".git").mkdir()
    monkeypatch.setenv("MPIKIT_CACHE_DIR", ".git/mpikit")
    assert mpikit("lint", cwd=repository).stderr == ""
    assert any((repository / ".git/mpikit").iterdir())


def test_a_home_under_git_may_hold_the_cache_of_other_repositories(
    repository, tmp_path, monkeypatch
):
    for folder in (tmp_path, repository):
        (folder / ".git").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MPIKIT_CACHE_DIR", "~/kept")  # As CI passes it on, with no shell.
    mpikit("lint", cwd=repository)
    assert any((tmp_path / "kept").iterdir())


def test_a_user_without_a_home_needs_no_cache(repository, monkeypatch):
    for variable in ("MPIKIT_CACHE_DIR", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(os, "getuid", lambda: 1_000_680_000)
    assert agrees(repository)


def test_a_python_without_sqlite_needs_no_cache(repository, monkeypatch):
    monkeypatch.delitem(sys.modules, on_disk.__name__)
    monkeypatch.setitem(sys.modules, "sqlite3", None)
    assert agrees(repository)


def test_a_first_run_does_not_count_its_own_cache(repository, monkeypatch):
    monkeypatch.setenv("MPIKIT_CACHE_DIR", str(repository / "cache"))
    assert mpikit("lint", "--no-cache", cwd=repository) == mpikit("lint", cwd=repository)


def test_it_is_in_the_users_folder_unless_moved_or_turned_off(repository, tmp_path, monkeypatch):
    monkeypatch.delenv("MPIKIT_CACHE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    before = sorted(tmp_path.rglob("*"))
    mpikit("lint", "--no-cache", cwd=repository)
    with monkeypatch.context() as patch:
        patch.setenv("MPIKIT_NO_CACHE", "1")
        mpikit("lint", cwd=repository)
    assert sorted(tmp_path.rglob("*")) == before
    mpikit("lint", cwd=repository)
    (new,) = [path for path in tmp_path.rglob("*") if path.is_file() and path not in before]
    assert new.is_relative_to(tmp_path / "home")


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_cache_changes_nothing_and_heals(seed, repository, cache, checked):
    mpikit("lint", cwd=repository)
    (file,), dice = cache.iterdir(), random.Random(seed)
    content = bytearray(file.read_bytes())
    for _ in range(4 ** dice.randrange(6)):
        content[dice.randrange(len(content))] = dice.randrange(256)
    file.write_bytes(content[: dice.choice([len(content), dice.randrange(len(content))])])
    assert agrees(repository)
    for _ in range(2):
        mpikit("lint", cwd=repository)
    checked.clear()
    mpikit("lint", cwd=repository)
    assert checked == []


def test_a_value_that_was_altered_is_not_believed(repository, cache):
    mpikit("lint", cwd=repository)
    with sqlite3.connect(*cache.iterdir()) as database:
        database.execute("UPDATE entries SET value = CAST(replace(value, 'error', 'hint') AS BLOB)")
    assert agrees(repository)


@pytest.mark.parametrize("place", ["0.yaml", "0.yaml/below", "/proc/no-such-folder"])
def test_a_cache_that_cannot_be_made_changes_nothing(place, repository, monkeypatch):
    monkeypatch.setenv("MPIKIT_CACHE_DIR", str(repository / place))
    assert agrees(repository)


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_cache_that_another_run_holds_changes_nothing(lock, repository, cache):
    mpikit("lint", "0.yaml", cwd=repository)
    other = sqlite3.connect(*cache.iterdir())
    other.execute(f"BEGIN {lock}")
    assert agrees(repository)
    other.close()
    assert len(list(cache.iterdir())) == 1


def test_its_size_is_bounded_and_the_newest_stay(repository, cache, checked, monkeypatch):
    monkeypatch.setattr(on_disk, "MAX_BYTES", 2**16)
    for units in range(1, 30):
        mpikit("lint", "--units-per-node", units, cwd=repository)
    (file,) = cache.iterdir()
    assert file.stat().st_size <= 2**16
    checked.clear()
    assert agrees(repository, "--units-per-node", 29)
    assert len(checked) == len(JOBS)  # By the run without a cache.


def test_workers_share_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(2), raising=False)
    folder = write(tmp_path / "many", {f"{n}.yaml": f"# {n}\n{JOBS[n % 4]}" for n in range(320)})
    cold, warm = (mpikit("lint", "--format=json", cwd=folder) for _ in range(2))
    assert cold == warm == mpikit("lint", "--format=json", "--no-cache", cwd=folder)
    assert len(json.loads(warm.stdout)["findings"]) >= 240


def test_workers_that_are_not_forked_take_a_cache_that_is_open(repository, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(2), raising=False)
    spawning = multiprocessing.get_context("spawn")
    monkeypatch.setattr(multiprocessing, "get_context", lambda: spawning)
    mpikit("lint", cwd=repository)
    write(repository, {f"{number}.txt": "" for number in range(300)})
    assert "Nothing was written" in mpikit("lint", "--diff", cwd=repository).stderr
