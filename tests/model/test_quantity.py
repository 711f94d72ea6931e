from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpikit.model.quantity import Notation, Quantity, QuantityError
from tests.support.shared import needs_shared, vectors


def is_upstream_oddity(case):
    """Upstream reads a bare sign or unit as zero, and the CRD refuses those first."""
    return case["valid"] and not case["crdPattern"]


@needs_shared
def test_it_accepts_what_kubernetes_accepts():
    cases = [case for case in vectors("quantities")["cases"] if not is_upstream_oddity(case)]
    verdicts = {case["input"]: Quantity.parse_or_none(case["input"]) is not None for case in cases}
    assert verdicts == {case["input"]: case["valid"] for case in cases}


@needs_shared
def test_values_and_canonical_forms_agree_with_kubernetes():
    cases = [c for c in vectors("quantities")["cases"] if c["valid"] and c["crdPattern"]]
    printed_otherwise = set()
    for case in cases:
        quantity = Quantity.parse(case["input"])
        assert Fraction(quantity.nanos, 10**9) == Fraction(case["exact"]), case
        if quantity.nanos >= 0:  # Upstream rounds some negative amounts to positive ones.
            assert case["milli"] in (None, str(quantity.millis)), case
            assert case["value"] in (None, str(quantity.units)), case
        if str(quantity) != case.get("recomputed", case["canonical"]):
            printed_otherwise.add(case["input"])
    assert printed_otherwise == {"1000E"}  # Upstream runs out of suffixes and prints 1.


@needs_shared
def test_arithmetic_agrees_with_kubernetes():
    for case in vectors("quantities")["arithmetic"]:
        a, b = Quantity.parse(case["a"]), Quantity.parse(case["b"])
        found = (str(a + b), str(a * 3), (a > b) - (a < b))
        assert found == (case["sum"], case["times3"], case["cmp"]), case


@given(st.integers(-(10**27), 10**27), st.sampled_from(Notation))
def test_the_canonical_form_reads_back_as_the_same_amount(nanos, notation):
    quantity = Quantity(nanos, notation)
    assert Quantity.parse(str(quantity)) == quantity


@pytest.mark.parametrize(
    ("written", "meant"),
    [("8GB", "8Gi"), ("8 Gi", "8Gi"), ("512MiB", "512Mi"), ("4gi", "4Gi"), ("2cores", None)],
)
def test_a_wrong_unit_comes_with_what_was_meant(written, meant):
    with pytest.raises(QuantityError) as refusal:
        Quantity.parse(written)
    assert refusal.value.suggestion == meant


@pytest.mark.parametrize("value", ["1e999999999", "9" * 10_000, "", "Gi", True, None, [1], "١"])  # noqa: RUF001
def test_what_is_no_quantity_or_out_of_range_is_refused(value):
    with pytest.raises(QuantityError):
        Quantity.parse(value)
