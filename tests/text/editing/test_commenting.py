"""Entries that leave the data and stay in the text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpikit.model.edit import Change, CommentOut, Move, apply_edits
from mpikit.model.fields import same
from mpikit.text.errors import EditError
from tests.support.damage import paths_in
from tests.text.editing import layouts
from tests.text.editing.test_properties import read
from tests.text.editing.test_rewriting import at, edited, move


def hide(path):
    return CommentOut(at(path))


@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("a: 1\nb: 2  # why\nc: 3\n", "b", "a: 1\n# b: 2  # why\nc: 3\n"),
        (
            "a:\n  b:\n  - 1\n\n  - 2\n  c: 3\n",
            "a.b",
            "a:\n  # b:\n  # - 1\n  #\n  # - 2\n  c: 3\n",
        ),
        ("a: |\n  x\n'b':\n", "b", "a: |\n  x\n# 'b':\n"),
        ("a:\n  b: 1\n", "a.b", "a: {}\n  # b: 1\n"),
        ("a:\n- b: 1\n  c: 2\n", "a.0.b", "a:\n- # b: 1\n  c: 2\n"),
        ("a: 1\r\nb: 2", "b", "a: 1\r\n# b: 2"),
        ("a:\n  b: {c: 1, d: 2}\n", "a.b.c", "a:\n  # c: 1\n  b: {d: 2}\n"),
        ("a:\n- {c: 1, d: [2]}\n", "a.0.d", "a:\n# d: [2]\n- {c: 1}\n"),
        ('{"a": 1, "b": 2}\n', "b", '{"a": 1}\n'),
    ],
)
def test_an_entry_stays_where_it_stood(text, path, expected):
    assert edited(text, hide(path)) == expected


def test_it_does_not_follow_a_neighbour_that_moves():
    assert edited("a: 1\nb: 2\n", hide("a"), move("b", "c.b")) == "# a: 1\nc:\n  b: 2\n"


def test_it_moves_with_its_parent():
    text = "a:\n  b: 1\n  c: 2\n"
    assert edited(text, hide("a.b"), move("a", "d.a")) == "d:\n  a:\n    # b: 1\n    c: 2\n"


def test_it_stays_in_its_item_when_the_list_shifts():
    change = Change({"a": [{"name": "q"}]}, commented=(at("a.1.b"),))
    assert edited("a:\n- name: p\n- name: q\n  b: 1\n", change) == "a:\n- name: q\n  # b: 1\n"


def test_a_parent_that_is_gone_is_commented_out_with_it():
    change = Change({"c": 2}, commented=(at("a.b"),))
    assert edited("a:\n  b: 1\nc: 2\n", change) == "# a:\n#   b: 1\nc: 2\n"


def test_another_entry_may_take_its_key():
    change = Change({"a": {"b": 2}}, (Move(at("b"), at("a.b")),), (at("a.b"),))
    assert edited("b: 2\na:\n  b: 1\n", change) == "a:\n  # b: 1\n  b: 2\n"


def test_what_an_alias_shares_is_commented_out_once():
    text = "a: &x\n  b: 1\n  c: 2\nd: *x\n"
    assert edited(text, hide("a.b"), hide("d.b")) == "a: &x\n  # b: 1\n  c: 2\nd: *x\n"


@given(st.randoms(use_true_random=True))
def test_any_entry_leaves_the_data_and_takes_no_comment_along(random):
    data, writer = {**layouts.document(random), "count": 3, "last": 1}, layouts.Writer(random)
    text = writer.text(data)
    path = random.choice([path for path in paths_in(data) if path and isinstance(path[-1], str)])
    change = apply_edits(data, [CommentOut(path)])
    try:
        result = edited(text, change)
    except EditError:
        assert "|" in text or "&" in text
        result = edited(text, change, reformat=True)
    assert same(read(result), [change.data])
    assert [comment for comment in writer.comments if comment not in result] == []
