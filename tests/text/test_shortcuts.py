"""The reader's shortcuts give the answers of the long way."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpikit.sources import templates
from mpikit.text.scalars import read_plain
from tests.support.manifests import JOB, read


@pytest.mark.parametrize(
    "value",
    ["{}", "{n}", "{ n }", "{n: 1}", "${N}", "'{n}'", "'{{ n }}'", "'{% n %}'", "4 # {{ n }}"],
)
@pytest.mark.parametrize("line", ["replicas: %s", "replicas:\n      - %s"])
def test_the_glance_for_template_actions_misses_none(line, value, monkeypatch):
    text = JOB.replace("replicas: 4", line % value)
    at_a_glance = read(text).skipped
    monkeypatch.setattr(templates, "_MAY_ACT", "")
    assert read(text).skipped == at_a_glance


@given(st.text("0189", min_size=1, max_size=12))
def test_a_bare_number_reads_as_one_with_a_sign(digits):
    assert read_plain(digits) == read_plain(f"+{digits}")
