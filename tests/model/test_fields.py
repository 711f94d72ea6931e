from hypothesis import given
from hypothesis import strategies as st

from mpikit.model.fields import Paths, is_within, overlap

paths = st.lists(st.sampled_from(["a", "b", 0]), max_size=3).map(tuple)


@given(st.lists(paths, max_size=4), paths)
def test_many_paths_answer_as_each_one_would(many, path):
    assert Paths(many).any_overlaps(path) == any(overlap(each, path) for each in many)
    assert Paths(many).any_within(path) == any(is_within(each, path) for each in many)
