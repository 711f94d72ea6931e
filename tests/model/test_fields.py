import json

from hypothesis import given
from hypothesis import strategies as st

from mpikit.model.fields import Paths, is_within, overlap, same

paths = st.lists(st.sampled_from(["a", "b", 0]), max_size=3).map(tuple)


@given(st.lists(paths, max_size=4), paths)
def test_many_paths_answer_as_each_one_would(many, path):
    assert Paths(many).any_overlaps(path) == any(overlap(each, path) for each in many)
    assert Paths(many).any_within(path) == any(is_within(each, path) for each in many)


values = st.recursive(
    st.sampled_from([0, 1, True, False, None, "1"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=3,
)


@given(values)
def test_values_are_the_same_if_their_json_is(value):
    text = json.dumps(value, sort_keys=True)
    for other in (text, text.replace("true", "1"), text.replace("0", "false"), "[]"):
        assert same(value, json.loads(other)) == (other == text)
