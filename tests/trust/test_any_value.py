import pytest

from mpikit.model.shape import Shape
from tests.trust.any_value import check


@pytest.mark.parametrize("shape", Shape)
def test_any_value_at_any_field_gets_an_answer(shape, tmp_path):
    for seed in range(10):
        check(shape, seed, tmp_path)
