"""Version 1 of the annotation. The first release converted these jobs, along each `route`."""

import json

import pytest

from mpikit.conversion import convert
from mpikit.conversion.leftovers.annotation import without_annotation
from mpikit.model.fields import value_at, with_value
from mpikit.model.shape import Shape, shape_of
from tests.conversion.samples import EIGHT, LAUNCHER, MAIN, V1, V2
from tests.support.shared import FIXTURES

LINES = (FIXTURES / "released" / "leftovers.jsonl").read_text(encoding="utf-8").splitlines()
CASES = {case["name"]: case for case in map(json.loads, LINES)}


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_the_way_back_gives_the_source(name, strict):
    source, job = CASES[name]["source"], CASES[name]["converted"]
    for shape in [*map(Shape, reversed(CASES[name]["route"][:-1])), shape_of(source)]:
        job = convert(job, shape, EIGHT, strict=strict).manifest
    assert without_annotation(job) == source


def test_a_stored_job_keeps_its_entry_through_a_write_in_another_version():
    case = CASES["gpus"]
    view = convert(case["converted"], V1, EIGHT, strict=False).manifest
    stored = convert(view | {"status": {}}, V2, EIGHT, strict=False).manifest
    assert convert(stored, Shape.V1ALPHA1, strict=False).manifest["spec"] == case["source"]["spec"]


def test_an_edit_keeps_the_launchers_own_image():
    case = CASES["suspended"]
    edited = with_value(case["converted"], ("spec", *MAIN, "command"), ["mpirun", "other"])
    expected = with_value(case["source"], (*LAUNCHER, *MAIN, "command"), ["mpirun", "other"])
    assert convert(edited, V2).manifest == expected


def test_its_values_come_back_by_another_route_too():
    in_v1 = convert(CASES["suspended"]["converted"], V1).manifest
    assert value_at(convert(in_v1, V2).manifest, ("spec", "runPolicy", "suspend")) is True
