import copy

import pytest

from mpikit.model.edit import Change, Delete, Move, Set, apply_edits
from mpikit.model.fields import format_path, same

DATA = {"a": 1, "b": {"c": [1, 2]}, "d": 2}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (Set(("x", "y"), 0), {**DATA, "x": {"y": 0}}),
        (Set(("b", "c", 2), 3), {"a": 1, "b": {"c": [1, 2, 3]}, "d": 2}),
        (Delete(("b", "c", 0)), {"a": 1, "b": {"c": [2]}, "d": 2}),
        (Delete(("nowhere", 1)), DATA),
        (Move(("a",), ("z",)), {"z": 1, "b": {"c": [1, 2]}, "d": 2}),
        (Move(("a",), ("y", "z")), {"y": {"z": 1}, "b": {"c": [1, 2]}, "d": 2}),
        (Move(("a",), ("b", "a")), {"b": {"c": [1, 2], "a": 1}, "d": 2}),
    ],
)
def test_an_edit_keeps_the_order_of_keys_and_leaves_its_input_alone(edit, expected):
    before = copy.deepcopy(DATA)
    assert list(apply_edits(DATA, [edit]).data.items()) == list(expected.items())
    assert before == DATA


def test_a_change_to_a_list_item_becomes_one_to_its_document():
    change = apply_edits({"a": 1}, [Move(("a",), ("b",))])
    assert change.within({"items": [0, {"a": 1}]}, ("items", 1)) == Change(
        {"items": [0, {"b": 1}]}, (Move(("items", 1, "a"), ("items", 1, "b")),)
    )


def test_true_is_not_one():
    assert not same({"a": [True]}, {"a": [1]})
    assert same({"a": [1.0]}, {"a": [1]})


def test_a_path_quotes_the_keys_that_hold_dots():
    path = ("containers", 0, "limits", "nvidia.com/gpu")
    assert format_path(path) == 'containers[0].limits["nvidia.com/gpu"]'
