"""Whatever the quick reader takes, libyaml reads the same, at the same places."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpikit.sources import read_file
from mpikit.text import Document
from mpikit.text.libyaml import parse_yaml
from mpikit.text.positions import Lines
from mpikit.text.quick_yaml import parse_quickly
from tests.support.manifests import JOB
from tests.support.shared import corpus_index, needs_shared

SAMPLE = """\
# A comment.
metadata:
    name: 'it''s'   # Another.
    labels: {}
    empty:
spec:
  containers:
  -   name: "a\\"b"
      command: ["sh", -c,  # Why.
        '#1', 0644
      ]
      args:
        - mpirun
          -np 2

          app
        - >-
          one
          two

            three
        - "long \\
          line"
  - script: |+  # Kept.
      # No comment.
       x

  on-call: yes
"""
PIECES = [
    *("-", "- ", ": ", ":", "#", " #", '"', "'", "\\", "\\n", "[", "]", ",", "|", ">", ">-", "|+"),
    *("\n", "\n\n", "\n  ", "\n    x", " ", "  ", "{}", "y", "1", "?", "...", "&a ", "é", "~"),
    *("<<", "a: ", "%", "x", "\t", ""),
]
OPENINGS = ["", "k: ", "k:\n- ", "k:\n  - b: ", "k: |\n ", "k: >\n  ", 'k: "', "k: ["]
MANY = settings(max_examples=settings().max_examples * 10)


def paths_in(data, path=()):
    yield path
    if isinstance(data, dict | list):
        for step in data if isinstance(data, dict) else range(len(data)):
            yield from paths_in(data[step], (*path, step))


def assert_agreement(text):
    quick = parse_quickly(text)
    if quick is None or "\n---" in "\n" + text:  # Separators never reach either reader.
        return
    reference = parse_yaml(text)
    assert repr(quick.data) == repr(reference.data)
    assert reference.warnings == ()
    ours, theirs = (
        Document(each, 0, text, 0, Lines("", text).locate) for each in (quick, reference)
    )
    for path in paths_in(quick.data) if quick.data else ():
        for on_key in (False, True):
            assert ours.locate(path, on_key) == theirs.locate(path, on_key)


def test_it_takes_every_common_style():
    assert parse_quickly(SAMPLE) is not None
    assert_agreement(SAMPLE)


@MANY
@given(
    st.lists(
        st.tuples(st.integers(0, len(SAMPLE)), st.integers(0, 3), st.sampled_from(PIECES)),
        max_size=3,
    )
)
def test_agreement_on_damaged_text(damage):
    text = SAMPLE
    for at, length, piece in damage:
        text = text[:at] + piece + text[at + length :]
    assert_agreement(text + "\n")


@MANY
@given(st.sampled_from(OPENINGS), st.lists(st.sampled_from(PIECES), max_size=7))
def test_agreement_on_arbitrary_text(opening, pieces):
    assert_agreement(opening + "".join(pieces) + "\n")


@needs_shared
def test_it_takes_nearly_all_real_documents_and_agrees_on_them():
    files = [read_file(entry["location"]) for entry in corpus_index()]
    texts = [document.text for file in files for document in file.documents]
    for text in texts:
        assert_agreement(text)
    assert sum(parse_quickly(text) is not None for text in texts) > 0.9 * len(texts)


@pytest.mark.parametrize("text", ["a: &x 1\n", "a: 1\na: 2\n", "a:\t1\n", "a: {b: 1}\n", "a: [\n"])
def test_it_leaves_the_rest_to_libyaml(text):
    assert parse_quickly(text) is None


def test_reading_and_locating_a_plain_job_does_not_import_pyyaml(tmp_path):
    (tmp_path / "job.yaml").write_text(JOB)
    program = (
        "import sys; from mpikit.sources import find_files, read_file\n"
        "job = read_file(find_files(['.']).files[0]).sources[0]\n"
        "print(job.locate(('spec',)), 'yaml' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output == "job.yaml:5:1 False\n"
