import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpikit.model.errors import MpikitError
from mpikit.sources import Patterns, find_files
from tests.support.manifests import write_files


def found_in(*arguments, **options):
    return [file for file in find_files(*arguments, **options).files if ".gitignore" not in file]


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*empty, **ignore_files):
        write_files(tmp_path, {**dict.fromkeys(empty, ""), **ignore_files})

    return make


def test_a_folder_gives_all_its_files_in_order(tree):
    wanted = [".hidden/a.yaml", "B.YML", "a.json", "a.yaml.j2", "b/c.yaml", "notes.txt"]
    tree(*wanted, ".git/config.yaml")
    assert found_in(["."]) == wanted


def test_a_named_file_is_read_whatever_its_name_and_only_once(tree):
    tree("job.txt", "a/job.yaml", **{".gitignore": "job.txt"})
    assert found_in(["job.txt", "a", "./a/job.yaml", "a/"]) == ["a/job.yaml", "job.txt"]


def test_a_missing_path_is_an_error(tree):
    with pytest.raises(MpikitError, match=r"nope\.yaml: no such file or folder"):
        find_files(["nope.yaml"])


def test_ignore_files_apply_outside_a_repository(tree, tmp_path):
    ignore_files = {"a/.gitignore": "\ufeff*.gen.yaml\r\n/out/\r\n", "a/b/.gitignore": "!keep.*"}
    kept = ["a/b/keep.gen.yaml", "a/b/out/job.yaml", "c/x.gen.yaml"]
    tree(*kept, "a/out/job.yaml", "a/b/x.gen.yaml", **ignore_files)
    assert found_in(["."]) == kept
    assert list(tmp_path.rglob(".git")) == []


def test_ignore_files_above_and_below_the_folder_apply(tree):
    ignore_files = {
        ".git/info/exclude": "local.yaml",
        ".gitignore": "\ufeff*.gen.yaml\r\n/a/top.yaml\r\n",
        "a/b/.gitignore": "!keep.gen.yaml",
    }
    kept = ["a/b/keep.gen.yaml", "a/b/top.yaml"]
    git("init")
    tree(*kept, "a/top.yaml", "a/local.yaml", "a/b/x.gen.yaml", **ignore_files)
    assert found_in(["a"]) == kept


@pytest.mark.parametrize(
    "paths", [["."], ["a"], ["a/vendor", "a/job.yaml"], ["a/vendor/x.yaml", "a/job.yaml"]]
)
def test_excludes_apply_however_a_file_is_reached(tree, paths):
    tree("a/job.yaml", "a/vendor/x.yaml")
    assert found_in(paths, Patterns(["/a/vendor/"])) == ["a/job.yaml"]
    assert found_in(paths, Patterns(["/vendor"]), root="a") == ["a/job.yaml"]


def test_loops_pipes_and_dead_links_do_not_stop_a_search(tree):
    tree("a/job.yaml", "elsewhere/linked.yaml")
    os.mkfifo("a/pipe.yaml")
    os.mkfifo("a/control")
    links = {"up": "..", "self.yaml": "self.yaml", "again.yaml": "job.yaml"}
    for name, target in {**links, "link.yaml": "../elsewhere/linked.yaml"}.items():
        os.symlink(target, f"a/{name}")
    found = find_files(["a"])
    assert found.files == ["a/job.yaml", "a/link.yaml"]
    assert [each.file for each in found.skipped] == ["a/pipe.yaml", "a/self.yaml"]


def git(*arguments):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *author, *arguments], check=True, capture_output=True)


TRACKED = ["a.gen.yaml", "out/deep/é.yaml", f"out/{'x' * 200}.yaml", "out/z.yaml"]


@pytest.fixture
def ignoring(tree):
    ignore_files = {".gitignore": "*.gen.yaml\nout/\n", "out/.gitignore": "!*"}
    tree(*TRACKED, "b.gen.yaml", "out/b.yaml", "out/deep/b.yaml", **ignore_files)


def test_a_tracked_file_is_not_ignored(ignoring):
    git("init")
    git("add", "--force", *TRACKED)
    assert found_in(["."]) == TRACKED
    assert found_in(["."], exclude=Patterns(["out/"])) == TRACKED[:1]


def test_a_nested_repository_has_its_own_say_even_in_a_hook(tree, monkeypatch):
    ignore_files = {".gitignore": "a.yaml", "inner/.gitignore": "b.yaml"}
    tree("a.yaml", "b.yaml", "inner/a.yaml", "inner/b.yaml", **ignore_files)
    git("init")
    git("init", "inner")
    monkeypatch.setenv("GIT_DIR", os.path.abspath(".git"))
    assert found_in(["."]) == ["b.yaml", "inner/a.yaml"]


