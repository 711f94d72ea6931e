"""The editor on random layouts and random changes."""

import difflib
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from mpikit.model.edit import Change, Set, apply_edits
from mpikit.model.fields import leaves, same
from mpikit.text import TextFile, read_documents
from mpikit.text.editing import rewrite
from mpikit.text.errors import EditError
from tests.text.editing import layouts

randoms = st.randoms(use_true_random=True)
many = settings(max_examples=max(settings().max_examples, 300))


def read(text):
    return [document.data for document in read_documents(TextFile("a.yaml", text)).documents]


def edited(text, change, index=0, reformat=False):
    return rewrite(TextFile("a.yaml", text), {index: change}, reformat)


@many
@given(randoms)
def test_no_change_changes_no_byte(random):
    data = layouts.document(random)
    text = layouts.Writer(random).text(data)
    assert edited(text, Change(data)) == text


@many
@given(randoms)
def test_any_change_is_made_and_keeps_every_comment(random):
    data, writer = layouts.document(random), layouts.Writer(random)
    text, change = writer.text(data), layouts.change(random, data)
    try:
        result = edited(text, change)
    except EditError:
        assert "|" in text, "only a block scalar, which can swallow what follows, excuses a refusal"
        result = edited(text, change, reformat=True)
    assert same(read(result), [change.data])
    assert [comment for comment in writer.comments if comment not in result] == []
    if "\r" in text:
        assert "\n" not in result.replace("\r\n", "")
    if text.startswith("{"):
        assert same(json.loads(result), change.data)


@many
@given(randoms)
def test_changing_a_number_changes_one_line(random):
    data = {**layouts.document(random), "count": 3}
    text = layouts.Writer(random, anchors=False).text(data)
    path = random.choice([path for path, value in leaves(data) if type(value) in (int, float)])
    result = edited(text, apply_edits(data, [Set(path, 4711)]))
    lines = difflib.ndiff(text.splitlines(keepends=True), result.splitlines(keepends=True))
    assert sorted(line[0] for line in lines if line[0] in "+-") == ["+", "-"]


@given(randoms)
def test_other_documents_stay_byte_for_byte(random):
    before, data, after = (layouts.document(random) for _ in range(3))
    head, middle, tail = (layouts.Writer(random).entries(each, 0) for each in (before, data, after))
    head, tail = f"{head}--- # first\n", f"---\n# empty\n---\n{tail}"
    change = layouts.change(random, data)
    result = edited(head + middle + tail, change, index=1, reformat=True)
    assert result.startswith(head)
    assert result.endswith(tail)
    assert same(read(result), [before, change.data, after])
