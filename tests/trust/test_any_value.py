from random import Random

import pytest

import mpikit
from mpikit.model.fields import value_at, with_value
from mpikit.model.shape import Shape
from tests.support.damage import paths_in
from tests.support.jobs import env, gpus, job
from tests.trust.any_value import check, check_commands, check_functions


@pytest.mark.parametrize("shape", Shape)
def test_any_value_at_any_field_gets_an_answer(shape, tmp_path):
    for seed in range(10):
        check(shape, seed, tmp_path)


def test_a_placeholder_may_stand_for_any_mapping_or_list(tmp_path):
    whole = job(version="v1", worker=gpus(2) | env(A="1"))
    for path in list(paths_in(whole))[1:]:
        if isinstance(value_at(whole, path), dict | list):
            unfilled, random = with_value(whole, path, "${X}"), Random(str(path))
            check_commands(unfilled, random, tmp_path)
            check_functions(unfilled, random)


@pytest.mark.parametrize("pod", [{"${KEY}": "x"}, {"containers": "${LIST}"}])
def test_an_unknown_launcher_is_not_merged_into_one_template(pod):
    unfilled = with_value(job(), ("spec", "mpiReplicaSpecs", "Launcher", "template", "spec"), pod)
    with pytest.raises(mpikit.InvalidJobError, match="the launcher's pod depends on"):
        mpikit.convert(unfilled, "v1alpha1")
