import os
import resource
import struct
import subprocess
from unittest import mock

import pytest

from mpikit.text import TextFile, read_text
from mpikit.text.diffing import unified_diff
from mpikit.text.errors import EditError
from mpikit.text.writing import Destination, FileEdit


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "job.yaml"
    path.write_text("a: 1\n")
    return path


def assert_untouched(file):
    assert file.read_text() == "a: 1\n"
    assert os.listdir(file.parent) == [file.name]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encoding_and_mode_stay(file, encoding):
    file.write_bytes("é: 1\r\n".encode(encoding))
    file.chmod(0o750)
    write_text(read_text(file), "é: 2\r\n")
    assert file.read_bytes() == "é: 2\r\n".encode(encoding)
    assert file.stat().st_mode & 0o777 == 0o750


def write_text(file, text):
    Destination([file.name], write=True).put(FileEdit(file, text))


def test_a_link_stays_a_link(file):
    link = file.with_name("link.yaml")
    link.symlink_to(file.name)
    write_text(read_text(link), "a: 2\n")
    assert link.is_symlink()
    assert file.read_text() == "a: 2\n"


def test_a_file_that_changed_meanwhile_is_left_alone(file):
    with pytest.raises(EditError, match="changed since it was read"):
        write_text(TextFile(str(file), "a: 0\n"), "a: 2\n")
    assert_untouched(file)


def test_whoever_may_write_to_a_read_only_file_leaves_it_read_only(file, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: True)  # As it answers root.
    file.chmod(0o444)
    write_text(read_text(file), "a: 2\n")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("a: 2\n", 0o444)


@pytest.mark.usefixtures("without_root")
def test_a_read_only_file_is_left_alone(file):
    file.chmod(0o444)
    with pytest.raises(EditError, match="read-only"):
        write_text(read_text(file), "a: 2\n")
    assert_untouched(file)


def test_a_write_that_finds_no_room_leaves_nothing_behind(file):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(EditError, match="cannot be written"):
            write_text(read_text(file), "a: 2\n" * 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_untouched(file)


def test_an_interrupted_write_leaves_nothing_behind(file):
    with mock.patch("os.replace", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        write_text(read_text(file), "a: 2\n")
    assert_untouched(file)


def test_a_link_may_lead_only_to_what_was_named(file):
    folder = file.parent / "job"
    folder.mkdir()
    link = folder / "link.yaml"
    link.symlink_to(file)
    edit = FileEdit(read_text(link), "a: 2\n")
    with pytest.raises(EditError, match="leads outside"):
        Destination([str(folder)], write=False).put(edit)
    for paths in ([folder, file], [link], [file.parent]):
        Destination(map(str, paths), write=False).put(edit)


MANY = "".join(f"---\nname: job-{number}\nsize: 1\n" for number in range(9))


@pytest.mark.parametrize("name", ["job.yaml", "a b.yaml", 'é\t"\n.yaml'])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a: 1\n", "a: 2\nb: 3\n"),
        ("a: 1", "a: 1\nb: 2"),
        ("\ufeffa: 1\r\nb: \x0c\r\n", "\ufeffa: 2\r\nb: \x0c\r\n"),
        (MANY, MANY.replace("job-1", "x").replace("job-2\n", "job-2\nx: 1\n").replace("-7", "")),
    ],
)
def test_git_applies_the_diff(tmp_path, monkeypatch, name, old, new):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(old.encode())
    diff = unified_diff(read_text(f"./{name}"), new.removeprefix("\ufeff"), str(tmp_path))
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff.encode(), check=True)
    assert (tmp_path / name).read_bytes() == new.encode()


def test_a_diff_names_a_file_as_seen_from_the_folder_where_it_applies(file):
    diff = unified_diff(read_text(file), "a: 2\n", str(file.parent))
    assert diff.startswith("--- a/job.yaml\n")


def test_no_change_makes_no_diff():
    assert unified_diff(TextFile("job.yaml", "a: 1\n"), "a: 1\n", ".") == ""


def acl(*entries):
    """Each entry is a tag, its rights and a user, as Linux stores them."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


ONE_MORE_WRITER = acl((1, 6, -1), (2, 6, 1234), (4, 4, -1), (16, 6, -1), (32, 0, -1))


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="needs Linux")
def test_the_acl_and_other_attributes_stay_and_none_is_inherited(tmp_path):
    shared, plain = tmp_path / "shared.yaml", tmp_path / "plain.yaml"
    attributes = {"system.posix_acl_access": ONE_MORE_WRITER, "user.origin": b"ci"}
    for file in (shared, plain):
        file.write_text("a: 1\n")
    for name, value in attributes.items():
        os.setxattr(shared, name, value)
    os.setxattr(tmp_path, "system.posix_acl_default", ONE_MORE_WRITER)
    for file in (shared, plain):
        write_text(read_text(file), "a: 2\n")
    assert {name: os.getxattr(shared, name) for name in attributes} == attributes
    assert "system.posix_acl_access" not in os.listxattr(plain)
