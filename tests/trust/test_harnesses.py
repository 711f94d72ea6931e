"""The fuzzing harnesses hold on their seeds, and on a few variations of each."""

from importlib import import_module
from random import Random

import pytest

from fuzz import HARNESSES


@pytest.mark.parametrize("name", HARNESSES)
def test_a_harness_holds_on_its_seeds(name):
    harness, random = import_module(f"fuzz.{name}"), Random(name)
    seeds = list(harness.seeds())
    assert seeds
    for seed in seeds:
        harness.check(seed)
        harness.check(seed[: random.randrange(len(seed))])
        if hasattr(harness, "mutate"):
            harness.check(harness.mutate(seed, random))