def test_an_ignored_folder_that_is_named_is_read(ignoring):
    git("init")
    assert found_in(["out/deep"]) == ["out/deep/b.yaml", "out/deep/é.yaml"]


def test_a_worktree_has_its_own_index_and_its_repositorys_excludes(ignoring, tree):
    git("init")
    git("add", "--force", ".gitignore", *TRACKED)
    git("commit", "--no-gpg-sign", "--message=Start")
    git("worktree", "add", "other")
    tree("other/local.yaml", **{".git/info/exclude": "local.yaml"})
    assert found_in(["other"]) == [f"other/{file}" for file in TRACKED]


def test_where_git_cannot_answer_nothing_is_ignored(tree, monkeypatch):
    git("init")
    tree("a.yaml", **{".gitignore": "a.yaml"})
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "")
        assert found_in(["."]) == ["a.yaml"]
    tree(**{".git/index": "damaged"})
    assert found_in(["."]) == ["a.yaml"]


def with_a_monitor(command):
    git("config", "core.fsmonitor", command)


def with_an_ignore_file_to_fetch(command):
    git("update-index", "--add", "--cacheinfo", f"100644,{'1' * 40},a/.gitignore")
    git("update-index", "--skip-worktree", "a/.gitignore")
    git("config", "remote.origin.url", ".")
    git("config", "remote.origin.promisor", "true")
    git("config", "remote.origin.uploadpack", command)


@pytest.mark.parametrize("configure", [with_a_monitor, with_an_ignore_file_to_fetch])
def test_a_repositorys_settings_run_no_program(tree, tmp_path, monkeypatch, configure):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    git("init")
    tree("a/job.yaml", "a/old.yaml", **{".gitignore": "old.yaml"})
    git("add", ".gitignore")
    configure("touch ran; false")
    assert found_in(["."]) == ["a/job.yaml"]
    assert not (tmp_path / "ran").exists()
    subprocess.run(["git", "ls-files", "--others", "--exclude-standard"], capture_output=True)
    assert (tmp_path / "ran").exists(), "Git on its own does run it"


def test_a_faulty_pattern_matches_nothing_and_spoils_no_other():
    assert list(map(Patterns(["a\\", "!", "b"]).covers, ["a", "b"])) == [False, True]


FILES = [
    folder + name
    for folder in ("", "a/", "b/", "a/b/", "a/ab/b/")
    for name in ("a.yaml", "ab.yaml", "b b.yaml", "#1.yaml")
]
NAMES = ["a", "b", "*", "**", "a*", "*b*", "?", "[ab]", "[!a]*", "[a-b]?.yaml", "*.yaml", "a.yaml"]
NAMES += ["\\#1.yaml", "#1.yaml", "b\\ *", "*[[:digit:]].*", "a.yaml  "]
LINES = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "", "!", "/", "!/"]),
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "", "/"]),
)
IGNORE_FILES = st.lists(LINES, max_size=4).map("\n".join)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    write_files(folder, dict.fromkeys(FILES, ""))
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def plain_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    write_files(folder, dict.fromkeys(FILES, ""))
    return folder


@given(top=IGNORE_FILES, nested=IGNORE_FILES)
def test_the_search_leaves_out_what_git_does(repository, plain_folder, top, nested):
    for folder in (repository, plain_folder):
        write_files(folder, {".gitignore": top, "a/.gitignore": nested})
    command = ["git", "ls-files", "--others", "--exclude-per-directory=.gitignore", "*.yaml"]
    listed = subprocess.check_output(command, cwd=repository, text=True).splitlines()
    for folder in (repository, plain_folder):
        assert [os.path.relpath(file, folder) for file in found_in([str(folder)])] == sorted(listed)


def is_plain(line):
    """pathspec has no character classes, and lets `!folder` speak for the files in it."""
    return "[[" not in line and (line.endswith(".yaml") or not line.startswith("!"))


@given(lines=st.lists(LINES.filter(is_plain), max_size=3))
def test_patterns_cover_what_git_would(repository, lines):
    write_files(repository, {".gitignore": "\n".join(lines), "a/.gitignore": ""})
    found = found_in([str(repository)])
    kept = [file for file in sorted(FILES) if not Patterns(lines).covers(file)]
    assert [os.path.relpath(file, repository) for file in found] == kept
